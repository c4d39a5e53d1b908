#include "analysis/ranges.h"

#include <algorithm>
#include <bit>

namespace lanewise::analysis {

using ir::Op;
using ir::ValueId;

namespace {

using Wide = __int128;

/// Bounds before they are known to fit a type.
struct Exact {
  Wide low;
  Wide high;

  bool fits(Interval limits) const { return limits.low <= low && high <= limits.high; }
  Interval narrowed() const { return {static_cast<std::int64_t>(low), static_cast<std::int64_t>(high)}; }
  Interval or_all_of(ir::Type type) const { return fits(Interval::of(type)) ? narrowed() : Interval::of(type); }
};

Exact product(Interval a, Interval b) {
  const auto [low, high] =
      std::minmax({Wide{a.low} * b.low, Wide{a.low} * b.high, Wide{a.high} * b.low, Wide{a.high} * b.high});
  return {low, high};
}

Wide magnitude(Interval a) { return std::max(-Wide{a.low}, Wide{a.high}); }
std::int64_t all_bits_up_to(std::int64_t value) {
  return static_cast<std::int64_t>((std::uint64_t{1} << std::bit_width(static_cast<std::uint64_t>(value))) - 1);
}

Interval of_division(Op op, ir::Type type, Interval a, Interval b) {
  const bool is_signed = op == Op::SDiv || op == Op::SRem;
  if (op == Op::URem && b.low > 0) return {0, a.low >= 0 ? std::min(a.high, b.high - 1) : b.high - 1};
  if (!is_signed && a.low < 0) {
    if (op == Op::URem || b.low < 2) return Interval::of(type);
    return {0, static_cast<std::int64_t>(ir::as_unsigned(type, -1) / b.low)};
  }
  if (op == Op::SRem || op == Op::URem) {
    const std::int64_t most = b.low > 0 ? b.high - 1 : INT64_MAX;
    return {a.low >= 0 ? 0 : std::max(a.low, -most), a.high <= 0 ? 0 : std::min(a.high, most)};
  }
  if (b.low > 0) return hull({a.low / b.low, a.high / b.low}, {a.low / b.high, a.high / b.high});
  if (b.low == 0 || !is_signed) return hull(a, {0, 0});
  return Exact{-magnitude(a), magnitude(a)}.or_all_of(type);
}

Interval of_shift(Op op, ir::Type type, Interval a, Interval count) {
  if (!count.within({0, type.bits() - 1})) count = {0, type.bits() - 1};
  if (op == Op::Shl) {
    if (count.high > 62) return Interval::of(type);
    return product(a, {std::int64_t{1} << count.low, std::int64_t{1} << count.high}).or_all_of(type);
  }
  if (op == Op::AShr || a.low >= 0) {
    return hull({a.low >> count.low, a.high >> count.low}, {a.low >> count.high, a.high >> count.high});
  }
  if (count.low == 0) return Interval::of(type);
  return {0, static_cast<std::int64_t>(ir::as_unsigned(type, -1) >> count.low)};
}

}  // namespace

Interval Interval::of(ir::Type type) {
  if (type.is_bool()) return {0, 1};
  return type.is_integer() ? Interval{ir::signed_min(type), ir::signed_max(type)} : Interval{};
}

Ranges::Ranges(const ir::Function& function, const ScalarEvolution& evolution, std::span<const KnownRange> known)
    : function_(function), intervals_(function.insts.size()) {
  for (const KnownRange& range : known) intervals_[range.value] = range.interval;
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (!inst.type.is_integer()) {
        intervals_[value] = Interval::of(inst.type);
      } else if (Interval{}.within(intervals_[value])) {
        intervals_[value] = inst.op == Op::Phi ? of_phi(value, evolution) : of_operation(inst);
      }
    }
  }
}

Interval Ranges::operator[](ValueId value) const {
  const ir::Inst& inst = function_[value];
  if (inst.op == Op::Const) return {inst.imm, inst.imm};
  return ir::has(inst.op, ir::kFloating) || !intervals_.contains(value) ? Interval::of(inst.type) : intervals_[value];
}

bool Ranges::never_wraps(const Guard& guard) const {
  const Interval limits = Interval::of(function_[guard.counter].type);
  const Interval bound = (*this)[guard.bound];
  const int inside = guard.inclusive ? 0 : 1;
  if (!guard.is_signed && (bound.low < 0 || (*this)[guard.start].low < 0)) return false;
  if (guard.step > 0) return Wide{bound.high} - inside + guard.step <= limits.high;
  return Wide{bound.low} + inside + guard.step >= (guard.is_signed ? limits.low : 0);
}

Interval Ranges::of_phi(ValueId phi, const ScalarEvolution& evolution) const {
  const ir::Inst& inst = function_[phi];
  const LoopId loop = evolution.carrier(phi);
  if (loop == LoopId::none) {
    std::optional<Interval> merged;
    for (ValueId input : function_.args(inst)) {
      if (function_[input].op != Op::Poison) merged = hull(merged.value_or((*this)[input]), (*this)[input]);
    }
    return merged.value_or(Interval::of(inst.type));
  }
  const auto guard = evolution.guard(loop);
  if (!guard || guard->counter != phi || !never_wraps(*guard)) return Interval::of(inst.type);
  const Interval start = (*this)[guard->start];
  const Interval bound = (*this)[guard->bound];
  const std::int64_t inside = guard->inclusive ? 0 : 1;
  if (guard->step > 0) return {start.low, std::max(start.high, bound.high + (guard->step - inside))};
  return {std::min(start.low, bound.low + (guard->step + inside)), start.high};
}

/// x * t + y * (k - t) is at most k times the larger of x and y, if nothing in it is negative.
Wide Ranges::highest_blend(const ir::Inst& sum) const {
  constexpr Interval kModest{0, 1 << 15};
  const ir::Inst& left = function_[sum.args[0]];
  const ir::Inst& right = function_[sum.args[1]];
  Wide highest = Wide{INT64_MAX} * 2;
  if (left.op != Op::Mul || right.op != Op::Mul || sum.type.bits() < 32) return highest;
  const std::array factors{left.args[0], left.args[1], right.args[0], right.args[1]};
  if (!std::ranges::all_of(factors, [&](ValueId factor) { return (*this)[factor].within(kModest); })) return highest;

  for (std::size_t weight = 0; weight < factors.size(); ++weight) {
    const ir::Inst& rest = function_[factors[weight]];
    const auto total = rest.op == Op::Sub ? function_.constant(rest.args[0]) : std::nullopt;
    for (const std::size_t other : {weight ^ 2U, weight ^ 3U}) {
      if (!total || factors[other] != rest.args[1]) continue;
      highest = Wide{*total} * std::max((*this)[factors[weight ^ 1U]].high, (*this)[factors[other ^ 1U]].high);
    }
  }
  return highest;
}

Interval Ranges::of_operation(const ir::Inst& inst) const {
  const ir::Type type = inst.type;
  const Interval all = Interval::of(type);
  if (inst.op == Op::Argument) return (inst.flags & ir::kExtent) != 0 ? Interval{0, ir::kMaxExtent} : all;
  if (!ir::has(inst.op, ir::kLanewise)) return all;

  const Interval a = (*this)[inst.args[0]];
  const Interval b = inst.arg_count > 1 ? (*this)[inst.args[1]] : a;
  const bool neither_negative = a.low >= 0 && b.low >= 0;
  const ir::Type source = function_[inst.args[0]].type;
  switch (inst.op) {
    case Op::Add: {
      const Wide high = std::min<Wide>(Wide{a.high} + b.high, highest_blend(inst));
      return Exact{Wide{a.low} + b.low, high}.or_all_of(type);
    }
    case Op::Sub: return Exact{Wide{a.low} - b.high, Wide{a.high} - b.low}.or_all_of(type);
    case Op::Mul: return product(a, b).or_all_of(type);
    case Op::SDiv:
    case Op::UDiv:
    case Op::SRem:
    case Op::URem: return of_division(inst.op, type, a, b);
    case Op::Shl:
    case Op::LShr:
    case Op::AShr: return of_shift(inst.op, type, a, b);
    case Op::And:
      if (a.low < 0 && b.low < 0) return all;
      return {0, std::min(a.low < 0 ? all.high : a.high, b.low < 0 ? all.high : b.high)};
    case Op::Or:
    case Op::Xor: return neither_negative ? Interval{0, all_bits_up_to(std::max(a.high, b.high))} : all;
    case Op::Not: return {~a.high, ~a.low};
    case Op::UMin:
      if (!neither_negative) return a.low >= 0 ? Interval{0, a.high} : b.low >= 0 ? Interval{0, b.high} : all;
      [[fallthrough]];
    case Op::SMin: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::UMax:
      if (!neither_negative) return all;
      [[fallthrough]];
    case Op::SMax: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Abs: return Exact{0, magnitude(a)}.or_all_of(type);
    case Op::Popcount:
    case Op::Clz:
    case Op::Ctz: return {0, type.bits()};
    case Op::Select: return hull(b, (*this)[inst.args[2]]);
    case Op::Narrow: return a.within(all) ? a : all;
    case Op::SExt: return source.is_bool() ? Interval{-1, 0} : a;
    case Op::ZExt: return a.low >= 0 ? a : Interval{0, static_cast<std::int64_t>(ir::as_unsigned(source, -1))};
    default: return all;
  }
}

std::optional<Interval> Ranges::of(const Polynomial& polynomial) const {
  Exact sum{polynomial.constant, polynomial.constant};
  for (const Term& term : polynomial.terms) {
    Exact value = product({term.coefficient, term.coefficient}, (*this)[term.factors[0]]);
    for (std::size_t k = 1; k < term.factors.size() && term.factors[k] != ValueId::none; ++k) {
      if (!value.fits({})) return std::nullopt;
      value = product(value.narrowed(), (*this)[term.factors[k]]);
    }
    if (!value.fits({})) return std::nullopt;
    sum = {sum.low + value.low, sum.high + value.high};
  }
  return sum.fits({}) && !polynomial.wrapped ? std::optional(sum.narrowed()) : std::nullopt;
}

}  // namespace lanewise::analysis
