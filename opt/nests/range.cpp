#include "opt/nests/range.h"

#include "analysis/nests/constraints.h"

namespace lanewise::opt::nests {
namespace {

using ir::ValueId;

/// 1 for a lower bound of `counter`, -1 for an upper one, and otherwise 0.
int side_of(const Polynomial& constraint, ValueId counter) {
  const std::int64_t coefficient = constraint.coefficient_of(counter);
  const bool is_linear = !Polynomial(constraint).add(Polynomial::atom(counter), -coefficient).mentions(counter);
  return is_linear && std::abs(coefficient) == 1 ? static_cast<int>(coefficient) : 0;
}

/// Drops what follows from the facts and the rest. `is_needed` may keep one all the same.
template <class IsNeeded>
void drop_implied(std::vector<Polynomial>& constraints, std::span<const Polynomial> facts, IsNeeded is_needed) {
  for (std::size_t k = constraints.size(); k-- > 0;) {
    const Polynomial candidate = constraints[k];
    const auto position = constraints.erase(constraints.begin() + static_cast<std::ptrdiff_t>(k));
    analysis::Constraints known;
    known.add_not_negative(facts);
    known.add_not_negative(constraints);
    if (is_needed(candidate) || !known.implies(candidate)) constraints.insert(position, candidate);
  }
}

}  // namespace

std::optional<Range> range_at(const Nest& nest, int index, const Place& place) {
  const analysis::NestLoop& loop = nest.loops[index];
  // Where an overtaken loop's bounds could not be projected, this one might run long with nothing to do.
  const auto is_bound_in = [&](int each) { return !place.open.contains(nest.loops[each].needs); };
  if (((loop.around - place.open) | LoopSet::of(index)).any(is_bound_in)) return std::nullopt;
  const ValueId counter = loop.guard.counter;
  const bool is_stripped = place.stripped.contains(index);
  LoopSet path = loop.around | LoopSet::of(index) | place.open;
  for (const int entered : place.open | place.stripped) path |= nest.loops[entered].around;
  const bool is_mentioned = path.any([&](int each) { return nest.loops[each].mentions.contains(index); });
  const LoopSet ends_vary = (nest[loop.guard.start].varies | nest[loop.guard.bound].varies) & loop.around;
  const bool has_ends = place.open.contains(ends_vary);
  Range range{.loop = index, .is_as_written = has_ends && !is_mentioned && !is_stripped};
  if (range.is_as_written) range.bounds = loop.constraints;
  if (range.is_as_written && place.open.contains(loop.around)) return range;
  if (!range.is_as_written && !loop.has_affine_bounds) return std::nullopt;

  std::vector<Polynomial> projected;
  for (const int each : path) {
    const std::vector<Polynomial>& own = nest.loops[each].constraints;
    projected.insert(projected.end(), own.begin(), own.end());
  }
  for (LoopSet rest = path - place.open - LoopSet::of(index); !rest.empty(); rest = rest - LoopSet::of(rest.last())) {
    projected = analysis::eliminate(projected, nest.counter(rest.last()));
  }
  for (const Polynomial& constraint : projected) {
    if (!constraint.mentions(counter)) {
      if (!place.open.contains(loop.around)) range.conditions.push_back(constraint);
    } else if (!range.is_as_written && side_of(constraint, counter) != 0) {
      range.bounds.push_back(constraint);
    }
  }

  const auto has_side = [&](int side) {
    return is_stripped ||
           std::ranges::any_of(range.bounds, [&](const Polynomial& bound) { return side_of(bound, counter) == side; });
  };
  if (!range.is_as_written) {
    if (!has_side(1) || !has_side(-1)) return std::nullopt;
    drop_implied(range.bounds, place.facts,
                 [&](const Polynomial& bound) { return !has_side(side_of(bound, counter)); });
  }
  std::vector<Polynomial> known = place.facts;
  if (loop.has_affine_bounds) known.insert(known.end(), range.bounds.begin(), range.bounds.end());
  drop_implied(range.conditions, known, [](const Polynomial&) { return false; });
  return range;
}

std::optional<Polynomial> least_value(const Nest& nest, Polynomial polynomial, LoopSet loops,
                                      std::vector<Polynomial>& signs) {
  for (; !loops.empty(); loops = loops - LoopSet::of(loops.last())) {
    const analysis::NestLoop& loop = nest.loops[loops.last()];
    const ValueId counter = loop.guard.counter;
    int side = 0;
    for (const analysis::Term& term : polynomial.terms) {
      if (std::ranges::count(term.factors, counter) == 0) continue;
      const int own = term.coefficient > 0 ? 1 : -1;
      const ValueId scale = term.factors[term.factors[0] == counter ? 1 : 0];
      if (side == -own || term.factors[2] != ValueId::none || !nest.is_parameter(scale)) return std::nullopt;
      if (scale != ValueId::none && nest.analyses.ranges[scale].low < 0) signs.push_back(Polynomial::atom(scale));
      side = own;
    }
    if (side == 0) continue;
    const auto bound =
        std::ranges::find_if(loop.constraints, [&](const Polynomial& each) { return side_of(each, counter) == side; });
    if (bound == loop.constraints.end()) return std::nullopt;
    const auto replaced = substitute(polynomial, counter, Polynomial::atom(counter).add(*bound, -side));
    if (!replaced) return std::nullopt;
    polynomial = *replaced;
  }
  return polynomial;
}

}  // namespace lanewise::opt::nests
