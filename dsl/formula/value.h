#pragma once

#include <optional>
#include <span>

#include "dsl/formula/big_integer.h"
#include "dsl/syntax/syntax.h"

namespace lanewise::dsl::formula {

/// A part of a formula, translated.
struct Value {
  const syntax::Node* node = nullptr;  // Kernel syntax of exactly `type`. Null for a constant, which has no type yet.
  Type type = Type::Void;              // For `F16` and `BF16`, the syntax gives an f32 that has been rounded so.
  std::uint8_t rank = 0;
  /// A Python `bool`, `int` or `float`, rather than a NumPy value. `type` is then `Bool`, `I64` or `F64`.
  bool is_weak = false;
  Position position;
  // A constant is weak, and has one of these.
  const BigInteger* integer = nullptr;
  std::optional<double> real;

  bool is_constant() const { return node == nullptr; }
};

using Values = std::span<const Value>;

inline Value weakened(Value value) {
  value.is_weak = true;
  return value;
}

}  // namespace lanewise::dsl::formula
