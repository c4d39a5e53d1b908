#include "analysis/ranges.h"

#include <algorithm>
#include <bit>

#include "analysis/growth.h"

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
        switch (inst.op) {
          case Op::Phi: intervals_[value] = of_phi(value, evolution); break;
          case Op::Add:
          case Op::Sub: intervals_[value] = of_sum(value); break;
          default: intervals_[value] = of_operation(inst); break;
        }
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
  if (!guard || guard->counter != phi) return of_cursor(phi, evolution);
  if (!never_wraps(*guard)) return Interval::of(inst.type);
  const Interval start = (*this)[guard->start];
  const Interval bound = (*this)[guard->bound];
  const std::int64_t inside = guard->inclusive ? 0 : 1;
  if (guard->step > 0) return {start.low, std::max(start.high, bound.high + (guard->step - inside))};
  return {std::min(start.low, bound.low + (guard->step + inside)), start.high};
}

/// A variable that grows a little in each iteration is bounded by their number, or by a test that ends the loop.
Interval Ranges::of_cursor(ValueId phi, const ScalarEvolution& evolution) const {
  const ir::Type type = function_[phi].type;
  const std::optional<Interval> growth = growth_of(function_, evolution, phi);
  if (!growth) return Interval::of(type);
  const Interval start = (*this)[function_[phi].args[0]];
  if (const auto guard = evolution.guard(evolution.carrier(phi)); guard && never_wraps(*guard)) {
    const Interval ends = hull((*this)[guard->start], (*this)[guard->bound]);
    const Wide trips = (Wide{ends.high} - ends.low) / std::abs(guard->step) + 1;
    const Exact reach{start.low + trips * std::min<std::int64_t>(growth->low, 0),
                      start.high + trips * std::max<std::int64_t>(growth->high, 0)};
    if (reach.fits({})) return reach.narrowed();
  }
  const bool rises = growth->low >= 0;
  const ValueId limit = rises || growth->high <= 0 ? tested_limit(function_, evolution, phi, rises) : ValueId::none;
  if (limit == ValueId::none) return Interval::of(type);
  const Interval ends = hull(start, (*this)[limit]);
  return (rises ? Exact{start.low, Wide{ends.high} + growth->high} : Exact{Wide{ends.low} + growth->low, start.high})
      .or_all_of(type);
}

/// Adding its operands' intervals overrates a sum in which a value occurs twice. With all in 0..255,
/// x * t + y * (255 - t) seems to reach 2 * 255 * 255, though it stays within 255 * 255.
Interval Ranges::of_sum(ValueId sum) const {
  const ir::Inst& inst = function_[sum];
  const Interval plain = of_operation(inst);
  const auto is_small_product = [&](ValueId value) {
    const ir::Inst& term = function_[value];
    return term.op == Op::Mul && !function_.constant(term.args[1]) && (*this)[term.args[0]].fits_signed(32) &&
           (*this)[term.args[1]].fits_signed(32) && !Interval::of(inst.type).within((*this)[value]);
  };
  if (!is_small_product(inst.args[0]) && !is_small_product(inst.args[1])) return plain;
  // The polynomial is right modulo the width, so if it fits the type it is the value.
  const std::optional<Interval> exact = at_corners(polynomial_of(function_, sum));
  if (!exact || !exact->within(Interval::of(inst.type))) return plain;
  return {std::max(plain.low, exact->low), std::min(plain.high, exact->high)};
}

/// A polynomial that is linear in each of its atoms has its extremes where every atom is at an end of its interval.
/// Nothing for any other, or if there are too many corners to try.
std::optional<Interval> Ranges::at_corners(const Polynomial& polynomial) const {
  constexpr std::size_t kMostAtoms = 6;
  ir::Values atoms;
  for (const Term& term : polynomial.terms) {
    for (ValueId factor : term.factors) {
      if (factor == ValueId::none) break;
      if (std::ranges::count(term.factors, factor) > 1) return std::nullopt;
      if (!atoms.contains(factor)) atoms.push_back(factor);
    }
  }
  if (atoms.size() > kMostAtoms || !of(polynomial)) return std::nullopt;  // Past this, nothing overflows.

  const auto value_at = [&](ValueId atom, unsigned corner) {
    const auto axis = std::ranges::find(atoms, atom) - atoms.begin();
    return (corner >> axis & 1) != 0 ? (*this)[atom].high : (*this)[atom].low;
  };
  Exact extremes{INT64_MAX, INT64_MIN};
  for (unsigned corner = 0; corner < 1U << atoms.size(); ++corner) {
    Wide total = polynomial.constant;
    for (const Term& term : polynomial.terms) {
      Wide value = term.coefficient;
      for (ValueId factor : term.factors) value *= factor == ValueId::none ? 1 : value_at(factor, corner);
      total += value;
    }
    extremes = {std::min(extremes.low, total), std::max(extremes.high, total)};
  }
  return extremes.narrowed();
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
    case Op::Add: return Exact{Wide{a.low} + b.low, Wide{a.high} + b.high}.or_all_of(type);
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
