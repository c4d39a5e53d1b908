#pragma once

#include "jit/x86/select/arithmetic.h"

/// Operations on masks. Where one takes `lane_bytes`, that is how wide to make the lanes without AVX-512.
namespace lanewise::jit {

/// The width for a mask that nothing else decides: that of the widest lanes that fit.
constexpr int natural_lane_bytes(int lanes) { return std::min(8, 32 / lanes); }

Mask constant_mask(Builder& builder, int lanes, bool value);
Mask with_lane_bytes(Builder& builder, Mask mask, int lane_bytes);
/// The mask for an instruction on `type` that must not touch the lanes past the type's own.
Value exact_mask(Builder& builder, Type type, Mask mask);

Mask mask_not(Builder& builder, Mask mask);
/// `op` is `And`, `Or` or `Xor`.
Mask mask_logic(Builder& builder, Op op, Mask x, Mask y);
Mask mask_select(Builder& builder, Mask condition, Mask if_true, Mask if_false);
Mask mask_slice(Builder& builder, Mask mask, int first, int lanes);
Mask mask_join(Builder& builder, Mask low, Mask high);

Mask broadcast_mask(Builder& builder, int lanes, int lane_bytes, Value truth);
Mask mask_from_bits(Builder& builder, int lanes, int lane_bytes, Value bits);
/// Lane l is first + l < limit.
Mask lanes_below(Builder& builder, int lanes, int lane_bytes, int first, Value limit);
Value mask_bits(Builder& builder, Mask mask);
/// Sets the flags, and gives the condition under which some lane is on.
Condition test_any(Builder& builder, Mask mask);

}  // namespace lanewise::jit
