#include "vplan/body/merge.h"
#include "vplan/body/positions.h"
#include "vplan/body/translator.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::Terminator;
using ir::ValueId;
using ir::Values;

constexpr ValueId kNone = ValueId::none;
/// In instructions, with a division counting as several. Past the first a branch that lanes disagree on is skipped
/// when none takes it; the second is for one that they agree on.
constexpr int kWorthAGuard = 30;
constexpr int kWorthABranch = 4;
/// The masks of a chain of alternatives grow with the square of its length. Past this many terms, scalar code wins.
constexpr int kMostMaskTerms = 8192;

/// An edge of the source that waits for its target.
struct Edge {
  BlockId source;
  BlockId target;
  BlockId from;       // `source`, or the block of the current level that stands for the region around it.
  ValueId condition;  // Which of the lanes that ran `from` take it.
  Values inputs;      // For the target's phis.
};

/// An inner loop being written.
struct InnerLoop {
  LoopId id;
  bool is_divergent;
  ir::Join* done;
  Values escaping;           // Source values that are used after it.
  Values latest;             // For each, its last value in each lane.
  std::vector<Edge> exits;   // `condition` holds the lanes that left that way, where that must be remembered.
  std::size_t implied_exit;  // Taken by the lanes that take no other.
  BlockId liveness_test;     // The block that ends the loop if no lane is left.
};

/// A value that lanes took out of an inner loop at different times. Those that took the exit to `block` left together.
struct Agreement {
  ValueId source;
  BlockId block;
  ValueId by_lane;
  ValueId agreed = kNone;
};

class Predicator {
 public:
  Predicator(const SourceLoop& source, bool with_guards, Body& body)
      : source_(source),
        analyses_(source.analyses),
        function_(source.analyses.function),
        loops_(source.analyses.loops),
        with_guards_(with_guards),
        body_(body),
        builder_(body.function),
        translator_(source, body, builder_),
        true_(builder_.boolean(true)),
        false_(builder_.boolean(false)),
        lanes_(function_.blocks.size()) {}

  Obstacle run() {
    const analysis::Loop& loop = loops_[source_.loop];
    count_unpredictable_exits();
    const Values phis = phis_of(function_, loop.header);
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

    lanes_[loop.header] = {true_, true_};
    write_blocks(loop.blocks, source_.loop, nullptr);
    if (obstacle_) return obstacle_;
    close_loop(loop.header, body_.phis);
    if (!obstacle_) ir::remove_dead_code(body_.function);
    return obstacle_;
  }

 private:
  /// The lanes that run a block: among those that ran its dominator, and among all.
  struct Lanes {
    ValueId local = kNone;
    ValueId mask = kNone;
  };

  ValueId both(ValueId a, ValueId b) { return builder_.binary(Op::And, a, b); }
  ValueId either(ValueId a, ValueId b) { return builder_.binary(Op::Or, a, b); }
  void stop(Obstacle obstacle) { obstacle_ = obstacle_ ? obstacle_ : obstacle; }
  bool fails_at_once(BlockId block) const {
    return function_[block].terminator == Terminator::Fail && function_[block].predecessors.size() == 1;
  }

  /// The side of a block's branch that leaves the loop being vectorized, or -1.
  int leaving_side(BlockId id) const {
    const auto targets = function_[id].successors();
    for (std::size_t side = 0; side < targets.size(); ++side) {
      if (!loops_.contains(source_.loop, targets[side])) return static_cast<int>(side);
    }
    return -1;
  }

  bool becomes_limit(BlockId id, int side) const {
    return analyses_.always_runs(id, source_.loop) &&
           is_predictable(function_, source_.shapes, function_[id].condition, side == 1, analyses_, source_.loop);
  }

  void count_unpredictable_exits() {
    for (BlockId id : loops_[source_.loop].blocks) {
      const int side = leaving_side(id);
      if (side >= 0 && !fails_at_once(function_[id].targets[side]) && !becomes_limit(id, side)) ++exits_ahead_;
    }
  }

  /// The dominator of a block among those of its own loop.
  BlockId parent_of(BlockId block) const {
    const BlockId parent = analyses_.dominators.parent(block);
    const LoopId child = analyses_.child_holding(parent, loops_.innermost(block));
    return child == LoopId::none ? parent : loops_[child].preheader;
  }

  /// Which of the lanes that ran `above`, a dominator of its origin, take an edge.
  ValueId taking(const Edge& edge, BlockId above) {
    ValueId condition = edge.condition;
    for (BlockId block = edge.from; block != above; block = parent_of(block)) {
      if (lanes_[block].local != true_ && ++mask_terms_ > kMostMaskTerms) {
        stop({Obstacle::Kind::TooLarge});
        break;
      }
      condition = both(lanes_[block].local, condition);
    }
    return condition;
  }

  std::vector<Edge> take_edges_to(BlockId target) {
    const auto leads_elsewhere = [&](const Edge& edge) { return edge.target != target; };
    const auto first = std::stable_partition(edges_.begin(), edges_.end(), leads_elsewhere);
    std::vector<Edge> taken(std::make_move_iterator(first), std::make_move_iterator(edges_.end()));
    edges_.erase(first, edges_.end());
    return taken;
  }

  void add_edge(BlockId source, BlockId target, BlockId from, ValueId condition, InnerLoop* inner) {
    if (inner != nullptr && !loops_.contains(inner->id, target)) {
      leave_inner_loop(*inner, {source, target, from, condition});
      return;
    }
    Edge edge{source, target, from, condition};
    const auto& predecessors = function_[target].predecessors;
    const auto side = std::ranges::find(predecessors, source) - predecessors.begin();
    for (ValueId phi : phis_of(function_, target)) edge.inputs.push_back(translator_.mapped(function_.args(phi)[side]));
    edges_.push_back(std::move(edge));
  }

  /// Whether the lanes that run `block` are exactly those that ran its dominator. Lanes that fail or leave the loop
  /// being vectorized do not count, which is why a check costs no mask.
  bool runs_with_parent(BlockId block, BlockId parent, LoopId level, const InnerLoop* inner) const {
    if (inner != nullptr) return !inner->is_divergent && analyses_.always_runs(block, level);
    const auto& post_dominators = source_.post_dominators;
    return analyses_.always_runs(block, level) || (post_dominators.post_dominates(block, parent) &&
                                                   !post_dominators.post_dominates(block, loops_[level].header));
  }

  void enter(BlockId block, LoopId level, InnerLoop* inner) {
    const std::vector<Edge> edges = take_edges_to(block);
    const BlockId parent = parent_of(block);
    Values conditions;
    ValueId local = false_;
    for (const Edge& edge : edges) {
      conditions.push_back(taking(edge, parent));
      local = either(local, conditions.back());
    }
    if (runs_with_parent(block, parent, level, inner)) local = true_;
    lanes_[block] = {local, both(lanes_[parent].mask, local)};

    std::size_t column = 0;
    for (ValueId phi : phis_of(function_, block)) {
      Values inputs;
      for (const Edge& edge : edges) inputs.push_back(edge.inputs[column]);
      ++column;
      builder_.set_line(function_[phi].line);
      ValueId value = merge(translator_, builder_, conditions, inputs);
      if (source_.shapes[phi].is_uniform()) value = translator_.agreed(value, lanes_[block].mask);
      define(phi, value, block, inner);
    }
  }

  void define(ValueId value, ValueId copy, BlockId block, InnerLoop* inner) {
    translator_.bind(value, copy);
    for (std::size_t k = 0; inner != nullptr && k < inner->escaping.size(); ++k) {
      if (inner->escaping[k] != value) continue;
      inner->latest[k] = inner->is_divergent ? builder_.select(lanes_[block].mask, copy, inner->latest[k]) : copy;
    }
  }

  void write_blocks(std::span<const BlockId> blocks, LoopId level, InnerLoop* inner) {
    for (std::size_t k = 0; k < blocks.size() && !obstacle_; ++k) {
      const BlockId block = blocks[k];
      const LoopId loop = loops_.innermost(block);
      if (loop != level) {
        if (loops_[loop].header == block && loops_[loop].parent == level) write_inner_loop(loop, inner);
        continue;
      }
      if (block != loops_[level].header) enter(block, level, inner);
      const std::size_t guarded = count_guarded(blocks.subspan(k), level);
      if (guarded == 0) {
        write_block(block, inner);
        continue;
      }
      write_guarded(blocks.subspan(k, guarded), level, inner);
      k += guarded - 1;
    }
  }

  void apply_agreements(BlockId block) {
    for (const Agreement& agreement : agreements_) translator_.bind(agreement.source, agreement.by_lane);
    for (Agreement& agreement : agreements_) {
      if (agreement.block == block) agreement.agreed = translator_.agreed(agreement.by_lane, lanes_[block].mask);
      if (analyses_.dominators.dominates(agreement.block, block)) translator_.bind(agreement.source, agreement.agreed);
    }
  }

  void note_agreements(const InnerLoop& inner, const Values& outcome) {
    for (const Edge& exit : inner.exits) {
      if (!leaves_together(inner, exit.source) || function_[exit.target].predecessors.size() != 1) continue;
      for (std::size_t k = 0; k < inner.escaping.size(); ++k) {
        const ValueId value = inner.escaping[k];
        const bool is_set = analyses_.dominators.dominates(function_[value].block, exit.source);
        if (!is_set || !source_.shapes.at(value, exit.source).is_uniform()) continue;
        agreements_.push_back({value, exit.target, outcome[k]});
      }
    }
  }

  void write_block(BlockId id, InnerLoop* inner) {
    const ir::Block& block = function_[id];
    const ValueId mask = lanes_[id].mask;
    apply_agreements(id);
    for (ValueId value : function_.insts_of(id)) {
      if (function_[value].op == Op::Phi) continue;
      stop(translator_.translate(value, mask, inner != nullptr));
      if (obstacle_) return;
      if (inner != nullptr && !function_[value].type.is_void()) define(value, translator_.mapped(value), id, inner);
    }
    builder_.set_fast(false);
    if (block.terminator == Terminator::Jump) {
      add_edge(id, block.targets[0], id, true_, inner);
    } else if (const int side = leaving_side(id); side >= 0) {
      write_exit(id, side, inner != nullptr);
      add_edge(id, block.targets[1 - side], id, true_, inner);
    } else {
      const ValueId condition = translator_.mapped(block.condition);
      if (!translator_.is_uniform(condition) && !function_[block.targets[0]].cold &&
          !function_[block.targets[1]].cold) {
        ++body_.divergent_branches;
      }
      const std::array sides{condition, builder_.unary(Op::Not, condition)};
      for (int k = 0; k < 2; ++k) {
        // Where the lanes leave together, those that stay need no condition.
        const bool all_stay = inner != nullptr && !loops_.contains(inner->id, block.targets[1 - k]) &&
                              loops_.contains(inner->id, block.targets[k]) && leaves_together(*inner, id);
        add_edge(id, block.targets[k], id, all_stay ? true_ : sides[k], inner);
      }
      if (inner != nullptr && inner->liveness_test == id) {
        test_liveness(*inner, both(mask, sides[loops_.contains(inner->id, block.targets[0]) ? 0 : 1]));
      }
    }
  }

  void write_exit(BlockId id, int side, bool is_nested) {
    const ir::Block& block = function_[id];
    const bool is_check = fails_at_once(block.targets[side]);
    if (becomes_limit(id, side)) {
      body_.limits.push_back({is_check ? Limit::Kind::Check : Limit::Kind::Exit, block.condition, kNone, side == 1});
      return;
    }
    ValueId leaves = translator_.mapped(block.condition);
    if (side == 1) leaves = builder_.unary(Op::Not, leaves);
    // A lane may fail only once it is certain that no earlier lane has left.
    if (is_check && exits_ahead_ == 0) {
      stop(translator_.require(builder_.unary(Op::Not, leaves), lanes_[id].mask, block.targets[side]));
      return;
    }
    if (is_nested) stop({Obstacle::Kind::ExitFromInnerLoop, block.condition});
    if (!is_check) --exits_ahead_;
    builder_.op(Op::Leave, ir::kVoid, {both(lanes_[id].mask, leaves)});
  }

  /// How many blocks, from the first, are worth skipping when no lane enters it.
  std::size_t count_guarded(std::span<const BlockId> blocks, LoopId level) {
    const BlockId first = blocks[0];
    if (!with_guards_ || lanes_[first].local == true_ || first == loops_[level].header) return 0;
    if (analyses_.always_runs(first, level)) return 0;
    const auto is_inside = [&](BlockId block) { return analyses_.dominators.dominates(first, block); };
    const std::size_t count = std::ranges::find_if_not(blocks, is_inside) - blocks.begin();
    int weight = 0;
    for (BlockId block : blocks.first(count)) {
      for (BlockId target : function_[block].successors()) {
        const bool is_later_inside = is_inside(target) && !std::ranges::count(blocks.first(count), target);
        if (fails_at_once(target) ? exits_ahead_ > 0 : !loops_.contains(level, target) || is_later_inside) return 0;
      }
      if (function_[block].cold && !function_[first].cold) continue;
      for (ValueId value : function_.insts_of(block)) weight += weight_of(function_[value].op);
    }
    const bool is_rare = function_[first].cold && !function_[parent_of(first)].cold;
    return weight >= (is_rare || translator_.is_uniform(lanes_[first].local) ? kWorthABranch : kWorthAGuard) ? count
                                                                                                             : 0;
  }

  static int weight_of(Op op) {
    const bool is_slow = op == Op::FDiv || op == Op::Sqrt || op == Op::SDiv || op == Op::UDiv || op == Op::Store;
    return is_slow ? kWorthABranch : 1;
  }

  void write_guarded(std::span<const BlockId> blocks, LoopId level, InnerLoop* inner) {
    const BlockId first = blocks[0];
    const Lanes outside = lanes_[first];
    const bool is_uniform = translator_.is_uniform(outside.local);
    const BlockId entry = builder_.new_block(function_[first].cold);
    const BlockId join = builder_.new_block();
    const ValueId is_needed = is_uniform ? outside.local : translator_.any_lane(outside.mask);
    builder_.branch(is_needed, entry, join);
    const bool may_be_skipped = !body_.function[join].predecessors.empty();
    if (!builder_.start(entry)) {
      stop({Obstacle::Kind::Unprofitable});
      return;
    }
    body_.has_guards = true;

    if (is_uniform) lanes_[first].mask = lanes_[parent_of(first)].mask;
    const std::size_t older_edges = edges_.size();
    write_block(first, inner);
    write_blocks(blocks.subspan(1), level, inner);
    if (obstacle_) return;
    const auto leaving = std::span(edges_).subspan(older_edges);
    for (Edge& edge : leaving) {
      edge.condition = taking(edge, first);
      edge.from = first;
    }
    Edge* bypass = may_be_skipped ? rare_bypass(first, older_edges) : nullptr;
    for (std::size_t k = 0; bypass != nullptr && k < bypass->inputs.size(); ++k) {
      ValueId& input = leaving[0].inputs[k];
      input = builder_.select(both(outside.local, leaving[0].condition), input, bypass->inputs[k]);
    }
    builder_.jump(join);
    builder_.start(join);
    lanes_[first] = outside;
    for (std::size_t k = 0; bypass != nullptr && k < bypass->inputs.size(); ++k) {
      bypass->inputs[k] = leaving[0].inputs[k] = past_guard(leaving[0].inputs[k], bypass->inputs[k]);
    }
    for (std::size_t k = 0; k < leaving.size() && may_be_skipped; ++k) {
      leaving[k].condition = past_guard(leaving[k].condition);
      for (ValueId& input : leaving[k].inputs) input = past_guard(input);
    }
  }

  /// The edge that goes round a rare `if` without `else`, whose values can then be merged inside the guard. Merging
  /// after it would cost the usual path a blend, and put stale bits, perhaps slow subnormals, into idle lanes.
  Edge* rare_bypass(BlockId first, std::size_t older_edges) {
    if (!function_[first].cold || edges_.size() != older_edges + 1) return nullptr;
    const BlockId target = edges_.back().target;
    if (function_[target].predecessors.size() != 2 || function_[first].predecessors.size() != 1) return nullptr;
    const auto found = std::ranges::find(edges_, target, &Edge::target);
    const bool is_bypass = &*found != &edges_.back() && found->source == function_[first].predecessors[0];
    return is_bypass && found->from == found->source ? &*found : nullptr;
  }

  /// Unless there is a `skipped` value, no lane wants one where a guard skipped its code: it is poison, and costs no
  /// move.
  ValueId past_guard(ValueId value, ValueId skipped = kNone) {
    const ir::Type type = builder_.type_of(value);
    if (skipped == kNone && builder_.dominates(builder_[value].block, builder_.current())) return value;
    if (skipped == kNone) skipped = type.is_bool() ? false_ : builder_.poison(type);
    const ValueId phi = builder_.phi(type, std::array{skipped, value});
    if (translator_.is_uniform(value) && translator_.is_uniform(skipped)) translator_.declare_uniform(phi);
    return phi;
  }

  bool leaves_together(const InnerLoop& inner, BlockId source) const {
    return !inner.is_divergent || !source_.shapes.is_divergent_exit(source, inner.id);
  }

  InnerLoop survey(LoopId id) const {
    InnerLoop inner{.id = id, .is_divergent = source_.shapes.is_divergent(id), .liveness_test = BlockId::none};
    const auto note_use = [&](ValueId value) {
      const bool is_inside = !analyses_.evolution.is_invariant(value, id);
      if (is_inside && !inner.escaping.contains(value)) inner.escaping.push_back(value);
    };
    const auto note_uses_in = [&](BlockId block) {
      for (ValueId value : function_.insts_of(block)) std::ranges::for_each(function_.args(value), note_use);
      if (function_[block].terminator == Terminator::Branch) note_use(function_[block].condition);
    };
    for (BlockId block : loops_[source_.loop].blocks) {
      const bool is_inside = loops_.contains(id, block);
      if (!is_inside) note_uses_in(block);
      for (BlockId target : function_[block].successors()) {
        if (!is_inside && fails_at_once(target)) note_uses_in(target);
        if (!is_inside || loops_.contains(id, target) || !loops_.contains(source_.loop, target)) continue;
        if (!leaves_together(inner, block)) {
          inner.implied_exit = inner.exits.size();
          inner.liveness_test = analyses_.always_runs(block, id) ? block : BlockId::none;
        }
        inner.exits.push_back({block, target, loops_[id].preheader, false_});
      }
    }
    return inner;
  }

  /// What the code after an inner loop needs to know of it.
  static Values outcome_of(const InnerLoop& inner) {
    Values outcome = inner.latest;
    for (const Edge& exit : inner.exits) outcome.push_back(exit.condition);
    return outcome;
  }

  void test_liveness(const InnerLoop& inner, ValueId lanes) {
    inner.done->arrive_if(builder_.unary(Op::Not, translator_.any_lane(lanes)), outcome_of(inner));
    if (!builder_.reachable()) stop({Obstacle::Kind::Unprofitable});
  }

  void leave_inner_loop(InnerLoop& inner, const Edge& edge) {
    const auto is_same = [&](const Edge& exit) { return exit.source == edge.source && exit.target == edge.target; };
    const std::size_t index = std::ranges::find_if(inner.exits, is_same) - inner.exits.begin();
    ValueId& taken = inner.exits[index].condition;
    if (!leaves_together(inner, edge.source)) {
      if (index != inner.implied_exit) taken = either(taken, both(lanes_[edge.from].mask, edge.condition));
      return;
    }
    BlockId spine = edge.from;
    while (!analyses_.always_runs(spine, inner.id)) spine = parent_of(spine);
    const ValueId leaves = translator_.agreed(taking(edge, spine), lanes_[spine].mask);
    taken = inner.is_divergent ? lanes_[spine].mask : true_;
    inner.done->arrive_if(leaves, outcome_of(inner));
    taken = false_;
    if (!builder_.reachable()) stop({Obstacle::Kind::Unprofitable});
  }

  bool is_sure_to_end(LoopId id) const {
    const auto& trips = analyses_.trip_counts[id];
    return trips && analyses_.evolution.is_invariant(trips->distance, source_.loop);
  }

  void write_inner_loop(LoopId id, InnerLoop* outer) {
    const analysis::Loop& loop = loops_[id];
    InnerLoop inner = survey(id);
    if (inner.exits.empty() || (exits_ahead_ > 0 && !is_sure_to_end(id))) {
      stop({Obstacle::Kind::EndlessInnerLoop});
      return;
    }
    ir::Join done(builder_);
    inner.done = &done;
    for (ValueId value : inner.escaping) inner.latest.push_back(builder_.poison(function_[value].type));

    // With no lane in it, a loop's uniform bounds may be anything.
    ValueId mask = lanes_[loop.preheader].mask;
    if (mask != true_) test_liveness(inner, mask);
    if (inner.is_divergent) mask = translator_.active(mask);
    const BlockId preheader = builder_.new_block(function_[loop.preheader].cold);
    builder_.jump(preheader);
    builder_.start_or_resume(preheader);
    write_iterations(inner, mask);
    if (obstacle_) return;

    const Values outcome = done.start();
    if (!builder_.reachable()) {
      stop({Obstacle::Kind::EndlessInnerLoop});
      return;
    }
    finish_inner_loop(inner, outcome, outer);
  }

  void write_iterations(InnerLoop& inner, ValueId mask) {
    const analysis::Loop& loop = loops_[inner.id];
    const Values initial = take_edges_to(loop.header)[0].inputs;
    builder_.begin_loop(function_[loop.header].source_loop);
    const Values source_phis = phis_of(function_, loop.header);
    Values phis;
    for (ValueId phi : source_phis) {
      phis.push_back(builder_.loop_phi(initial[phis.size()], function_[phi].imm));
      if (source_.shapes[phi].is_uniform()) translator_.declare_uniform(phis.back());
    }
    ir::SmallVector<ValueId*> carried;
    if (inner.is_divergent) {
      mask = builder_.loop_phi(mask, kLiveLanes);
      for (ValueId& latest : inner.latest) carried.push_back(&latest);
      for (Edge& exit : inner.exits) {
        const bool is_implied = &exit == &inner.exits[inner.implied_exit];
        if (!is_implied && !leaves_together(inner, exit.source)) carried.push_back(&exit.condition);
      }
    }
    Values carried_phis;
    for (ValueId* value : carried) carried_phis.push_back(*value = builder_.loop_phi(*value));

    for (const auto& [phi, range] : find_small_positions(source_, inner.id, body_.limits)) {
      body_.ranges.push_back({phis[std::ranges::find(source_phis, phi) - source_phis.begin()], range});
      const auto* escaping = std::ranges::find(inner.escaping, phi);
      if (!inner.is_divergent || escaping == inner.escaping.end()) continue;
      body_.ranges.push_back({inner.latest[escaping - inner.escaping.begin()], range});
    }
    lanes_[loop.header] = {true_, mask};
    for (std::size_t k = 0; k < phis.size(); ++k) define(source_phis[k], phis[k], loop.header, &inner);
    write_blocks(loop.blocks, inner.id, &inner);
    if (obstacle_) return;

    if (inner.is_divergent) {
      const Edge& back = *std::ranges::find(edges_, loop.header, &Edge::target);
      const ValueId staying = both(lanes_[back.from].mask, back.condition);
      if (inner.liveness_test == BlockId::none) test_liveness(inner, staying);
      builder_.set_next(mask, staying);
    }
    for (std::size_t k = 0; k < carried.size(); ++k) builder_.set_next(carried_phis[k], *carried[k]);
    close_loop(loop.header, phis);
  }

  void close_loop(BlockId header, const Values& phis) {
    const std::vector<Edge> back = take_edges_to(header);
    for (std::size_t k = 0; k < phis.size(); ++k) builder_.set_next(phis[k], back[0].inputs[k]);
    builder_.end_loop();
  }

  void finish_inner_loop(const InnerLoop& inner, const Values& outcome, InnerLoop* outer) {
    const BlockId preheader = loops_[inner.id].preheader;
    const auto taken = std::span(outcome).subspan(inner.escaping.size());
    if (!inner.is_divergent) {
      for (std::size_t k = 0; k < outcome.size(); ++k) {
        const bool is_value = k < inner.escaping.size();
        if (!is_value || source_.shapes[inner.escaping[k]].is_uniform()) translator_.declare_uniform(outcome[k]);
      }
    }
    for (std::size_t k = 0; k < inner.escaping.size(); ++k) define(inner.escaping[k], outcome[k], preheader, outer);

    if (inner.is_divergent && outer == nullptr) note_agreements(inner, outcome);
    ValueId others = false_;
    for (std::size_t k = 0; k < taken.size(); ++k) {
      if (k != inner.implied_exit) others = either(others, taken[k]);
    }
    for (std::size_t k = 0; k < taken.size(); ++k) {
      const ValueId condition = k == inner.implied_exit ? builder_.unary(Op::Not, others) : taken[k];
      add_edge(inner.exits[k].source, inner.exits[k].target, preheader, condition, outer);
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
  ValueId true_;
  ValueId false_;
  ir::Table<BlockId, Lanes> lanes_;
  std::vector<Edge> edges_;
  std::vector<Agreement> agreements_;
  int exits_ahead_ = 0;
  int mask_terms_ = 0;
  Obstacle obstacle_;
};

}  // namespace

Obstacle predicate(const SourceLoop& source, bool with_guards, Body& body) {
  body = {.function = {.info = source.analyses.function.info}};
  return Predicator(source, with_guards, body).run();
}

}  // namespace lanewise::vplan
