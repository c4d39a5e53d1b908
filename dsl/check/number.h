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
};

}  // namespace lanewise::dsl
