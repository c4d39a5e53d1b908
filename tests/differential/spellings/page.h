#pragma once

#include <functional>
#include <map>

#include "differential/generator/draft.h"
#include "differential/spellings/style.h"

namespace lanewise::spellings {

using generator::format;

/// The lines of a kernel's body while they are written.
class Page {
 public:
  Page(const Algorithm& algorithm, const Style& style) : algorithm(algorithm), style(style) {}

  void line(std::string_view pattern, std::initializer_list<Text> parts = {});
  void block(const Text& header, const std::function<void()>& body);
  Text fresh(const Text& prefix) { return prefix + std::to_string(names_++); }

  /// An element of an array that has a row for each of the algorithm's.
  Text element(const Text& array, const Text& index) const;
  /// Starts a copy of the loop's body, for the iteration `index`.
  void begin_iteration(const Text& index);
  /// These may write lines first.
  Text value(const Value& value);
  /// The tests of the condition of the effect so numbered.
  std::vector<Text> tests(const Condition& condition, int effect);
  Text joined(const std::vector<Text>& tests, bool needs_all) const;
  Text converted(const Text& text, const Text& from) const;

  const Algorithm& algorithm;
  const Style& style;
  Text i;  // The iteration.
  Text text;

 private:
  Text read(int input);
  Text subscripted(int input) const;

  int depth_ = 1;
  int names_ = 0;
  std::map<int, Text> named_inputs_;
};

}  // namespace lanewise::spellings
