#include "jit/x86/select/masks.h"

#include "jit/x86/select/conversions.h"
#include "jit/x86/select/lanes.h"
#include "jit/x86/select/scalars.h"
#include "jit/x86/select/shuffles.h"

namespace lanewise::jit {
namespace {

Opcode for_mask(Opcode first, int lanes) { return for_lanes(first, std::max(1, lanes / 8)); }
Type lane_type(Mask mask) { return ir::integer_type(8 * mask.lane_bytes).with_lanes(std::max(2, mask.lanes)); }
std::int64_t low_bits(int count) { return static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - count)); }
bool is_constant(const Builder& builder, Mask mask) { return builder.function().values[mask.value].home != Home::Slot; }

Mask to_mask_register(Builder& builder, int lanes, Value bits) {
  if (const auto known = builder.constant(bits, ir::kI64)) return {builder.mask_constant(*known), lanes};
  return {builder.mask(Inst(for_mask(Opcode::Kmovb, std::max(lanes, 16))).a(bits, lanes == 64 ? 8 : 4)), lanes};
}

/// One bit for each lane of the register, from a mask whose lanes are not words.
Value sign_bits(Builder& builder, Mask mask) {
  const Opcode opcode = mask.lane_bytes <= 2 ? Opcode::Vpmovmskb : for_lanes(Opcode::Vmovmskps, mask.lane_bytes);
  return builder.general(Inst(opcode).a(mask.value, vector_width(lane_type(mask))), 4);
}

}  // namespace

Mask constant_mask(Builder& builder, int lanes, bool value) {
  if (builder.is_avx512()) return {builder.mask_constant(value ? -1 : 0), lanes};
  Mask mask{Value::none, lanes, natural_lane_bytes(lanes)};
  mask.value = builder.splat(lane_type(mask), value ? -1 : 0);
  return mask;
}

Mask with_lane_bytes(Builder& builder, Mask mask, int lane_bytes) {
  if (builder.is_avx512() || mask.lane_bytes == lane_bytes) return mask;
  Mask result{mask.value, mask.lanes, lane_bytes};
  if (builder.is_poison(mask.value)) return result;
  if (builder.is_constant(mask.value, 0) || builder.is_constant(mask.value, -1)) {
    result.value = builder.splat(lane_type(result), builder.is_constant(mask.value, 0) ? 0 : -1);
    return result;
  }
  if (const Value inverse = complemented(builder, mask.value); inverse != Value::none) {
    return mask_not(builder, with_lane_bytes(builder, {inverse, mask.lanes, mask.lane_bytes}, lane_bytes));
  }
  if (lane_bytes > mask.lane_bytes) {
    result.value = extend_lanes(builder, lane_type(result), lane_type(mask), mask.value, true);
    return result;
  }
  const Value high = lane_type(mask).bytes() > 16 ? extract_part(builder, mask.value, 32, 16, 1) : mask.value;
  const Value packed = builder.shared_vector(Inst(Opcode::Vpacksswb).a(mask.value, 16).b(high, 16), 16);
  return with_lane_bytes(builder, {packed, mask.lanes, mask.lane_bytes / 2}, lane_bytes);
}

Value exact_mask(Builder& builder, Type type, Mask mask) {
  mask = with_lane_bytes(builder, mask, type.lane_bytes());
  if (type.bytes() >= 16) return mask.value;
  if (builder.is_avx512()) {
    return mask_logic(builder, Op::And, {mask.value, 16}, {builder.mask_constant(low_bits(type.lanes)), 16}).value;
  }
  const Value own_lanes = builder.lanes_constant(1, 16, [&](int byte) { return byte < type.bytes() ? -1 : 0; });
  return Arithmetic(builder, type).apply(Op::And, mask.value, own_lanes);
}

Mask mask_not(Builder& builder, Mask mask) {
  if (!builder.is_avx512()) {
    mask.value = Arithmetic(builder, lane_type(mask)).apply(Op::Not, mask.value);
  } else if (const Value inverse = complemented(builder, mask.value); inverse != Value::none) {
    mask.value = inverse;
  } else {
    mask.value = builder.mask(Inst(for_mask(Opcode::Knotb, mask.lanes)).a(mask.value, 8));
  }
  return mask;
}

Mask mask_logic(Builder& builder, Op op, Mask x, Mask y) {
  if (builder.is_avx512()) {
    const Opcode first = op == Op::And ? Opcode::Kandb : op == Op::Or ? Opcode::Korb : Opcode::Kxorb;
    return {builder.mask(Inst(for_mask(first, x.lanes)).a(x.value, 8).b(y.value, 8)), x.lanes};
  }
  // Widening takes one instruction, and narrowing often two.
  const bool follows_y = is_constant(builder, x) || (!is_constant(builder, y) && y.lane_bytes > x.lane_bytes);
  const int lane_bytes = follows_y ? y.lane_bytes : x.lane_bytes;
  x = with_lane_bytes(builder, x, lane_bytes);
  y = with_lane_bytes(builder, y, lane_bytes);
  return {Arithmetic(builder, lane_type(x)).apply(op, x.value, y.value), x.lanes, lane_bytes};
}

Mask mask_select(Builder& builder, Mask condition, Mask if_true, Mask if_false) {
  const Mask chosen = mask_logic(builder, Op::And, condition, if_true);
  const Mask others = mask_logic(builder, Op::And, mask_not(builder, condition), if_false);
  return mask_logic(builder, Op::Or, chosen, others);
}

Mask mask_slice(Builder& builder, Mask mask, int first, int lanes) {
  if (first == 0) return {mask.value, lanes, mask.lane_bytes};
  if (builder.is_avx512()) {
    return {builder.mask(Inst(for_mask(Opcode::Kshiftrb, mask.lanes)).a(mask.value, 8).with_imm(first)), lanes};
  }
  if (const Value inverse = complemented(builder, mask.value); inverse != Value::none) {
    return mask_not(builder, mask_slice(builder, {inverse, mask.lanes, mask.lane_bytes}, first, lanes));
  }
  Pattern pattern{.grain = mask.lane_bytes, .count = lanes};
  for (int lane = 0; lane < lanes; ++lane) pattern.lanes[lane] = static_cast<std::uint8_t>(first + lane);
  return {shuffle(builder, pattern, mask.value, mask.value), lanes, mask.lane_bytes};
}

Mask mask_join(Builder& builder, Mask low, Mask high) {
  const int lanes = 2 * low.lanes;
  if (builder.is_avx512()) {
    if (low.lanes >= 8) {
      return {builder.mask(Inst(for_mask(Opcode::Kunpckbw, low.lanes)).a(high.value, 8).b(low.value, 8)), lanes};
    }
    const Mask raised{builder.mask(Inst(Opcode::Kshiftlb).a(high.value, 8).with_imm(low.lanes)), lanes};
    const Mask own = mask_logic(builder, Op::And, low, {builder.mask_constant(low_bits(low.lanes)), lanes});
    return mask_logic(builder, Op::Or, raised, own);
  }
  const int lane_bytes = std::max(low.lane_bytes, high.lane_bytes);
  low = with_lane_bytes(builder, low, lane_bytes);
  high = with_lane_bytes(builder, high, lane_bytes);
  const int bytes = lane_type(low).bytes();
  if (bytes < 32) {
    const Pattern both{.grain = bytes, .count = 2, .lanes = {0, Pattern::kSecond}};
    return {shuffle(builder, both, low.value, high.value), lanes, lane_bytes};
  }
  const Value packed = Arithmetic(builder, lane_type(low)).inst(Opcode::Vpacksswb, low.value, high.value);
  return {shuffle(builder, {.grain = 8, .count = 4, .lanes = {0, 2, 1, 3}}, packed, packed), lanes, lane_bytes / 2};
}

Mask broadcast_mask(Builder& builder, int lanes, int lane_bytes, Value truth) {
  const Value all_bits = extend_scalar(builder, ir::kBool, truth, true);
  if (builder.is_avx512()) return to_mask_register(builder, lanes, all_bits);
  const int width = std::max(16, lanes * lane_bytes);
  return {broadcast(builder, ir::kI64.with_lanes(width / 8), all_bits), lanes, lane_bytes};
}

Mask mask_from_bits(Builder& builder, int lanes, int lane_bytes, Value bits) {
  if (builder.is_avx512()) return to_mask_register(builder, lanes, bits);
  const Arithmetic arithmetic(builder, lane_type({bits, lanes, lane_bytes}));
  const int width = arithmetic.width();
  Value copies = broadcast(builder, lane_bytes == 1 ? arithmetic.as(ir::kI32).type() : arithmetic.type(), bits);
  if (lane_bytes == 1) {
    copies = arithmetic.inst(Opcode::Vpshufb, copies, builder.lanes_constant(1, width, [](int k) { return k / 8; }));
  }
  const Value own_bit = builder.lanes_constant(lane_bytes, width, [&](int k) { return 1 << k % (8 * lane_bytes); });
  return arithmetic.compare(Op::Eq, arithmetic.apply(Op::And, copies, own_bit), own_bit);
}

Mask lanes_below(Builder& builder, int lanes, int lane_bytes, int first, Value limit) {
  constexpr int kWidestForWords = 32;
  if (builder.is_avx512()) lane_bytes = std::min(4, 64 / lanes);
  if (lane_bytes == 1) {
    // Bytes cannot hold every limit, so it is clamped first.
    const Arithmetic scalar(builder, ir::kI32);
    if (first != 0) limit = scalar.apply(Op::SMax, scalar.apply(Op::Add, limit, -first), 0);
    limit = scalar.apply(Op::SMin, limit, lanes);
    first = 0;
    if (lanes > kWidestForWords) {
      return to_mask_register(builder, lanes,
                              builder.general(Inst(Opcode::Bzhi).a(builder.number(-1), 8).b(limit, 8), 8));
    }
  }
  const Arithmetic arithmetic(builder, lane_type({limit, lanes, lane_bytes}));
  const std::int64_t largest = ir::signed_max(arithmetic.type());
  const auto position = [&](int lane) { return std::min<std::int64_t>(first + lane, largest); };
  const Value positions = builder.lanes_constant(lane_bytes, arithmetic.width(), position);
  return arithmetic.compare(Op::SLt, positions, broadcast(builder, arithmetic.type(), limit));
}

Value mask_bits(Builder& builder, Mask mask) {
  Value bits = Value::none;
  int count = std::max(8, mask.lanes);
  if (builder.is_avx512()) {
    bits = builder.general(Inst(for_mask(Opcode::Kmovb, mask.lanes)).a(mask.value, 8), mask.lanes == 64 ? 8 : 4);
  } else {
    if (mask.lane_bytes == 2) mask = with_lane_bytes(builder, mask, 1);
    bits = sign_bits(builder, mask);
    count = vector_width(lane_type(mask)) / mask.lane_bytes;
  }
  return count == mask.lanes ? bits : Arithmetic(builder, ir::kI32).apply(Op::And, bits, low_bits(mask.lanes));
}

Condition test_any(Builder& builder, Mask mask) {
  const Value inverse = complemented(builder, mask.value);
  if (builder.is_avx512()) {
    if (mask.lanes < 8) {
      builder.emit(Inst(Opcode::Ktestb).a(mask.value, 8).b(builder.mask_constant(low_bits(mask.lanes)), 8));
      return Condition::NotEqual;
    }
    // The carry says that all lanes are on.
    Value x = inverse == Value::none ? mask.value : inverse;
    Value y = x;
    if (const Inst* either = builder.definition(x);
        either != nullptr && either->opcode == for_mask(Opcode::Korb, mask.lanes)) {
      x = either->values[kA];
      y = either->values[kB];
    }
    builder.emit(Inst(for_mask(Opcode::Kortestb, mask.lanes)).a(x, 8).b(y, 8));
    return inverse == Value::none ? Condition::NotEqual : Condition::AboveOrEqual;
  }
  const Value all = builder.number(low_bits(mask.lane_bytes == 2 ? 2 * mask.lanes : mask.lanes));
  if (lane_type(mask).bytes() < 16) return test_bits(builder, ir::kI32, sign_bits(builder, mask), all);
  if (inverse == Value::none)
    return compare_scalars(builder, Op::Ne, ir::kI32, sign_bits(builder, mask), builder.number(0));
  return compare_scalars(builder, Op::Ne, ir::kI32, sign_bits(builder, {inverse, mask.lanes, mask.lane_bytes}), all);
}

}  // namespace lanewise::jit
