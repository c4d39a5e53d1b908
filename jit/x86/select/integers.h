#pragma once

#include "jit/x86/select/arithmetic.h"

namespace lanewise::jit {

/// A unary or binary operation on a vector of integers, other than logic.
Value integer_operation(const Arithmetic& lanes, Op op, Value x, Value y);
/// A shift of every lane by a count in a general register.
Value shift_by_scalar(const Arithmetic& lanes, Op op, Value x, Value count);

}  // namespace lanewise::jit
