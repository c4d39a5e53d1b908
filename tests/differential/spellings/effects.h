#pragma once

#include <span>

#include "differential/spellings/page.h"

namespace lanewise::spellings {

/// Spells the effect so numbered. It fills the array `yK`, or gives a result in `rK`, or both.
class EffectWriter {
 public:
  EffectWriter(Page& page, int number);

  bool fills_array() const;
  /// The type of that array's elements.
  Text element_type() const;
  /// Empty if it has no result.
  Text result_type() const;

  void before_loop();
  void in_loop();
  void after_loop();

 private:
  /// Where the result is kept while the loop runs.
  Text state() const;
  Text result() const;
  Text own(const Text& name) const { return name + std::to_string(number_); }
  Text output(const Text& index) const { return page_.element(own("y"), index); }
  Text value() { return page_.value(effect_.value); }
  Text condition() { return page_.joined(page_.tests(effect_.condition, number_), effect_.condition.needs_all); }
  bool has(Way way) const { return page_.style.has(way); }

  /// Writes `body` so that it runs only where the condition holds.
  void conditionally(const std::function<void()>& body);
  void nested_ifs(std::span<const Text> tests, const std::function<void()>& body);
  void add_to(const Text& place, const Text& type, const Text& addend);

  void choose();
  void clamp();
  void window();
  void iterate();
  void any();
  void least();
  void place_of_least();
  void running_sum();
  void filter();

  Page& page_;
  int number_;
  const Effect& effect_;
};

}  // namespace lanewise::spellings
