#pragma once

#include <span>

#include "jit/x86/select/arithmetic.h"

/// Moving values between lanes, and between scalars and vectors, other than by a constant pattern.
namespace lanewise::jit {

Value broadcast(Builder& builder, Type type, Value scalar);
/// Part `index` of a register of `width` bytes, cut into parts of `bytes`.
Value extract_part(Builder& builder, Value vector, int width, int bytes, int index);
Value extract(Builder& builder, Type type, Value vector, Value lane);
Value insert(Builder& builder, Type type, Value vector, Value scalar, int lane);
/// `tables` are one or two vectors of `table_type`, and `indices` already have lanes as wide as the result's.
Value lookup(Builder& builder, Type type, Value indices, Type table_type, std::span<const Value> tables);
/// `op` is `Compress` or `Expand`.
Value pack_lanes(Builder& builder, Op op, Type type, Value vector, Mask mask);

}  // namespace lanewise::jit
