#include "vplan/build/predicate.h"

#include "ir/edge_numbers.h"
#include "vplan/bitmaps/word_subscript.h"
#include "vplan/build/guards.h"
#include "vplan/build/inner_loop.h"
#include "vplan/build/merge.h"
#include "vplan/build/positions.h"
#include "vplan/build/translator.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::kNoValue;
using ir::Op;
using ir::ValueId;
using ir::Values;
using SourceBlock = ir::BlockId;

/// Every guard passes on all the edges that leave it, so deep nests of them would take quadratic time.
constexpr int kDeepestGuard = 8;

/// A value that lanes took out of an inner loop at different times. Those that took the exit to `block` left together,
/// so they agree on it, and there it is uniform.
struct UniformExitValue {
  ValueId source;
  SourceBlock block;
  ValueId by_lane;
  ValueId agreed = kNoValue;
};

/// `inner`, wherever it is passed, is the innermost loop being written, or null directly in the vectorized loop.
class Predicator {
 public:
  Predicator(const SourceLoop& source, bool with_guards, Body& body)
      : source_(source),
        analyses_(source.analyses),
        function_(source.function),
        loops_(source.analyses.loops),
        with_guards_(with_guards),
        body_(body),
        builder_(body.function),
        translator_(source, body, builder_),
        masks_(source, builder_),
        true_(builder_.boolean(true)),
        false_(builder_.boolean(false)) {}

  Obstacle run() {
    const analysis::Loop& loop = source_.loop();
    count_unpredictable_exits();
    const Values phis = source_.phis();
    Values initial;
    for (ValueId phi : phis) initial.push_back(translator_.mapped(function_[phi].args[0]));
    builder_.begin_loop();
    for (ValueId phi : phis) {
      builder_.set_line(function_[phi].line);
      body_.phis.push_back(builder_.loop_phi(initial[body_.phis.size()], function_[phi].imm));
      body_.ranges.push_back({body_.phis.back(), analyses_.ranges[phi]});
      translator_.bind(phi, body_.phis.back());
    }
    for (ValueId phi : body_.phis) builder_.op(Op::Result, ir::kVoid, {phi});

    masks_[loop.header] = {true_, true_};
    write_blocks(loop.blocks, nullptr);
    if (obstacle_) return obstacle_;
    close_loop(loop.header, body_.phis);
    ir::remove_dead_code(body_.function);
    return {};
  }

 private:
  ValueId both(ValueId a, ValueId b) { return builder_.binary(Op::And, a, b); }
  ValueId either(ValueId a, ValueId b) { return builder_.binary(Op::Or, a, b); }
  ValueId negation(ValueId a) { return builder_.unary(Op::Not, a); }
  void stop(Obstacle obstacle) { obstacle_ = obstacle_ ? obstacle_ : obstacle; }
  /// The builder has shown a guard or an inner loop to be dead or endless.
  void stop_if_unreachable() {
    if (!builder_.reachable()) stop({Obstacle::Kind::Degenerate});
  }
  LoopId level_of(const InnerLoop* inner) const { return inner == nullptr ? source_.id : inner->id; }

  // Blocks.

  void write_blocks(std::span<const SourceBlock> blocks, InnerLoop* inner) {
    const LoopId level = level_of(inner);
    for (std::size_t k = 0; k < blocks.size() && !obstacle_; ++k) {
      const SourceBlock block = blocks[k];
      const LoopId loop = loops_.innermost(block);
      if (loop != level) {
        if (loops_[loop].header == block && loops_[loop].parent == level) write_inner_loop(loop, inner);
        continue;
      }
      if (block != loops_[level].header) enter(block, inner);
      const std::size_t guarded = blocks_to_guard(block);
      if (guarded == 0) {
        write_block(block, inner);
        continue;
      }
      write_guarded(blocks.subspan(k, guarded), inner);
      k += guarded - 1;
    }
  }

  /// Works out a block's mask, and writes its phis.
  void enter(SourceBlock block, InnerLoop* inner) {
    const std::span<Edge* const> edges = masks_.take_edges_to(block);
    masks_.enter(block, inner != nullptr && inner->is_divergent);
    const Values phis = phis_of(function_, block);
    if (phis.empty()) return;
    Values conditions;
    for (const Edge* edge : edges) conditions.push_back(masks_.taking(*edge, masks_.parent_of(block)));
    for (std::size_t k = 0; k < phis.size(); ++k) {
      Values inputs;
      for (const Edge* edge : edges) inputs.push_back(edge->inputs[k]);
      builder_.set_line(function_[phis[k]].line);
      define(phis[k], merge(builder_, conditions, inputs), block, inner);
    }
  }

  void define(ValueId value, ValueId copy, SourceBlock block, InnerLoop* inner) {
    translator_.bind(value, copy);
    for (std::size_t k = 0; inner != nullptr && k < inner->escaping.size(); ++k) {
      if (inner->escaping[k] != value) continue;
      inner->latest[k] = inner->is_divergent ? builder_.select(masks_[block].mask, copy, inner->latest[k]) : copy;
    }
  }

  void write_block(SourceBlock id, InnerLoop* inner) {
    bind_uniform_exit_values(id);
    for (ValueId value : function_.insts_of(id)) {
      if (function_[value].op == Op::Phi) continue;
      stop(translator_.translate(value, masks_[id].mask, inner != nullptr));
      if (obstacle_) return;
      if (inner != nullptr && !function_[value].type.is_void()) define(value, translator_.mapped(value), id, inner);
    }
    builder_.set_fast(false);
    const ir::Block& block = function_[id];
    if (block.terminator == ir::Terminator::Jump) {
      add_edge({id, block.targets[0], id, true_}, inner);
    } else if (const int side = leaving_side(id); side >= 0) {
      write_exit(id, side, inner != nullptr);
      add_edge({id, block.targets[1 - side], id, true_}, inner);
    } else {
      write_branch(id, inner);
    }
  }

  void write_branch(SourceBlock id, InnerLoop* inner) {
    const ir::Block& block = function_[id];
    const ValueId condition = translator_.mapped(block.condition);
    const std::array sides{condition, negation(condition)};
    const auto stays = [&](int side) { return loops_.contains(level_of(inner), block.targets[side]); };
    for (int side = 0; side < 2; ++side) {
      // Where the lanes leave an inner loop together, those that stay need no condition.
      const bool all_stay = inner != nullptr && stays(side) && !stays(1 - side) && inner->leaves_together(id);
      add_edge({id, block.targets[side], id, all_stay ? true_ : sides[side]}, inner);
    }
    if (inner != nullptr && inner->liveness_test == id)
      end_if_none(both(masks_[id].mask, sides[stays(0) ? 0 : 1]), *inner);
  }

  void add_edge(Edge edge, InnerLoop* inner) {
    if (inner != nullptr && !loops_.contains(inner->id, edge.target)) {
      leave_inner_loop(*inner, edge);
      return;
    }
    const Values phis = phis_of(function_, edge.target);
    const std::size_t side = phis.empty() ? 0 : edge_numbers_.of(edge.source, edge.target);
    for (ValueId phi : phis) edge.inputs.push_back(translator_.mapped(function_.args(phi)[side]));
    masks_.add(std::move(edge));
  }

  void close_loop(SourceBlock header, const Values& phis) {
    const Edge& back = *masks_.take_edges_to(header)[0];
    for (std::size_t k = 0; k < phis.size(); ++k) builder_.set_next(phis[k], back.inputs[k]);
    builder_.end_loop();
  }

  // Exits from the vectorized loop, and checks.

  /// The side of a block's branch that leaves the loop being vectorized, or -1.
  int leaving_side(SourceBlock id) const {
    const auto targets = function_[id].successors();
    for (std::size_t side = 0; side < targets.size(); ++side) {
      if (!loops_.contains(source_.id, targets[side])) return static_cast<int>(side);
    }
    return -1;
  }

  bool is_checked_in_advance(SourceBlock id, int side) const {
    return analyses_.always_runs(id, source_.id) &&
           is_predictable(analyses_, source_.shapes, source_.id, function_[id].condition, side == 1);
  }

  void count_unpredictable_exits() {
    for (SourceBlock id : source_.loop().blocks) {
      const int side = leaving_side(id);
      if (side < 0 || fails_at_once(function_, function_[id].targets[side])) continue;
      if (!is_checked_in_advance(id, side)) ++exits_ahead_;
    }
  }

  void write_exit(SourceBlock id, int side, bool is_nested) {
    const ir::Block& block = function_[id];
    const bool is_check = fails_at_once(function_, block.targets[side]);
    if (is_checked_in_advance(id, side)) {
      body_.checks.add(check::Holds{block.condition, side == 1, !is_check});
      return;
    }
    if (is_check && side == 1 && check_bitmap_in_advance(source_, block.condition, body_.checks)) return;
    ValueId leaves = translator_.mapped(block.condition);
    if (side == 1) leaves = negation(leaves);
    // A lane may fail only once it is certain that no earlier lane has left.
    if (is_check && exits_ahead_ == 0) {
      stop(translator_.require(negation(leaves), masks_[id].mask, block.targets[side]));
      return;
    }
    if (is_nested) stop({Obstacle::Kind::ExitFromInnerLoop, block.condition});
    if (!is_check) --exits_ahead_;
    builder_.op(Op::Leave, ir::kVoid, {both(masks_[id].mask, leaves)});
  }

  // Guards.

  std::size_t blocks_to_guard(SourceBlock first) {
    const BlockMasks::Lanes& lanes = masks_[first];
    if (!with_guards_ || lanes.local == true_ || guard_depth_ == kDeepestGuard) return 0;
    if (analyses_.always_runs(first, loops_.innermost(first))) return 0;
    if (!guards_) guards_.emplace(source_);
    const bool is_rare = function_[first].cold && !function_[masks_.parent_of(first)].cold;
    return guards_->blocks_to_guard(first, {lanes.is_local_uniform, is_rare, exits_ahead_ > 0});
  }

  /// Writes some blocks behind a branch that skips them if no lane enters the first. Edges that leave them are then
  /// made to leave from the guard as a whole, with values that are defined whether or not it ran.
  void write_guarded(std::span<const SourceBlock> blocks, InnerLoop* inner) {
    const SourceBlock first = blocks[0];
    const BlockMasks::Lanes outside = masks_[first];
    const ir::BlockId entry = builder_.new_block(function_[first].cold);
    const ir::BlockId join = builder_.new_block();
    builder_.branch(outside.is_local_uniform ? outside.local : translator_.any_lane(outside.mask), entry, join);
    const bool may_be_skipped = !body_.function[join].predecessors.empty();
    builder_.start(entry);
    stop_if_unreachable();
    if (obstacle_) return;
    body_.has_guards = true;

    // Behind a uniform branch, its condition goes without saying.
    if (outside.is_local_uniform) masks_[first].mask = masks_[masks_.parent_of(first)].mask;
    const std::size_t older_edges = masks_.edge_count();
    ++guard_depth_;
    write_block(first, inner);
    write_blocks(blocks.subspan(1), inner);
    --guard_depth_;
    if (obstacle_) return;

    const ir::SmallVector<Edge*> leaving = masks_.waiting_edges_since(older_edges);
    for (Edge* edge : leaving) {
      edge->condition = masks_.taking(*edge, first);
      edge->from = first;
    }
    Edge* bypass = may_be_skipped && leaving.size() == 1 ? rare_bypass(first, *leaving[0]) : nullptr;
    if (bypass != nullptr) merge_inside_guard(*leaving[0], *bypass, outside.local);
    builder_.jump(join);
    builder_.start(join);
    masks_[first] = outside;
    if (bypass != nullptr) pass_merged_values_on(*leaving[0], *bypass);
    for (Edge* edge : may_be_skipped ? leaving : ir::SmallVector<Edge*>{}) {
      edge->condition = past_guard(edge->condition);
      for (ValueId& input : edge->inputs) input = past_guard(input);
    }
  }

  /// The edge that goes round a rare `if` without `else`, whose values can then be merged inside the guard. Merging
  /// after it would cost the usual path a blend, and put stale bits, perhaps slow subnormals, into idle lanes.
  Edge* rare_bypass(SourceBlock first, const Edge& leaving) {
    const ir::Block& block = function_[first];
    if (!block.cold || block.predecessors.size() != 1 || function_[leaving.target].predecessors.size() != 2)
      return nullptr;
    Edge* other = masks_.edges_to(leaving.target)[0];
    const bool is_bypass = other != &leaving && other->source == block.predecessors[0] && other->from == other->source;
    return is_bypass ? other : nullptr;
  }

  void merge_inside_guard(Edge& leaving, const Edge& bypass, ValueId entering) {
    for (std::size_t k = 0; k < bypass.inputs.size(); ++k) {
      leaving.inputs[k] = builder_.select(both(entering, leaving.condition), leaving.inputs[k], bypass.inputs[k]);
    }
  }

  /// Both edges now bring the same values, so the block where they meet has nothing left to blend.
  void pass_merged_values_on(Edge& leaving, Edge& bypass) {
    for (std::size_t k = 0; k < bypass.inputs.size(); ++k) {
      bypass.inputs[k] = leaving.inputs[k] = past_guard(leaving.inputs[k], bypass.inputs[k]);
    }
  }

  /// Unless there is a `skipped` value, no lane wants one where a guard skipped its code: it is poison, and costs no
  /// move.
  ValueId past_guard(ValueId value, ValueId skipped = kNoValue) {
    const ir::Type type = builder_.type_of(value);
    if (skipped == kNoValue && builder_.dominates(builder_[value].block, builder_.current())) return value;
    if (skipped == kNoValue) skipped = type.is_bool() ? false_ : builder_.poison(type);
    return builder_.phi(type, std::array{skipped, value});
  }

  // Inner loops.

  bool is_sure_to_end(LoopId id) const {
    const auto& trips = analyses_.trip_counts[id];
    return trips && analyses_.evolution.is_invariant(trips->distance, source_.id);
  }

  void write_inner_loop(LoopId id, InnerLoop* outer) {
    const SourceBlock preheader = loops_[id].preheader;
    InnerLoop inner(source_, id, builder_);
    if (inner.exits.empty() || (exits_ahead_ > 0 && !is_sure_to_end(id))) {
      stop({Obstacle::Kind::EndlessInnerLoop});
      return;
    }
    // With no lane in it, a loop's uniform bounds may be anything, so it needs a guard.
    const BlockMasks::Lanes lanes = masks_[preheader];
    std::optional<ir::Join> skipped;
    if (lanes.mask != true_) {
      const ValueId is_needed = lanes.is_uniform ? lanes.mask : translator_.any_lane(lanes.mask);
      skipped.emplace(builder_).arrive_if(negation(is_needed), inner.outcome(), function_[preheader].cold);
      stop_if_unreachable();
    }
    if (!obstacle_) write_iterations(inner, lanes);
    if (obstacle_) return;

    Values outcome = inner.done.start();
    stop_if_unreachable();
    if (obstacle_) return;
    if (skipped) {
      skipped->arrive(outcome);
      outcome = skipped->start();
    }
    finish_inner_loop(inner, outcome, outer);
  }

  void write_iterations(InnerLoop& inner, const BlockMasks::Lanes& entering) {
    const analysis::Loop& loop = loops_[inner.id];
    const Values initial = masks_.take_edges_to(loop.header)[0]->inputs;
    ValueId mask = inner.is_divergent ? translator_.active(entering.mask) : entering.mask;
    builder_.begin_loop(function_[loop.header].source_loop);
    body_.inner_loops.push_back(inner.id);
    const Values source_phis = phis_of(function_, loop.header);
    Values phis;
    for (ValueId phi : source_phis) phis.push_back(builder_.loop_phi(initial[phis.size()], function_[phi].imm));

    if (inner.is_divergent) mask = builder_.loop_phi(mask, kLiveLanes);
    const ir::SmallVector<ValueId*> remembered = remembered_by_lane(inner);
    Values remembered_phis;
    for (ValueId* value : remembered) remembered_phis.push_back(*value = builder_.loop_phi(*value));
    note_small_positions(inner, source_phis, phis);

    masks_[loop.header] = {.local = true_, .mask = mask, .is_uniform = entering.is_uniform && !inner.is_divergent};
    for (std::size_t k = 0; k < phis.size(); ++k) define(source_phis[k], phis[k], loop.header, &inner);
    write_blocks(loop.blocks, &inner);
    if (obstacle_) return;

    if (inner.is_divergent) {
      const Edge& back = *masks_.edges_to(loop.header).back();
      const ValueId staying = both(masks_[back.from].mask, back.condition);
      if (inner.liveness_test == SourceBlock::none) end_if_none(staying, inner);
      builder_.set_next(mask, staying);
    }
    for (std::size_t k = 0; k < remembered.size(); ++k) builder_.set_next(remembered_phis[k], *remembered[k]);
    close_loop(loop.header, phis);
  }

  /// What lanes that have left a divergent loop must keep while the others go round.
  static ir::SmallVector<ValueId*> remembered_by_lane(InnerLoop& inner) {
    ir::SmallVector<ValueId*> values;
    if (!inner.is_divergent) return values;
    for (ValueId& latest : inner.latest) values.push_back(&latest);
    for (Edge& exit : inner.exits) {
      const bool is_implied = &exit == &inner.exits[inner.implied_exit];
      if (!is_implied && !inner.leaves_together(exit.source)) values.push_back(&exit.condition);
    }
    return values;
  }

  void note_small_positions(const InnerLoop& inner, const Values& source_phis, const Values& phis) {
    for (const auto& [phi, range] : find_small_positions(source_, inner.id, body_.checks)) {
      body_.ranges.push_back({phis[std::ranges::find(source_phis, phi) - source_phis.begin()], range});
      const auto* escaping = std::ranges::find(inner.escaping, phi);
      if (!inner.is_divergent || escaping == inner.escaping.end()) continue;
      body_.ranges.push_back({inner.latest[escaping - inner.escaping.begin()], range});
    }
  }

  void end_if_none(ValueId lanes, InnerLoop& inner) {
    inner.done.arrive_if(negation(translator_.any_lane(lanes)), inner.outcome());
    stop_if_unreachable();
  }

  /// Lanes that leave alone are noted, and the loop goes on. Lanes that leave together end it, by a real branch.
  void leave_inner_loop(InnerLoop& inner, const Edge& edge) {
    const auto is_same = [&](const Edge& exit) { return exit.source == edge.source && exit.target == edge.target; };
    const std::size_t index = std::ranges::find_if(inner.exits, is_same) - inner.exits.begin();
    ValueId& taken = inner.exits[index].condition;
    if (!inner.leaves_together(edge.source)) {
      if (index != inner.implied_exit) taken = either(taken, both(masks_[edge.from].mask, edge.condition));
      return;
    }
    SourceBlock spine = edge.from;
    while (!analyses_.always_runs(spine, inner.id)) spine = masks_.parent_of(spine);
    const ValueId leaves = masks_.taking(edge, spine);
    taken = inner.is_divergent ? masks_[spine].mask : true_;
    inner.done.arrive_if(leaves, inner.outcome());
    taken = false_;
    stop_if_unreachable();
  }

  /// From outside, the loop is one block, its preheader, with an edge for each exit.
  void finish_inner_loop(const InnerLoop& inner, const Values& outcome, InnerLoop* outer) {
    const SourceBlock preheader = loops_[inner.id].preheader;
    for (std::size_t k = 0; k < inner.escaping.size(); ++k) define(inner.escaping[k], outcome[k], preheader, outer);
    if (inner.is_divergent && outer == nullptr) note_uniform_exit_values(inner, outcome);

    const auto taken = std::span(outcome).subspan(inner.escaping.size());
    ValueId others = false_;
    for (std::size_t k = 0; k < taken.size(); ++k) {
      if (k != inner.implied_exit) others = either(others, taken[k]);
    }
    for (std::size_t k = 0; k < taken.size(); ++k) {
      const ValueId condition = k == inner.implied_exit ? negation(others) : taken[k];
      add_edge({inner.exits[k].source, inner.exits[k].target, preheader, condition}, outer);
    }
  }

  void note_uniform_exit_values(const InnerLoop& inner, const Values& outcome) {
    for (const Edge& exit : inner.exits) {
      if (!inner.leaves_together(exit.source) || function_[exit.target].predecessors.size() != 1) continue;
      for (std::size_t k = 0; k < inner.escaping.size(); ++k) {
        const ValueId value = inner.escaping[k];
        const bool is_set = analyses_.dominators.dominates(function_[value].block, exit.source);
        if (!is_set || !source_.shapes.at(value, exit.source).is_uniform()) continue;
        exit_values_.push_back({value, exit.target, outcome[k]});
      }
    }
  }

  void bind_uniform_exit_values(SourceBlock block) {
    for (const UniformExitValue& exit_value : exit_values_) translator_.bind(exit_value.source, exit_value.by_lane);
    for (UniformExitValue& exit_value : exit_values_) {
      if (exit_value.block == block) exit_value.agreed = translator_.agreed(exit_value.by_lane, masks_[block].mask);
      if (analyses_.dominators.dominates(exit_value.block, block))
        translator_.bind(exit_value.source, exit_value.agreed);
    }
  }

  const SourceLoop& source_;
  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const analysis::Loops& loops_;
  bool with_guards_;
  Body& body_;
  ir::Builder builder_;
  Translator translator_;
  BlockMasks masks_;
  ValueId true_;
  ValueId false_;
  ir::EdgeNumbers edge_numbers_{function_};
  std::optional<Guards> guards_;
  std::vector<UniformExitValue> exit_values_;
  int exits_ahead_ = 0;  // That are not written yet, and that no run-time check foresees.
  int guard_depth_ = 0;
  Obstacle obstacle_;
};

}  // namespace

Obstacle predicate(Candidate& candidate) {
  candidate.body.function.info = candidate.source.function.info;
  const Obstacle obstacle = Predicator(candidate.source, candidate.with_guards, candidate.body).run();
  if (!obstacle) candidate.analyse_body();
  return obstacle;
}

}  // namespace lanewise::vplan
