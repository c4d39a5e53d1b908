#pragma once

#include <optional>
#include <string_view>

#include "dsl/type.h"

namespace lanewise::dsl {

/// A literal as written, before it has a type.
struct Number {
  std::string_view text;  // A token that the lexer accepted, `inf` or `nan`.
  bool is_float = false;
  bool negative = false;

  /// Rounded once, for a float type. Nothing if it does not fit an integer type, or is no integer.
  std::optional<Bits> as(Type type) const;
  /// Whether `bits`, which is this as a float, is infinite or zero only for want of range.
  bool is_out_of_range(Type type, Bits bits) const;
};

}  // namespace lanewise::dsl
