#pragma once

#include "dsl/formula/guard.h"

/// What Python's operators do, where every operand is weak. So is the result. `op` is not `!`, `&&` or `||`.
namespace lanewise::dsl::formula {

Value python_unary(Builder& build, TokenKind op, const Value& a);
Value python_binary(Builder& build, TokenKind op, const Value& a, const Value& b, const Guard& guard);

}  // namespace lanewise::dsl::formula
