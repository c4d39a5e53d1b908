#include "opt/nests/fusion.h"

#include "opt/nests/locality.h"

namespace lanewise::opt::nests {
namespace {

using analysis::NestDependence;
using ir::ValueId;
using Storages = ir::SmallVector<ir::ArrayId, 16>;

/// More would run short of address registers and of the prefetcher's streams.
constexpr std::size_t kMostFusedArrays = 24;
constexpr std::size_t kMostReductions = 8;
constexpr int kHeaviestFused = 4000;

Storages storages_of(const Nest& nest, StatementSet statements) {
  Storages storages;
  for (const int statement : statements) {
    for (ValueId access : nest.statements[statement].accesses) {
      const ir::Inst& inst = nest.function[access];
      const ir::ArrayId storage = nest.function.info->arrays[inst.array].storage;
      if (nest.function[inst.args[0]].op != ir::Op::DataAddress && !storages.contains(storage))
        storages.push_back(storage);
    }
  }
  return storages;
}

bool share_an_array(const Nest& nest, StatementSet a, StatementSet b) {
  const Storages of_a = storages_of(nest, a);
  return std::ranges::any_of(storages_of(nest, b), [&](ir::ArrayId storage) { return of_a.contains(storage); });
}

/// Whether they are the same once each loop has the counter of the first in its set.
bool are_alike(const Nest& nest, std::vector<Polynomial> a, std::vector<Polynomial> b,
               std::span<const LoopSet> levels) {
  for (std::vector<Polynomial>* list : {&a, &b}) {
    for (Polynomial& polynomial : *list) {
      const LoopSet counters = nest.counters_in(polynomial);
      for (const LoopSet level : levels) {
        for (const int loop : level& counters) {
          polynomial = *substitute(polynomial, nest.counter(loop), Polynomial::atom(nest.counter(level.first())));
        }
      }
    }
  }
  return std::ranges::is_permutation(a, b);
}

class Fuser {
 public:
  Fuser(Nest& nest, analysis::NestDependences& dependences, Fusing fusing)
      : nest_(nest), dependences_(dependences), fusing_(fusing) {
    for (const NestDependence& dependence : dependences.all()) {
      related_[dependence.source].insert(dependence.sink);
      related_[dependence.sink].insert(dependence.source);
    }
  }

  void fuse_within(Schedule& nodes) {
    for (std::size_t later = 1; later < nodes.size(); ++later) {
      if (nodes[later].kind == Node::Kind::Loop && join_earlier(nodes, later)) --later;
    }
    for (Node& node : nodes) {
      if (node.kind == Node::Kind::Loop) open_.push_back(node.loops);
      fuse_within(node.body);
      fuse_within(node.otherwise);
      if (node.kind == Node::Kind::Loop) open_.pop_back();
    }
  }

 private:
  /// How the dependences between two loops would run in their fusion.
  enum class Flow : std::uint8_t { WithinIterations, Forwards, Backwards };
  /// What the vectorizer can make of an innermost loop.
  enum class Pace : std::uint8_t { Lanes, StrictSums, Unknown };

  bool are_related(StatementSet a, StatementSet b) const {
    return a.any([&](int statement) { return related_[statement].meets(b); });
  }

  bool join_earlier(Schedule& nodes, std::size_t later) {
    for (std::size_t earlier = later; earlier-- > 0;) {
      if (nodes[earlier].kind != Node::Kind::Loop) continue;
      StatementSet followers;  // Those in between that must stay behind the earlier loop.
      for (const Node& node : std::span(nodes).subspan(earlier + 1, later - earlier - 1)) {
        if (are_related(node.statements, nodes[earlier].statements | followers)) followers |= node.statements;
      }
      if (are_related(nodes[later].statements, followers) || !join(nodes[earlier], nodes[later])) continue;

      const StatementSet moved = nodes[earlier].statements | followers;
      const auto gap = nodes.erase(nodes.begin() + static_cast<std::ptrdiff_t>(later));
      std::stable_partition(nodes.begin() + static_cast<std::ptrdiff_t>(earlier), gap,
                            [&](const Node& node) { return !node.statements.meets(moved); });
      return true;
    }
    return false;
  }

  bool join(Node& a, Node& b) {
    const bool are_parts = a.loops.meets(b.loops);
    if (!are_parts && (fusing_ == Fusing::PartsOnly || !gains(a, b))) return false;
    // A statement must not get one counter for two of its loops.
    if (nest_.all_loops(a.statements).meets(b.loops - a.loops) ||
        nest_.all_loops(b.statements).meets(a.loops - b.loops))
      return false;

    open_.push_back(a.loops | b.loops);
    const Flow flow = have_same_range(a, b) ? flow_between(a.statements, b.statements) : Flow::Backwards;
    open_.pop_back();
    if (flow == Flow::Backwards || (flow == Flow::Forwards && !are_parts)) return false;

    a.statements |= b.statements;
    a.loops |= b.loops;
    a.is_arranged |= b.is_arranged;
    a.is_independent &= b.is_independent && flow == Flow::WithinIterations;
    std::ranges::move(b.body, std::back_inserter(a.body));
    return true;
  }

  bool have_same_range(const Node& a, const Node& b) const {
    const analysis::NestLoop& first = nest_.loops[a.range.loop];
    const analysis::NestLoop& second = nest_.loops[b.range.loop];
    const bool are_comparable = &first == &second || (first.has_affine_bounds && second.has_affine_bounds &&
                                                      first.guard.step == second.guard.step);
    return are_comparable && are_alike(nest_, a.range.bounds, b.range.bounds, open_) &&
           are_alike(nest_, a.range.conditions, b.range.conditions, open_);
  }

  /// The last of the open levels is the fused one.
  Flow flow_between(StatementSet earlier, StatementSet later) {
    Flow flow = Flow::WithinIterations;
    for (const int first : earlier) {
      for (const int second : later& related_[first]) flow = std::max(flow, flow_between(first, second));
    }
    return flow;
  }

  Flow flow_between(int first, int second) {
    ir::SmallVector<analysis::LoopPair, analysis::kDeepestNest> levels;
    for (const LoopSet level : open_) {
      levels.push_back(
          {(level & nest_.statements[first].loops).first(), (level & nest_.statements[second].loops).first()});
    }
    const analysis::LoopPair fused = levels.back();
    for (const NestDependence& each : dependences_.all()) {
      const bool joins_them = std::minmax(each.source, each.sink) == std::minmax(first, second);
      if (!joins_them || each.kind == NestDependence::Kind::Memory) continue;
      if (fused.first != fused.second || !each.directions[nest_.loops[fused.first].level()].is_same())
        return Flow::Backwards;
    }

    Flow flow = Flow::WithinIterations;
    for (ValueId a : nest_.statements[first].accesses) {
      for (ValueId b : nest_.statements[second].accesses) {
        if (!analysis::may_conflict(nest_.function, a, b)) continue;
        for (const analysis::DirectionVector& directions :
             dependences_.compare({nest_.statements[first].loops, a}, {nest_.statements[second].loops, b}, levels)) {
          if (!std::ranges::all_of(std::span(directions).first(levels.size() - 1), &analysis::Direction::same))
            continue;
          if (directions[levels.size() - 1].earlier) return Flow::Backwards;
          if (directions[levels.size() - 1].later) flow = Flow::Forwards;
        }
      }
    }
    return flow;
  }

  /// The variables that pass through its iterations.
  ir::SmallVector<int> carried_by(const Node& node) const {
    ir::SmallVector<int> carried;
    for (int k = 0; k < std::ssize(nest_.variables); ++k) {
      const analysis::Variable& variable = nest_.variables[k];
      if (variable.carriers.meets(node.loops) && variable.writers.meets(node.statements)) carried.push_back(k);
    }
    return carried;
  }

  Pace pace_of(const Node& node) const {
    if (!node.is_independent) return Pace::Unknown;
    Pace pace = Pace::Lanes;
    for (const int variable : carried_by(node)) {
      const std::optional<analysis::Reduction>& reduction = dependences_.reduction(variable);
      if (!reduction) return Pace::Unknown;
      if (reduction->needs_fast) pace = Pace::StrictSums;
    }
    return pace;
  }

  bool strides_far(const Node& node) const {
    return node.statements.any([&](int statement) {
      return waste_in(nest_, statement, (node.loops & nest_.statements[statement].loops).first()) >= 1;
    });
  }

  /// Whether its body is nothing but loops in lanes, which then cannot want lanes from it.
  bool holds_only_lanes(const Node& node) const {
    return std::ranges::all_of(node.body, [&](const Node& inner) {
      if (inner.kind != Node::Kind::Loop) return true;
      return pace_of(inner) == Pace::Lanes &&
             (inner.is_innermost_loop() ? !strides_far(inner) : holds_only_lanes(inner));
    });
  }

  bool gains(const Node& a, const Node& b) const {
    const StatementSet both = a.statements | b.statements;
    int weight = 0;
    for (const int statement : both) weight += nest_.statements[statement].weight;
    if (weight > kHeaviestFused || carried_by(a).size() + carried_by(b).size() > kMostReductions) return false;
    if (storages_of(nest_, both).size() > kMostFusedArrays || !share_an_array(nest_, a.statements, b.statements))
      return false;

    const Pace pace = pace_of(a);
    if (pace == Pace::Unknown || pace != pace_of(b)) return false;
    if (a.is_innermost_loop() && b.is_innermost_loop()) return true;
    if (!a.is_innermost_loop() && !b.is_innermost_loop()) return holds_only_lanes(a) && holds_only_lanes(b);
    // A loop that touches one element of each row has no vectors to lose.
    return strides_far(a.is_innermost_loop() ? a : b);
  }

  Nest& nest_;
  analysis::NestDependences& dependences_;
  Fusing fusing_;
  std::array<StatementSet, 64> related_{};
  ir::SmallVector<LoopSet, analysis::kDeepestNest> open_;
};

}  // namespace

void fuse(Schedule& schedule, Nest& nest, analysis::NestDependences& dependences, Fusing fusing) {
  Fuser(nest, dependences, fusing).fuse_within(schedule);
}

bool may_gain_by_fusion(const Nest& nest) {
  for (int second = 1; second < std::ssize(nest.loops); ++second) {
    for (int first = 0; first < second; ++first) {
      const analysis::NestLoop& a = nest.loops[first];
      const analysis::NestLoop& b = nest.loops[second];
      const std::array level{LoopSet::of(first) | LoopSet::of(second)};
      if (a.around == b.around && a.has_affine_bounds && are_alike(nest, a.constraints, b.constraints, level) &&
          share_an_array(nest, a.statements, b.statements)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace lanewise::opt::nests
