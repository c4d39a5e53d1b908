#include "analysis/nests/nest.h"

#include <cmath>

namespace lanewise::analysis {

using ir::Op;
using ir::ValueId;
using Role = Nest::Role;

namespace {

/// Bounds the size of values, given a limit on parameters of which nothing better is known.
class Magnitudes {
 public:
  Magnitudes(const Nest& nest, std::int64_t limit) : nest_(nest), limit_(limit) {}

  double of(const Polynomial& polynomial) {
    double sum = polynomial.wrapped ? INFINITY : std::abs(static_cast<double>(polynomial.constant));
    for (const Term& term : polynomial.terms) {
      double product = std::abs(static_cast<double>(term.coefficient));
      for (ValueId factor : term.factors) product *= factor == ValueId::none ? 1 : std::max(1.0, of_atom(factor));
      sum += product;
    }
    return sum;
  }

  ir::Values assumed;

 private:
  double of_atom(ValueId atom) {
    const Interval range = nest_.analyses.ranges[atom];
    if (range.within({-limit_, limit_})) return static_cast<double>(std::max(-range.low, range.high));
    if (nest_.is_parameter(atom)) {
      if (!assumed.contains(atom)) assumed.push_back(atom);
      return static_cast<double>(limit_);
    }
    const ir::Inst& inst = nest_.function[atom];
    if (--budget_ < 0) return INFINITY;
    if (inst.op == Op::SMin || inst.op == Op::SMax) return of_larger(inst.args[0], inst.args[1]);
    if (nest_[atom].role != Role::Counter) return INFINITY;
    const Guard& guard = nest_.loops[nest_[atom].loop].guard;
    return of_larger(guard.start, guard.bound);
  }

  double of_larger(ValueId a, ValueId b) { return std::max(of(nest_.polynomial(a)), of(nest_.polynomial(b))); }

  const Nest& nest_;
  std::int64_t limit_;
  int budget_ = 64;
};

/// Adds `sign * (counter - end) + offset >= 0`, or one such for each operand of a minimum or maximum. Says whether
/// nothing was left out.
bool add_bound(Nest& nest, NestLoop& loop, ValueId end, int sign, int offset, int depth = 2) {
  const ir::Inst& inst = nest.function[end];
  if (inst.op == (sign > 0 ? Op::SMax : Op::SMin) && depth > 0 && !nest.is_parameter(end)) {
    const bool has_first = add_bound(nest, loop, inst.args[0], sign, offset, depth - 1);
    return add_bound(nest, loop, inst.args[1], sign, offset, depth - 1) && has_first;
  }
  const std::optional<Polynomial> bound = nest.affine(end);
  if (!bound || !nest.make_exact(*bound)) return false;
  Polynomial constraint{offset};
  loop.constraints.push_back(constraint.add(Polynomial::atom(loop.guard.counter) - *bound, sign));
  loop.mentions |= nest.counters_in(*bound);
  return true;
}

/// Whether the constraints of `loop` can be solved for the counter of `outer`.
bool can_solve_for(const Nest& nest, const NestLoop& loop, int outer) {
  const auto is_unit = [&](const Polynomial& constraint) {
    return std::ranges::all_of(constraint.terms, [&](const Term& term) {
      const bool holds_counter = std::ranges::count(term.factors, nest.counter(outer)) != 0;
      return !holds_counter || (term.is_linear() && std::abs(term.coefficient) == 1);
    });
  };
  return loop.guard.step == 1 && nest.loops[outer].guard.step == 1 && std::ranges::all_of(loop.constraints, is_unit);
}

}  // namespace

const Nest::Origin& Nest::operator[](ValueId value) const {
  static constexpr Origin kOutside;
  const std::uint32_t index = ir::index_of(value) - first_value;
  return index < origins.size() ? origins[index] : kOutside;
}

bool Nest::is_parameter(ValueId value) const {
  const Origin& origin = (*this)[value];
  return origin.role == Role::Outside || (origin.role == Role::Recomputed && origin.around.empty());
}

bool Nest::is_made_by_users(ValueId value) const {
  const Role role = (*this)[value].role;
  return role == Role::Recomputed || (role == Role::Local && function[value].op == Op::Subscript);
}

bool reserves_memory(const ir::Inst& inst) {
  return inst.op == Op::Scratch || (inst.op == Op::Call && (inst.flags & ir::kPureCall) == 0 && !inst.type.is_void());
}

bool Nest::passes_on_memory() const {
  return std::ranges::any_of(results, [&](ValueId result) { return reserves_memory(function[result]); });
}

LoopSet Nest::common_loops(StatementSet group) const {
  LoopSet common = statements[group.first()].loops;
  for (const int statement : group) common = common & statements[statement].loops;
  return common;
}

LoopSet Nest::all_loops(StatementSet group) const {
  LoopSet all;
  for (const int statement : group) all |= statements[statement].loops;
  return all;
}

LoopSet Nest::counters_in(const Polynomial& polynomial) const {
  LoopSet found;
  for (const Term& term : polynomial.terms) {
    for (ValueId factor : term.factors) {
      if (factor != ValueId::none && (*this)[factor].role == Role::Counter) found.insert((*this)[factor].loop);
    }
  }
  return found;
}

Polynomial Nest::polynomial(ValueId value) const {
  const Polynomial written = analyses.evolution.polynomial(value);
  Polynomial result = written;
  for (const Term& term : written.terms) {
    for (ValueId factor : term.factors) {
      if (factor == ValueId::none || (*this)[factor].role != Role::Induction || !result.mentions(factor)) continue;
      const Guard& guard = loops[(*this)[factor].loop].guard;
      const Induction induction = *analyses.evolution.induction(factor);
      auto closed = multiply(Polynomial::atom(guard.counter) - polynomial(guard.start), induction.step);
      if (!closed) continue;
      if (auto replaced = substitute(result, factor, closed->add(polynomial(induction.start)))) result = *replaced;
    }
  }
  return result;
}

std::optional<Polynomial> Nest::affine(ValueId value) const {
  Polynomial result = polynomial(value);
  for (const Term& term : result.terms) {
    for (ValueId factor : term.factors) {
      if (factor != ValueId::none && (*this)[factor].role != Role::Counter && !is_parameter(factor))
        return std::nullopt;
    }
  }
  return result;
}

bool Nest::make_exact(const Polynomial& polynomial) {
  constexpr double kLargest = 0x1p60;  // So that a few may be added.
  // The first leaves every array its size. The second lets two factors multiply.
  for (const std::int64_t limit : {ir::kMaxExtent * 4, std::int64_t{1} << 29}) {
    Magnitudes magnitudes(*this, limit);
    if (magnitudes.of(polynomial) > kLargest) continue;
    for (ValueId parameter : magnitudes.assumed) {
      Assumption* known = std::ranges::find(assumptions, parameter, &Assumption::parameter);
      if (known == assumptions.end()) {
        assumptions.push_back({parameter, limit});
      } else {
        known->limit = std::min(known->limit, limit);
      }
    }
    return true;
  }
  return false;
}

void analyze_bounds(Nest& nest) {
  for (NestLoop& loop : nest.loops) {
    const bool has_start = add_bound(nest, loop, loop.guard.start, 1, 0);
    loop.has_affine_bounds = add_bound(nest, loop, loop.guard.bound, -1, -1) && has_start;
    // A bound may be the result of a loop that has ended.
    const LoopSet sources = nest[loop.guard.start].around | nest[loop.guard.bound].around;
    if (!loop.has_affine_bounds) loop.needs = sources & loop.around;
    for (const int outer : loop.around) {
      const bool is_mentioned = loop.mentions.contains(outer);
      if (!nest.loops[outer].has_affine_bounds || (is_mentioned && !can_solve_for(nest, loop, outer))) {
        loop.needs.insert(outer);
      }
      if (is_mentioned) loop.needs |= nest.loops[outer].needs;
    }
  }
}

}  // namespace lanewise::analysis
