#include "opt/nests/choose_jams.h"

#include <bit>

#include "opt/nests/jam_step.h"
#include "opt/nests/locality.h"

namespace lanewise::opt::nests {
namespace {

using analysis::NestDependence;
using ir::Op;
using ir::ValueId;

constexpr int kMostLag = 2;
/// Each copy of an uneven loop has short loops of its own.
constexpr int kMostUnevenCopies = 4;

bool updates_row(const Nest& nest, int statement, int outer, int inner) {
  return std::ranges::any_of(nest.statements[statement].accesses, [&](ValueId access) {
    return nest.function[access].op == Op::Store && stride_of(nest, access, outer).is_still() &&
           stride_of(nest, access, inner).is_unit();
  });
}

/// Whether it walks some arrays along `inner`, and all others along `outer`.
bool transposes(const Nest& nest, int statement, int outer, int inner) {
  const ir::Values& accesses = nest.statements[statement].accesses;
  const auto is_far = [&](ValueId access) { return waste_of(nest, access, inner) >= 1; };
  const auto is_served = [&](ValueId access) { return !is_far(access) || stride_of(nest, access, outer).is_unit(); };
  return std::ranges::any_of(accesses, is_far) && std::ranges::all_of(accesses, is_served) &&
         waste_in(nest, statement, outer) >= 1;
}

/// Whether it reads rows, and with each of them the same vector.
bool shares_vector(const Nest& nest, int statement, int outer, int inner) {
  bool has_vector = false;
  for (ValueId access : nest.statements[statement].accesses) {
    const Stride across = stride_of(nest, access, outer);
    if (waste_of(nest, access, inner) >= 1 || across.is_unit()) return false;
    has_vector |= nest.function[access].op == Op::Load && across.is_still() && stride_of(nest, access, inner).is_unit();
  }
  return has_vector && !nest.analyses.trip_counts[nest.loops[inner].id]->constant;
}

/// A loop with one innermost loop among its statements.
struct Candidate {
  Node& node;
  const Node& inner;
  LoopSet open;
  LoopSet stripped;

  int outer() const { return node.range.loop; }
  int lanes() const { return inner.range.loop; }
};

class JamChooser {
 public:
  JamChooser(const Nest& nest, analysis::NestDependences& dependences, const Model& model)
      : nest_(nest), function_(nest.function), dependences_(dependences), model_(model) {}

  bool visit(Schedule& nodes, LoopSet open, LoopSet stripped) {
    bool has_changed = false;
    for (Node& node : nodes) {
      const bool is_loop = node.kind == Node::Kind::Loop;
      const auto is_statement = [](const Node& each) { return each.kind == Node::Kind::Statement; };
      const auto inner = std::ranges::find_if_not(node.body, is_statement);
      const bool has_one_loop = inner != node.body.end() && std::all_of(inner + 1, node.body.end(), is_statement);
      if (is_loop && !node.is_arranged && has_one_loop && inner->is_innermost_loop()) {
        has_changed |= jam({node, *inner, open, stripped});
        continue;
      }
      const LoopSet strips = node.kind == Node::Kind::Strips ? node.loops : LoopSet{};
      has_changed |= visit(node.body, is_loop ? open | node.loops : open, stripped | strips);
      has_changed |= visit(node.otherwise, open, stripped);
    }
    return has_changed;
  }

 private:
  bool jam(const Candidate& candidate) const {
    std::optional<Jam> jam = shape_of(candidate);
    if (!jam) return false;
    if (const std::optional<ir::Type> type = only_adds_partial_sums(candidate); type && !jam->is_uneven()) {
      // Terms for different partial sums may change places, and those for one then update the same row.
      std::optional<Step> step = describe_jam(nest_, candidate.node, candidate.inner, std::array{*type});
      if (!step) return false;
      step->most_copies = std::min(step->most_copies, kMostUnevenCopies);
      candidate.node.jam = {.copies = model_.best_tile(*step, 1).copies,
                            .stride = ir::kPartialSumBytes / type->lane_bytes()};
      return true;
    }
    const Carried carried = carried_in(candidate);
    jam->copies = copies_for(candidate, *jam, carried);
    if (jam->copies == 1 || !keeps_dependences(candidate, *jam, carried.has_chain)) return false;
    if (jam->is_uneven()) jam->copies = std::min(jam->copies, kMostUnevenCopies);
    candidate.node.jam = *jam;
    return true;
  }

  /// The type of the expanded partial sums, if the outer loop is that of a float `sum` and does nothing else.
  std::optional<ir::Type> only_adds_partial_sums(const Candidate& candidate) const {
    const analysis::Statement& statement = nest_.statements[candidate.node.statements.first()];
    if (candidate.node.statements.size() != 1 || !statement.assignments.empty() ||
        !candidate.stripped.contains(candidate.lanes()))
      return std::nullopt;
    ir::Values writes = statement.accesses;
    writes.erase_if([&](ValueId access) { return !ir::has(function_[access].op, ir::kWrites); });
    if (writes.size() != 1 || function_[writes[0]].op != Op::AddPartial) return std::nullopt;
    const ir::Inst& addition = function_[writes[0]];
    const analysis::Guard& guard = nest_.loops[candidate.outer()].guard;
    const bool counts_terms =
        addition.args[1] == guard.counter && function_.constant(guard.start) == 0 && candidate.node.range.is_as_written;
    const bool is_expanded = nest_[addition.args[0]].around.contains(candidate.lanes());
    return counts_terms && is_expanded ? std::optional(function_[addition.args[2]].type) : std::nullopt;
  }

  /// Which ends of the inner range move with the outer counter. Nothing if that cannot be told.
  std::optional<Jam> shape_of(const Candidate& candidate) const {
    const analysis::NestLoop& outer = nest_.loops[candidate.outer()];
    const analysis::NestLoop& inner = nest_.loops[candidate.lanes()];
    const bool ends_safely =
        outer.has_affine_bounds || nest_.analyses.ranges[outer.guard.bound].low > INT64_MIN + kMostCopies;
    if (!ends_safely || outer.guard.step != 1 || inner.guard.step != 1 || !inner.has_affine_bounds) return std::nullopt;
    const auto mentions_outer = [&](const Polynomial& polynomial) { return polynomial.mentions(outer.guard.counter); };
    const Range& range = candidate.inner.range;
    const bool ends_are_variables =
        nest_[inner.guard.start].role == Nest::Role::Variable || nest_[inner.guard.bound].role == Nest::Role::Variable;
    if (!range.conditions.empty() || ends_are_variables) return std::nullopt;
    Jam jam;
    for (const Polynomial& bound : range.bounds) {
      if (mentions_outer(bound))
        (bound.coefficient_of(inner.guard.counter) > 0 ? jam.has_prefix : jam.has_suffix) = true;
    }
    return jam;
  }

  /// The variables that the inner loop changes.
  struct Carried {
    ir::SmallVector<ir::Type> rows;  // Those that have become arrays along it.
    bool has_chain = false;
    bool has_others = false;
    bool has_only_reductions = true;
  };

  Carried carried_in(const Candidate& candidate) const {
    const int outer = candidate.outer();
    const int lanes = candidate.lanes();
    Carried carried;
    for (int index = 0; index < std::ssize(nest_.variables); ++index) {
      const analysis::Variable& variable = nest_.variables[index];
      if (!variable.writers.meets(candidate.inner.statements)) continue;
      const bool is_expanded = candidate.stripped.contains(lanes) && variable.scope.contains(lanes);
      if (is_expanded && variable.carriers.contains(outer)) carried.rows.push_back(function_[variable.value].type);
      if (!variable.carriers.contains(lanes)) continue;
      const std::optional<analysis::Reduction>& reduction = dependences_.reduction(index);
      carried.has_only_reductions &= reduction && !reduction->needs_fast && variable.scope.contains(outer);
      (variable.scope.contains(outer) && is_float_chain(nest_, index) ? carried.has_chain : carried.has_others) = true;
    }
    return carried;
  }

  int copies_for(const Candidate& candidate, const Jam& jam, const Carried& carried) const {
    const int outer = candidate.outer();
    const int lanes = candidate.lanes();
    const StatementSet statements = candidate.inner.statements;
    std::optional<Step> step = describe_jam(nest_, candidate.node, candidate.inner, carried.rows);
    if (!step) return 1;
    const RegisterTile tile = model_.best_tile(*step, /*most_vectors=*/1);
    if (carried.has_chain) {
      // Independent iterations over a rectangle can give the lanes instead.
      const bool may_give_lanes = candidate.node.is_independent && !jam.is_uneven();
      return may_give_lanes ? 1 : std::min(tile.copies, kMostUnevenCopies);
    }
    if (!candidate.inner.is_independent) return 1;
    if (carried.has_others && statements.any([&](int each) { return shares_vector(nest_, each, outer, lanes); })) {
      return carried.has_only_reductions ? std::min(tile.copies, kMostUnevenCopies) : 1;
    }
    const auto wastes = [&](int statement) { return waste_in(nest_, statement, lanes) >= 1; };
    if (statements.any(wastes)) {
      const bool are_transposed =
          statements.where(wastes) == statements.where([&](int each) { return transposes(nest_, each, outer, lanes); });
      return are_transposed && !carried.has_others && candidate.node.is_independent
                 ? copies_to_transpose(candidate, tile.lanes)
                 : 1;
    }
    const bool has_row =
        !carried.rows.empty() || statements.any([&](int each) { return updates_row(nest_, each, outer, lanes); });
    return has_row ? tile.copies : 1;
  }

  int copies_to_transpose(const Candidate& candidate, int lanes) const {
    constexpr int kHeaviestTile = 400;
    int weight = 1;
    for (const int statement : candidate.node.statements) weight += nest_.statements[statement].weight;
    return static_cast<int>(
        std::bit_floor(static_cast<unsigned>(std::clamp(kHeaviestTile / weight, 1, std::min(lanes, kMostCopies)))));
  }

  /// Sets the lag that they need.
  bool keeps_dependences(const Candidate& candidate, Jam& jam, bool has_chain) const {
    StatementSet before;
    for (const Node* node = candidate.node.body.data(); node != &candidate.inner; ++node) before |= node->statements;
    const StatementSet inside = candidate.inner.statements;
    const auto phase_of = [&](int statement) {
      return before.contains(statement) ? 0 : inside.contains(statement) ? 1 : 2;
    };
    ir::SmallVector<const NestDependence*> into_suffix;
    for (const NestDependence& each : dependences_.all()) {
      if (!candidate.node.statements.contains(each.source) || !candidate.node.statements.contains(each.sink)) continue;
      const auto direction = [&](int loop) { return each.directions[nest_.loops[loop].level()]; };
      if (candidate.open.any([&](int loop) { return !direction(loop).same; }) || !direction(candidate.outer()).later)
        continue;
      const int from = phase_of(each.source);
      const int to = phase_of(each.sink);
      jam.crosses_lanes |= from == 1 && to == 1 && !direction(candidate.lanes()).is_same();
      if (from == 2 && to == 1 && each.kind == NestDependence::Kind::Memory) {
        into_suffix.push_back(&each);
      } else if (from > to) {
        return false;
      } else if (from == 1 && to == 1 && direction(candidate.lanes()).earlier) {
        jam.lag = std::max(jam.lag, -direction(candidate.lanes()).distance.value_or(-kMostLag - 1));
      }
    }
    if (jam.lag > kMostLag) return false;
    if (jam.lag > 0) jam.has_prefix = jam.has_suffix = true;
    // Rows in lanes would be worse off.
    if (jam.crosses_lanes && !has_chain) return false;
    return std::ranges::all_of(into_suffix, [&](const NestDependence* each) {
      return !jam.has_prefix && jam.has_suffix && !reaches_common_part(candidate, each->source, each->sink);
    });
  }

  /// Whether a statement after the inner loop may meet a later outer iteration's inner one that its own inner loop has
  /// run too. In a triangular solve it does not: each new unknown is needed only past the end of its own row.
  bool reaches_common_part(const Candidate& candidate, int after, int inside) const {
    const LoopSet common = candidate.open | candidate.node.loops;
    if (nest_.statements[after].loops != common || nest_.statements[inside].loops.last() != candidate.lanes())
      return true;
    const LoopSet loops = nest_.statements[inside].loops;
    ir::SmallVector<analysis::LoopPair, analysis::kDeepestNest> levels;
    for (const int loop : loops) levels.push_back({loop, loop});
    const auto is_in_common_part = [&](const analysis::DirectionVector& directions) {
      const auto direction = [&](int loop) { return directions[nest_.loops[loop].level()]; };
      return direction(candidate.outer()).later &&
             !(loops - candidate.node.loops).any([&](int loop) { return !direction(loop).same; });
    };
    for (ValueId a : nest_.statements[after].accesses) {
      for (ValueId b : nest_.statements[inside].accesses) {
        if (!analysis::may_conflict(function_, a, b)) continue;
        if (std::ranges::any_of(dependences_.compare({loops, a}, {loops, b}, levels), is_in_common_part)) return true;
      }
    }
    return false;
  }

  const Nest& nest_;
  const ir::Function& function_;
  analysis::NestDependences& dependences_;
  const Model& model_;
};

}  // namespace

bool may_gain_by_jam(const Nest& nest) {
  for (int statement = 0; statement < std::ssize(nest.statements); ++statement) {
    const LoopSet loops = nest.statements[statement].loops;
    if (loops.size() < 2) continue;
    const int inner = loops.last();
    const int outer = (loops - LoopSet::of(inner)).last();
    if (updates_row(nest, statement, outer, inner) || transposes(nest, statement, outer, inner)) return true;
    for (const analysis::Assignment& assignment : nest.statements[statement].assignments) {
      if (nest.variables[assignment.variable].carriers != LoopSet::of(inner)) continue;
      if (is_float_chain(nest, assignment.variable) || shares_vector(nest, statement, outer, inner)) return true;
    }
  }
  return false;
}

bool choose_jams(Schedule& schedule, const Nest& nest, analysis::NestDependences& dependences, const Model& model) {
  return JamChooser(nest, dependences, model).visit(schedule, {}, {});
}

}  // namespace lanewise::opt::nests
