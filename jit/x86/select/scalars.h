#pragma once

#include "jit/x86/select/builder.h"

/// Flags, and integers in general registers.
namespace lanewise::jit {

/// Sets the flags from two scalars, and gives the condition under which `op` holds.
Condition compare_scalars(Builder& builder, Op op, Type type, Value x, Value y);
/// Sets the flags so that `NotEqual` says that `x & y` is not zero.
Condition test_bits(Builder& builder, Type type, Value x, Value y);
/// The same for two Bools.
Condition test_bools(Builder& builder, Value x, Value y);
Value bool_from(Builder& builder, Condition condition);
Value choose(Builder& builder, Condition condition, Type type, Value if_true, Value if_false);
/// Makes all 64 bits of the register hold the integer.
Value extend_scalar(Builder& builder, Type from, Value x, bool is_signed);
/// A unary or binary operation on an integer or a Bool.
Value scalar_operation(Builder& builder, Type type, Op op, Value x, Value y);

}  // namespace lanewise::jit
