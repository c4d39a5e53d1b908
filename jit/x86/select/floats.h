#pragma once

#include "jit/x86/select/arithmetic.h"

namespace lanewise::jit {

/// A unary or binary operation on floats, scalar or vector.
Value float_operation(const Arithmetic& lanes, Op op, Value x, Value y);

}  // namespace lanewise::jit
