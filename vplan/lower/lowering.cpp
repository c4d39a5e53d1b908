#include "vplan/lower/lowering.h"

#include <bit>
#include <numeric>

#include "analysis/polynomial.h"
#include "vplan/lower/division.h"
#include "vplan/lower/quantize.h"
#include "vplan/lower/range_tests.h"

namespace lanewise::vplan {

using analysis::Interval;
using analysis::Polynomial;
using ir::Op;
using ir::Type;
using ir::ValueId;

namespace {

/// Writes an index as a sum. What the innermost loop does not change stays whole, but for its constant part.
void expand(const ir::Builder& builder, ValueId value, std::uint64_t scale, Polynomial& sum, int& budget) {
  const ir::Inst& inst = builder[value];
  if (inst.op == Op::Const) {
    sum.add(static_cast<std::int64_t>(scale * inst.imm));
    return;
  }
  const auto constant = inst.arg_count == 2 ? builder.function().constant(inst.args[1]) : std::nullopt;
  const bool varies = builder.loop_depth_of(value) == builder.loop_depth();
  if (--budget > 0 && (varies || constant)) {
    if (inst.op == Op::Add || inst.op == Op::Sub) {
      expand(builder, inst.args[0], scale, sum, budget);
      expand(builder, inst.args[1], inst.op == Op::Add ? scale : -scale, sum, budget);
      return;
    }
    if (constant && (inst.op == Op::Mul || inst.op == Op::Shl)) {
      const std::uint64_t factor = inst.op == Op::Mul ? *constant : std::uint64_t{1} << *constant;
      expand(builder, inst.args[0], scale * factor, sum, budget);
      return;
    }
  }
  sum.add(Polynomial::atom(value), static_cast<std::int64_t>(scale));
}

Interval within_type(Interval range, Type type) {
  return range.within(Interval::of(type)) ? range : Interval::of(type);
}

}  // namespace

ValueId Lowering::emit(ir::Inst inst, Interval first, Interval second) {
  if (!builder_.reachable()) return builder_.poison(inst.type);
  switch (inst.op) {
    case Op::Subscript: return builder_.binary(Op::Add, inst.args[0], multiply(inst.args[1], inst.args[2]));
    case Op::Load:
    case Op::Store: return access(inst);
    case Op::And:
    case Op::Or: return inst.type.is_bool() ? join_tests(builder_, inst) : builder_.emit(inst);
    case Op::Mul: return multiply(inst.args[0], inst.args[1]);
    case Op::SDiv:
    case Op::UDiv:
    case Op::SRem:
    case Op::URem: return divide(inst, first, second);
    case Op::FAdd:
    case Op::FSub: return contract(inst);
    case Op::FToS:
    case Op::FToU: return inst.type.bits() < 32 ? quantize(builder_, inst) : builder_.emit(inst);
    case Op::ClearPartials:
    case Op::AddPartial:
    case Op::SumPartials: return partial_sums(inst);
    default: return builder_.emit(inst);
  }
}

ValueId Lowering::binary(Op op, ValueId a, ValueId b) {
  ir::Inst inst{.op = op, .type = builder_.type_of(a), .arg_count = 2};
  inst.args[0] = a;
  inst.args[1] = b;
  return emit(inst);
}

ValueId Lowering::load(Type type, ir::ArrayId array, ValueId base, ValueId index, ValueId mask) {
  const std::uint16_t count = mask == ValueId::none ? 2 : 3;
  return emit(
      {.op = Op::Load, .type = type, .array = array, .arg_count = count, .args{base, index, mask, ValueId::none}});
}

void Lowering::store(ir::ArrayId array, ValueId base, ValueId index, ValueId value, ValueId mask, std::uint8_t flags) {
  const std::uint16_t count = mask == ValueId::none ? 3 : 4;
  emit({.op = Op::Store, .flags = flags, .array = array, .arg_count = count, .args{base, index, value, mask}});
}

ValueId Lowering::address(ValueId base, ValueId index, int element_bytes) {
  return builder_.binary(Op::Add, base, multiply(index, builder_.i64(element_bytes)));
}

ValueId Lowering::access(ir::Inst inst) {
  const bool is_load = inst.op == Op::Load;
  const Type type = is_load ? inst.type : builder_.type_of(inst.args[2]);
  const int mask_slot = is_load ? 2 : 3;
  const ValueId mask = inst.args[mask_slot];
  const auto known = mask == ValueId::none ? 1 : builder_.function().constant(mask);
  if (known == 0) return is_load ? builder_.constant(type, 0) : ValueId::none;
  if (mask != ValueId::none && (known || !type.is_vector())) inst.args[--inst.arg_count] = ValueId::none;
  if (builder_.loop_depth() > 0) split_index(inst, type.lane_bytes());
  if (!known && !type.is_vector()) {
    // Without a branch: a scalar access that must not happen goes to a spare stack slot.
    ValueId& spare = is_load ? spare_for_loads_ : spare_for_stores_;
    if (spare == ValueId::none || !builder_.dominates(builder_[spare].block, builder_.current())) {
      spare = builder_.op(Op::Scratch, ir::kI64, {}, ir::kI64.bytes());
    }
    inst.args[0] = builder_.select(mask, address(inst.args[0], inst.args[1], type.bytes()), spare);
    inst.args[1] = builder_.i64(0);
  }
  return builder_.emit(inst);
}

/// Moves the invariant part of the index into the base, and adds its constant part last, as a displacement.
void Lowering::split_index(ir::Inst& access, int element_bytes) {
  constexpr int kBudget = 24;
  Polynomial sum;
  int budget = kBudget;
  expand(builder_, access.args[1], 1, sum, budget);

  ValueId invariant = builder_.i64(0);
  ValueId varying = invariant;
  for (const analysis::Term& term : sum.terms) {
    const ValueId atom = term.factors[0];
    ValueId& part = builder_.loop_depth_of(atom) < builder_.loop_depth() ? invariant : varying;
    part = builder_.binary(Op::Add, part, multiply(atom, builder_.i64(term.coefficient)));
  }
  access.args[0] = address(access.args[0], invariant, element_bytes);
  access.args[1] = builder_.binary(Op::Add, varying, sum.constant);
}

ValueId Lowering::multiply(ValueId a, ValueId b) {
  const ir::Function& function = builder_.function();
  if (function.constant(a)) std::swap(a, b);
  const std::uint64_t factor = ir::as_unsigned(builder_.type_of(b), function.constant(b).value_or(0));
  if (std::has_single_bit(factor)) return builder_.binary(Op::Shl, a, std::countr_zero(factor));
  return builder_.binary(Op::Mul, a, b);
}

ValueId Lowering::divide(const ir::Inst& inst, Interval dividend, Interval divisor) {
  DivisionFacts facts{within_type(dividend, inst.type), within_type(divisor, inst.type)};
  const ir::Inst source = builder_[inst.args[1]];
  if (source.op == Op::Const) {
    facts.divisor = {source.imm, source.imm};
    facts.invariant_divisor = builder_.constant(inst.type.element(), source.imm);
  } else if (builder_.loop_depth_of(inst.args[1]) < builder_.loop_depth() &&
             !builder_.function()[builder_.current()].cold) {
    if (!inst.type.is_vector()) facts.invariant_divisor = inst.args[1];
    if (source.op == Op::Broadcast) facts.invariant_divisor = source.args[0];
  }
  return lower_division(builder_, inst.op, inst.args[0], inst.args[1], facts, rules_);
}

ValueId Lowering::contract(const ir::Inst& sum) {
  for (int side = 1; side >= 0 && (sum.flags & ir::kFast) != 0; --side) {
    const ir::Inst product = builder_[sum.args[side]];
    if (product.op != Op::FMul || (product.flags & ir::kFast) == 0) continue;
    if (builder_.loop_depth_of(sum.args[side]) < builder_.loop_depth()) continue;
    ValueId factor = product.args[1];
    ValueId addend = sum.args[1 - side];
    if (sum.op == Op::FSub) {
      ValueId& negated = side == 1 ? factor : addend;
      negated = builder_.unary(Op::FNeg, negated);
    }
    return builder_.op(Op::Fma, sum.type, {product.args[0], factor, addend});
  }
  return builder_.emit(sum);
}

ValueId Lowering::partial_sums(const ir::Inst& inst) {
  const ValueId base = inst.args[0];
  if (inst.op == Op::AddPartial) {
    const Type type = builder_.type_of(inst.args[2]);
    const ValueId slot = builder_.binary(Op::And, inst.args[1], ir::kPartialSumBytes / type.bytes() - 1);
    builder_.set_fast(false);
    store(inst.array, base, slot, builder_.binary(Op::FAdd, load(type, inst.array, base, slot), inst.args[2]));
    return ValueId::none;
  }
  const Type element = inst.op == Op::SumPartials ? inst.type : ir::kF64;
  const Type type = element.with_lanes(rules_.vectorizes ? rules_.vector_bytes / element.bytes() : 1);
  ir::Values sums;
  for (int first = 0; first * element.bytes() < ir::kPartialSumBytes; first += type.lanes) {
    if (inst.op == Op::ClearPartials) store(inst.array, base, builder_.i64(first), builder_.constant(type, 0));
    if (inst.op == Op::SumPartials) sums.push_back(load(type, inst.array, base, builder_.i64(first)));
  }
  for (std::size_t half = sums.size() / 2; half > 0; half /= 2) {
    for (std::size_t k = 0; k < half; ++k) sums[k] = builder_.binary(Op::FAdd, sums[k], sums[k + half]);
  }
  return sums.empty() ? ValueId::none : reduce(Op::FAdd, sums[0]);
}

ValueId Lowering::shuffle(ValueId a, ValueId b, std::span<const std::uint8_t> pattern) {
  if (!builder_.type_of(a).is_bool()) return builder_.shuffle(a, b, pattern);
  const Type lane = rules_.lanes_for_mask(builder_.type_of(a)).element();
  const ValueId left = builder_.convert(Op::SExt, lane, a);
  const ValueId moved = builder_.shuffle(left, builder_.convert(Op::SExt, lane, b), pattern);
  return builder_.binary(Op::SLt, moved, 0);
}

ValueId Lowering::slice(ValueId vector, int first, int count) {
  const Type type = builder_.type_of(vector);
  if (count == type.lanes) return vector;
  const ir::Inst source = builder_[vector];
  if (source.op == Op::Const || source.op == Op::Poison) {
    return builder_.emit({.op = source.op, .type = type.with_lanes(count), .imm = source.imm});
  }
  if (type.is_bool()) return builder_.op(Op::MaskSlice, type.with_lanes(count), {vector}, first);
  if (count == 1) return builder_.op(Op::Extract, type.element(), {vector, builder_.i64(first)});
  std::array<std::uint8_t, 64> pattern{};
  std::iota(pattern.begin(), pattern.begin() + count, first);
  return builder_.shuffle(vector, vector, std::span(pattern).first(count));
}

ValueId Lowering::reduce(Op op, ValueId vector) {
  constexpr int kSmallestRegister = 16;
  for (int half = builder_.type_of(vector).lanes / 2; half > 0; half /= 2) {
    const Type type = builder_.type_of(vector);
    if (type.bytes() > kSmallestRegister) {
      vector = builder_.binary(op, slice(vector, 0, half), slice(vector, half, half));
      continue;
    }
    ir::SmallVector<std::uint8_t, 16> pattern(type.lanes, ir::kAnyLane);
    std::iota(pattern.begin(), pattern.begin() + half, half);
    vector = builder_.binary(op, vector, builder_.shuffle(vector, vector, pattern));
  }
  return slice(vector, 0, 1);
}

}  // namespace lanewise::vplan
