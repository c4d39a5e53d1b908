#pragma once

#include <string_view>

#include "dsl/type.h"

namespace lanewise::dsl::formula {

/// What a name in a formula stands for.
struct Operand {
  std::string_view name;
  Type type = Type::Void;
  int rank = 0;
  /// A scalar `Bool`, `I64` or `F64` that takes the type of what it meets, as Python's numbers do in NumPy.
  bool is_weak = false;
  /// If not empty, the operand is this constant and no parameter. It passes `is_literal`.
  std::string_view literal;
};

/// Whether `text` is a number, `inf` or `nan`, with any `-` before it, or is `true` or `false`.
bool is_literal(std::string_view text);

/// Whether the formula has `name` in it, other than as a function, as a keyword or in a comment.
bool mentions(std::string_view formula, std::string_view name);

}  // namespace lanewise::dsl::formula
