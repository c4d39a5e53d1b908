#pragma once

#include <cstdint>
#include <span>

#include "dsl/type.h"

namespace lanewise::dsl {

/// Operators and built-in functions that evaluate all their operands and apply element by element.
/// Operands have one type, which is also the result's, except where noted.
enum class Op : std::uint8_t {
  // clang-format off
  Add, Subtract, Multiply, Divide, Remainder, Negate,
  Power,                         // (x, k): k is an I64 literal, at least 1 for floats and 0 for integers
  And, Or, Xor, Not,             // On integers and `bool`.
  ShiftLeft, ShiftRight, Rotl,   // (x, I64 count)
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, IsNan, IsInf, IsFinite,  // These give `bool`.
  Min, Max, Clamp, Abs,
  Where,                         // (bool, a, b)
  Sqrt, Fma, Floor, Ceil, Trunc, Round, CopySign,
  Popcount, Clz, Ctz, AddSat, SubSat, MulHi, Avg, DivFloor, ModFloor,
  AbsDiff,                       // Gives the unsigned type of the same width.
  Convert, Saturate, Bitcast,    // From the operand's type to the result's.
  RoundToF16, RoundToBF16,       // Any type to the nearest value of the storage type, as an f32.
  Rarely, TruncateInRange,       // Only in the prelude: the identity on `bool`; f32 to i32 or f64 to i64.
  // clang-format on
};

constexpr Op rounding_to(Type half) { return half == Type::F16 ? Op::RoundToF16 : Op::RoundToBF16; }

/// Whether the operation fails where its second operand is zero.
constexpr bool divides_integers(Op op, Type type) {
  return is_integer(type) && (op == Op::Divide || op == Op::Remainder || op == Op::DivFloor || op == Op::ModFloor);
}

/// What `op` gives for one element. `operand` is the type of the first operand. The caller has ruled out an integer
/// division by zero. This serves constants and the interpreter; the compiler folds with tables of its own.
Bits apply(Op op, Type result, Type operand, std::span<const Bits> args);

}  // namespace lanewise::dsl
