#pragma once

#include <cstdint>
#include <span>

#include "ir/ops.h"
#include "ir/type.h"

namespace lanewise::ir {

/// One lane of a `kLanewise` operation, on canonical constants. `operand` is the type of the last operand.
/// The thread must be in the default floating-point mode.
std::int64_t evaluate(Op op, Type result, Type operand, std::span<const std::int64_t> args);

/// Of a constant of a float type.
double float_value(Type type, std::int64_t bits);

}  // namespace lanewise::ir
