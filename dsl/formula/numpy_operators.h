#pragma once

#include "dsl/formula/guard.h"

/// What NumPy's operators do, where an operand is an array or a typed scalar. `op` is not `!`, `&&` or `||`.
namespace lanewise::dsl::formula {

Value numpy_unary(Builder& build, TokenKind op, const Value& a);
Value numpy_binary(Builder& build, TokenKind op, const Value& a, const Value& b, const Guard& guard);

/// Calls a kernel's `function` in `type`. It fails for a zero divisor only where the guard keeps the element.
Value divide_integers(Builder& build, std::string_view function, const Value& a, const Value& b, Type type,
                      const Guard& guard);

}  // namespace lanewise::dsl::formula
