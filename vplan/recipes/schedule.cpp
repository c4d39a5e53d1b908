#include <bit>

#include "vplan/recipes/graph.h"
#include "vplan/recipes/passes.h"

namespace lanewise::vplan {
namespace {

using analysis::Dependence;
using ir::Op;
using Kind = Carried::Kind;

/// A dependence this far apart is worth narrower vectors; a nearer one runs lane by lane.
constexpr std::int64_t kUsefulDistance = 4;

class Scheduler {
 public:
  Scheduler(Recipes& recipes, const SourceLoop& source)
      : recipes_(recipes), function_(recipes.body.function), source_(source), node_of_(function_.insts.size(), -1) {}

  Obstacle run() {
    make_nodes();
    PrecedenceGraph graph(static_cast<int>(nodes_.size()));
    order_values(graph);
    order_effects(graph);
    if (const Obstacle obstacle = settle_dependences()) return obstacle;

    PrecedenceGraph::Components components = sort(graph);
    if (shorten_steps(components)) components = sort(graph);
    recipes_.schedule.reserve(nodes_.size());
    for (std::size_t k = 0; k + 1 < components.starts.size(); ++k) {
      const auto nodes =
          std::span(components.nodes).subspan(components.starts[k], components.starts[k + 1] - components.starts[k]);
      if (const Obstacle obstacle = add_step(nodes)) return obstacle;
    }
    for (Step& step : recipes_.schedule) {
      if (step.kind != Step::Kind::Serial) continue;
      std::ranges::sort(step.values, {}, [&](ValueId value) { return node_of_[value]; });
      for (ValueId value : step.values) recipes_.recipe[value] = Recipe::Serial;
    }
    return {};
  }

 private:
  /// An instruction that always runs, or else all the blocks between two that do.
  struct Node {
    ValueId value;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };
  /// A memory dependence that the schedule must meet, unless steps are no longer than `distance`.
  struct Constraint {
    ValueId before;
    ValueId after;
    std::int64_t distance;
  };

  void make_nodes() {
    nodes_.reserve(function_.insts.size());
    std::uint32_t spine = 0;
    for (std::uint32_t position = 1; position < function_.order.size(); ++position) {
      const BlockId block = function_.order[position];
      const bool always_runs = recipes_.analyses->always_runs(block, Recipes::kLoop);
      const bool ends_flow = always_runs && position != spine + 1;
      if (!always_runs && position == spine + 1) nodes_.push_back({ValueId::none, spine});
      if (ends_flow) nodes_.back().last = position;
      for (ValueId value : function_.insts_of(block)) {
        if (function_[value].op == Op::Result) continue;
        if (always_runs && !(ends_flow && function_[value].op == Op::Phi)) nodes_.push_back({value});
        node_of_[value] = static_cast<int>(nodes_.size()) - 1;
        values_.push_back(value);
      }
      if (always_runs) spine = position;
    }
  }

  void order_values(PrecedenceGraph& graph) const {
    for (ValueId value : values_) {
      if (function_[value].block == function_.order[1] && function_[value].op == Op::Phi) {
        const Carried& carried = *recipes_.carried_by(value);
        if (carried.kind == Kind::Serial) graph.order(node_of_[carried.next], node_of_[value]);
        continue;
      }
      for (ValueId arg : function_.args(value)) graph.order(node_of_[arg], node_of_[value]);
    }
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      for (std::uint32_t position = nodes_[node].first; position < nodes_[node].last; ++position) {
        const ir::Block& block = function_[function_.order[position]];
        if (block.terminator == ir::Terminator::Branch) graph.order(node_of_[block.condition], static_cast<int>(node));
      }
    }
  }

  /// Nothing that needs a check or an exit before it moves above one, and no effect comes before the last exit.
  void order_effects(PrecedenceGraph& graph) const {
    int last_leave = -1;
    for (ValueId value : values_) {
      if (function_[value].op == Op::Leave) last_leave = node_of_[value];
    }
    int barrier = -1;
    for (ValueId value : values_) {
      const ir::Inst& inst = function_[value];
      const int node = node_of_[value];
      const bool is_barrier = inst.op == Op::Leave || inst.op == Op::Require;
      const bool is_access = inst.op == Op::Load || inst.op == Op::Store;
      const bool may_be_unsafe = inst.op == Op::Call || (is_access && !recipes_.body.accesses[inst.imm].is_speculable);
      const bool reads_lanes = inst.op == Op::Active || nodes_[node].value == ValueId::none;
      if (is_barrier || may_be_unsafe || reads_lanes) graph.order(barrier, node);
      if (ir::has(inst.op, ir::kWrites) || inst.op == Op::Call) graph.order(last_leave, node);
      if (is_barrier) barrier = node;
    }
    for (const Carried& carried : recipes_.carried) {
      if (carried.kind == Kind::Sum || carried.kind == Kind::Selected) graph.order(last_leave, node_of_[carried.next]);
    }
  }

  ValueId source_of(ValueId access) const { return recipes_.body.accesses[function_[access].imm].source; }
  Obstacle blame(ValueId first, ValueId second) const {
    return {Obstacle::Kind::Dependence, source_of(first), source_of(second)};
  }
  void add_limit(const Limit& limit) {
    if (!recipes_.body.limits.contains(limit)) recipes_.body.limits.push_back(limit);
  }
  void limit_lanes(std::int64_t distance) {
    recipes_.max_lanes = static_cast<int>(
        std::min<std::uint64_t>(recipes_.max_lanes, std::bit_floor(static_cast<std::uint64_t>(distance))));
  }

  /// Turns each dependence into constraints on the order, or into a limit.
  Obstacle settle_dependences() {
    constexpr std::size_t kMostLimits = 48;
    for (const Dependence& dependence : recipes_.dependences) {
      const ValueId first = dependence.first;
      const ValueId second = dependence.second;
      // In an inner loop, the accesses of one lane come between those of another in both orders.
      const bool share_node = node_of_[first] == node_of_[second];
      const bool alternate = share_node && (recipes_.is_nested(first) || recipes_.is_nested(second));
      if (first == second && !alternate) continue;  // A scatter stores its lanes in order.

      const auto [x, y] = dependence.positions;
      if (dependence.kind == Dependence::Kind::Distance) {
        const std::int64_t distance = std::abs(dependence.distance);
        const bool is_forward = dependence.distance >= 0;
        if (share_node && distance != 0 && (alternate || !is_forward)) {
          if (distance < 2) return blame(first, second);
          limit_lanes(distance);
        }
        constraints_.push_back({is_forward ? first : second, is_forward ? second : first, distance});
      } else if (dependence.kind == Dependence::Kind::Unknown || recipes_.body.limits.size() > kMostLimits) {
        if (share_node) return blame(first, second);
        constraints_.push_back({first, second, 0});
        constraints_.push_back({second, first, 0});
      } else if (dependence.kind == Dependence::Kind::Rows) {
        add_limit({Limit::Kind::Rows, x});
        constraints_.push_back({first, second, 0});
      } else if (source_.shapes[x].stride != source_.shapes[y].stride || source_.shapes[x].stride == 0) {
        if (x == y) return blame(first, second);
        add_limit({Limit::Kind::Apart, x, y});
      } else {
        add_limit({Limit::Kind::Distance, x, y});
        if (alternate) add_limit({Limit::Kind::Distance, y, x});
        constraints_.push_back({first, second, 0});
      }
    }
    return {};
  }

  PrecedenceGraph::Components sort(PrecedenceGraph graph) const {
    for (const Constraint& constraint : constraints_) {
      if (constraint.distance < recipes_.max_lanes)
        graph.order(node_of_[constraint.before], node_of_[constraint.after]);
    }
    // A phi is placed when something reads it, which sinks a recurrence's users below what produces it.
    const int phis = static_cast<int>(
        std::ranges::count_if(recipes_.carried, [&](const Carried& carried) { return node_of_[carried.phi] >= 0; }));
    std::vector<int> roots(nodes_.size());
    for (std::size_t k = 0; k < roots.size(); ++k) roots[k] = static_cast<int>((k + phis) % roots.size());
    return graph.components(roots);
  }

  /// Breaks cycles through memory by taking no more lanes at once than their distance.
  bool shorten_steps(const PrecedenceGraph::Components& components) {
    const int before = recipes_.max_lanes;
    for (const Constraint& constraint : constraints_) {
      const int from = node_of_[constraint.before];
      const int to = node_of_[constraint.after];
      const bool is_on_cycle = from != to && components.of_node[from] == components.of_node[to];
      if (is_on_cycle && constraint.distance >= kUsefulDistance) limit_lanes(constraint.distance);
    }
    return recipes_.max_lanes != before;
  }

  Obstacle cause_of(std::span<const int> nodes, bool needs_fast) const {
    const auto is_inside = [&](ValueId value) { return std::ranges::binary_search(nodes, node_of_[value]); };
    for (const Constraint& constraint : constraints_) {
      const bool is_backward = node_of_[constraint.before] > node_of_[constraint.after];
      if (is_backward && is_inside(constraint.before) && is_inside(constraint.after))
        return blame(constraint.before, constraint.after);
    }
    const ir::Function& source = source_.analyses.function;
    ValueId phi = source[source_.analyses.loops[source_.loop].header].first;
    for (const Carried& carried : recipes_.carried) {
      if (is_inside(carried.phi)) return {needs_fast ? Obstacle::Kind::FloatOrder : Obstacle::Kind::Recurrence, phi};
      phi = source[phi].next;
    }
    return {Obstacle::Kind::ExitDependsOnStore};
  }

  Obstacle add_step(std::span<const int> nodes) {
    const Node& first = nodes_[nodes[0]];
    if (first.value == ValueId::none && nodes.size() == 1) {
      recipes_.schedule.push_back({Step::Kind::Flow, {}, first.first, first.last});
      return {};
    }
    if (nodes.size() == 1) {
      const auto carried = std::ranges::find(recipes_.carried, first.value, &Carried::phi);
      if (carried != recipes_.carried.end() && carried->kind == Kind::Serial) carried->kind = Kind::Recurrence;
      recipes_.schedule.push_back({Step::Kind::Single, {first.value}});
      return {};
    }

    ir::Values cycle;
    for (int node : nodes) {
      const ValueId value = nodes_[node].value;
      if (value == ValueId::none || !recipes_.varies(value) || is_across_lanes(function_[value].op))
        return cause_of(nodes, false);
      cycle.push_back(value);
    }
    bool needs_fast = false;
    if (match_scan(recipes_, cycle, needs_fast)) {
      recipes_.schedule.push_back({Step::Kind::Cycle, cycle});
      return {};
    }
    if (!recipes_.serial_cause) recipes_.serial_cause = cause_of(nodes, needs_fast);
    // Neighbouring regions share their loop, which lets their chains overlap.
    if (recipes_.schedule.empty() || recipes_.schedule.back().kind != Step::Kind::Serial || recipes_.has_leaves ||
        !follows_in_order(cycle)) {
      recipes_.schedule.push_back({Step::Kind::Serial});
    }
    recipes_.schedule.back().values.append(cycle);
    return {};
  }

  static bool is_across_lanes(Op op) { return op == Op::Leave || op == Op::Active || op == Op::AddPartial; }

  /// Whether a cycle can join the last region, given that a region runs its instructions in the order of the source.
  bool follows_in_order(const ir::Values& cycle) const {
    const auto is_pure = [&](ValueId value) {
      return function_[value].op == Op::Phi || ir::has(function_[value].op, ir::kPure);
    };
    return std::ranges::all_of(cycle, is_pure) && std::ranges::all_of(recipes_.schedule.back().values, is_pure);
  }

  Recipes& recipes_;
  const ir::Function& function_;
  const SourceLoop& source_;
  std::vector<Node> nodes_;
  ir::SmallVector<ValueId, 64> values_;  // In the order of the body.
  ir::Table<ValueId, int> node_of_;
  std::vector<Constraint> constraints_;
};

}  // namespace

Obstacle schedule(Recipes& recipes, const SourceLoop& source) { return Scheduler(recipes, source).run(); }

}  // namespace lanewise::vplan
