#pragma once

#include <string>
#include <string_view>

#include "cli/arrays/array.h"

namespace lanewise::cli {

/// Whether `text` is a number or a truth value, of any size.
bool is_number(std::string_view text);

/// The narrowest of bool, i64, u64 and f64 whose spelling `text` has.
lw_type natural_type(std::string_view text);

/// For two of those four types.
bool is_wider_natural_type(lw_type type, lw_type other);

/// Collects numbers written as text into an array. Floats round to nearest; any other change of value is refused.
class NumberCollector {
 public:
  /// Without a type, the array gets the narrowest natural type that suits all of its numbers. Bits are
  /// collected as bools.
  explicit NumberCollector(std::optional<lw_type> type);

  /// Returns false, adding nothing, if `text` is no value of the type.
  bool add(std::string_view text);
  /// Why `add` refused `text`, and what would mend it.
  std::string explain_refusal(std::string_view text) const;

  std::size_t count() const { return count_; }
  Array finish(Shape shape) const;

 private:
  bool append(std::string_view text);
  void widen(lw_type type);

  lw_type type_;
  bool type_is_open_;
  Buffer storage_;
  std::size_t count_ = 0;
};

/// Appends the shortest text that reads back as the element at `position`. Floats always look like floats.
void append_element(std::string& text, const Array& array, std::size_t position);

std::string format_element(const Array& array, std::size_t position);

}  // namespace lanewise::cli
