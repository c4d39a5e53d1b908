#include "vplan/transforms/order_recipes.h"

#include "vplan/transforms/precedence_graph.h"

namespace lanewise::vplan {
namespace {

using Constraint = Candidate::Constraint;
using Components = PrecedenceGraph::Components;

/// A dependence this far apart is worth narrower vectors; a nearer one runs lane by lane.
constexpr std::int64_t kUsefulDistance = 4;

class Orderer {
 public:
  explicit Orderer(Candidate& candidate)
      : candidate_(candidate),
        plan_(candidate.plan),
        recipes_(plan_.recipes_in(RegionId::loop)),
        node_of_(plan_.recipes.size(), -1) {}

  Obstacle run() {
    make_nodes();
    if (has_call_beside_check()) return {Obstacle::Kind::CallBesideCheck};
    PrecedenceGraph graph(static_cast<int>(nodes_.size()));
    order_operands(graph);
    order_effects(graph);
    Components components = sort(graph);
    if (shorten_steps(components)) components = sort(graph);

    for (std::size_t k = 0; k + 1 < components.starts.size(); ++k) {
      const int size = components.starts[k + 1] - components.starts[k];
      if (size == 1) continue;
      if (const Obstacle obstacle = add_cycle(std::span(components.nodes).subspan(components.starts[k], size)))
        return obstacle;
    }
    rearrange(components.nodes);
    return {};
  }

 private:
  int node_of_access(int access) const { return node_of_[plan_.accesses[access].recipe]; }

  void make_nodes() {
    for (RecipeId id : recipes_) {
      const RegionId region = plan_.outermost_region_of(id);
      const bool is_in_last_node = region == RegionId::none ? plan_[id].kind == RecipeKind::Merge
                                                            : !nodes_.empty() && nodes_.back().region == region;
      if (!is_in_last_node)
        nodes_.push_back(region == RegionId::none ? Plan::Node{.recipe = id} : Plan::Node{.region = region});
      node_of_[id] = static_cast<int>(nodes_.size()) - 1;
    }
  }

  /// No order of the nodes can put a call after a check of its own region.
  bool has_call_beside_check() const {
    ir::SmallVector<bool, 64> has_check(nodes_.size(), false);
    for (RecipeId id : recipes_) has_check[node_of_[id]] |= plan_[id].kind == RecipeKind::Require;
    return std::ranges::any_of(
        recipes_, [&](RecipeId id) { return plan_[id].kind == RecipeKind::Call && has_check[node_of_[id]]; });
  }

  void order_operands(PrecedenceGraph& graph) const {
    for (RecipeId id : recipes_) {
      // A reduction's lanes need nothing of each other.
      if (plan_[id].kind == RecipeKind::Reduction) continue;
      for (RecipeId operand : plan_[id].operands) graph.order(node_of_[operand], node_of_[id]);
      if (plan_[id].is_masked()) graph.order(node_of_[plan_[id].mask], node_of_[id]);
    }
  }

  /// Nothing that needs a check or an exit before it moves above one, and nothing lasting comes before the last exit.
  void order_effects(PrecedenceGraph& graph) const {
    int last_exit = -1;
    int last_check = -1;
    for (RecipeId id : recipes_) {
      if (plan_[id].kind == RecipeKind::Leave) last_exit = node_of_[id];
      if (plan_[id].kind == RecipeKind::Require) last_check = node_of_[id];
    }
    int barrier = -1;
    for (RecipeId id : recipes_) {
      const Recipe& recipe = plan_[id];
      const int node = node_of_[id];
      const bool is_harmless = has(recipe.kind, kPure) || recipe.kind == RecipeKind::Phi || recipe.is_speculable;
      if (!is_harmless) graph.order(barrier, node);
      const bool updates_state = recipe.kind == RecipeKind::Accumulate || recipe.kind == RecipeKind::Selection;
      if (has(recipe.kind, kWrites) || updates_state) graph.order(last_exit, node);
      // An extern function must not see the arguments of a lane that comes after one that fails.
      if (recipe.kind == RecipeKind::Call) graph.order(last_check, node);
      if (recipe.kind == RecipeKind::Leave || recipe.kind == RecipeKind::Require) barrier = node;
    }
  }

  Components sort(PrecedenceGraph graph) const {
    for (const Constraint& constraint : candidate_.constraints) {
      if (constraint.distance >= plan_.max_lanes) continue;
      graph.order(node_of_access(constraint.before), node_of_access(constraint.after));
    }
    // A phi is placed only when something reads it, which keeps what computes its next value from rising.
    ir::SmallVector<int, 64> roots;
    for (const bool phis : {false, true}) {
      for (int node = 0; node < std::ssize(nodes_); ++node) {
        const RecipeId id = nodes_[node].recipe;
        if ((id != RecipeId::none && plan_[id].kind == RecipeKind::Phi) == phis) roots.push_back(node);
      }
    }
    return graph.components(roots);
  }

  /// Breaks cycles through memory by taking no more lanes at once than their distance.
  bool shorten_steps(const Components& components) {
    const int before = plan_.max_lanes;
    for (const Constraint& constraint : candidate_.constraints) {
      const int from = node_of_access(constraint.before);
      const int to = node_of_access(constraint.after);
      const bool is_on_cycle = from != to && components.of_node[from] == components.of_node[to];
      if (is_on_cycle && constraint.distance >= kUsefulDistance) plan_.limit_lanes(constraint.distance);
    }
    return plan_.max_lanes != before;
  }

  Obstacle cause_of(std::span<const int> cycle) const {
    const auto is_inside = [&](int node) { return std::ranges::binary_search(cycle, node); };
    for (const auto [before, after, distance] : candidate_.constraints) {
      const int from = node_of_access(before);
      const int to = node_of_access(after);
      if (from <= to || !is_inside(from) || !is_inside(to)) continue;
      return {Obstacle::Kind::Dependence, plan_.accesses[before].source, plan_.accesses[after].source};
    }
    const RecipeId first = nodes_[cycle[0]].recipe;
    if (first == RecipeId::none || plan_[first].kind != RecipeKind::Phi) return {Obstacle::Kind::ExitDependsOnStore};
    return {Obstacle::Kind::Recurrence, candidate_.source.phis()[plan_[first].phi]};
  }

  /// Whether a node has a scalar form, for one lane.
  bool can_replicate(const Plan::Node& node) const {
    if (node.recipe == RecipeId::none || !plan_[node.recipe].varies()) return false;
    const RecipeKind kind = plan_[node.recipe].kind;
    return kind == RecipeKind::Widen || kind == RecipeKind::Phi || kind == RecipeKind::Read ||
           kind == RecipeKind::Write || kind == RecipeKind::Call || kind == RecipeKind::Require;
  }

  Obstacle add_cycle(std::span<const int> nodes) {
    Candidate::Cycle cycle{.cause = cause_of(nodes)};
    for (int node : nodes) {
      if (!can_replicate(nodes_[node])) return cycle.cause;
      cycle.recipes.push_back(nodes_[node].recipe);
    }
    candidate_.dependence_cycles.push_back(std::move(cycle));
    return {};
  }

  /// From the first node that is out of place, each in turn sinks to the end.
  void rearrange(std::span<const int> order) {
    int settled = 0;
    while (settled < std::ssize(order) && order[settled] == settled) ++settled;
    int last = static_cast<int>(nodes_.size()) - 1;
    for (int node : order.subspan(settled)) {
      if (node != last) plan_.sink_after(nodes_[node], nodes_[last]);
      last = node;
    }
  }

  Candidate& candidate_;
  Plan& plan_;
  ir::SmallVector<RecipeId, 64> recipes_;
  ir::SmallVector<Plan::Node, 64> nodes_;  // The vector loop's own recipes and regions, in their first order.
  ir::Table<RecipeId, int> node_of_;       // -1 for invariants.
};

}  // namespace

Obstacle order_recipes(Candidate& candidate) { return Orderer(candidate).run(); }

}  // namespace lanewise::vplan
