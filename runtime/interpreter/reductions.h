#pragma once

#include "runtime/interpreter/state.h"

namespace lanewise::runtime::interpreter {

/// For each of these kinds of `expr`, given its operands.
ArrayRef reduce(State& state, const Expr& expr, const Array& operand);
ArrayRef running_sum(State& state, const Expr& expr, const Array& terms);
ArrayRef matrix_product(State& state, const Expr& expr, const Array& a, const Array& b);

}  // namespace lanewise::runtime::interpreter
