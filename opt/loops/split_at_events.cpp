#include "opt/loops/split_at_events.h"

#include "opt/loops/quiet_paths.h"
#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

constexpr int kLargestWithEvents = 600;  // Instructions.
constexpr float kFewestTripsWithEvents = 64;
/// A search of so many iterations wins back its set-up and its mispredicted exit.
constexpr std::int64_t kLongSearch = 32;
constexpr std::int64_t kFirstBurst = 31;
constexpr std::int64_t kLongestBurst = 4095;

class EventSplitter : public RewriterOf<QuietPaths> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const QuietPaths& quiet, Values initial) override {
    const LoopId loop = quiet.loop;
    note(loop, Rewrite::SplitAtEvents);
    ir::Join ended(builder_);
    const Values phis = open_loop(loop, initial);
    const ValueId burst = builder_.loop_phi(builder_.i64(kFirstBurst));
    Values at_event = search(quiet, with_known_signs(loop, phis));
    if (!builder_.reachable()) return close_loop(phis, {});
    const ValueId searched = at_event.back();
    at_event.pop_back();

    const ValueId shorter = builder_.binary(Op::Or, builder_.binary(Op::LShr, burst, 2), 1);
    const ValueId longer =
        builder_.binary(Op::And, builder_.binary(Op::Or, builder_.binary(Op::Shl, burst, 1), 1), kLongestBurst);
    const ValueId length = builder_.select(builder_.binary(Op::ULt, searched, kLongSearch), longer, shorter);
    builder_.set_next(burst, length);
    close_loop(phis, run_burst(loop, at_event, length, ended));
    leave(loop, ended.start());
  }

  /// What the loop's own start told of its counters, which their new phis would hide.
  Values with_known_signs(LoopId loop, Values values) {
    const Values phis = phis_of(source_, analyses_.loops[loop].header);
    for (std::size_t k = 0; k < phis.size(); ++k) {
      const analysis::Interval range = analyses_.ranges[phis[k]];
      if (source_[phis[k]].type == ir::kI64 && range.low >= 0)
        values[k] = builder_.binary(Op::SMax, values[k], range.low);
    }
    return values;
  }

  /// Gives the phis at the start of the first iteration that is not quiet, and then how many were.
  Values search(const QuietPaths& quiet, const Values& initial) {
    ir::Join event(builder_);
    const Values phis = open_loop(quiet.loop, initial);
    const ValueId count = builder_.loop_phi(builder_.i64(0));
    builder_.set_next(count, builder_.binary(Op::Add, count, 1));
    search_ = {&quiet, &event};
    const Values next = copy_iteration(quiet.loop, phis);
    search_ = {};
    close_loop(phis, next);
    event.start();
    Values last = phis;
    last.push_back(count);
    return last;
  }

  std::optional<BlockId> settle_branch(BlockId id) override {
    if (search_.quiet == nullptr) return std::nullopt;
    const ir::Block& block = source_[id];
    for (const int side : {0, 1}) {
      const BlockId target = block.targets[side];
      if (fails_at_once(source_, target) || std::ranges::count(search_.quiet->edges, Edge{id, target}) != 0) continue;
      const ValueId condition = mapped(block.condition);
      const BlockId stays = builder_.new_block();
      const BlockId leaves = builder_.new_block();
      builder_.branch(condition, side == 0 ? leaves : stays, side == 0 ? stays : leaves);
      if (builder_.start(leaves)) search_.event->arrive({});
      builder_.start(stays);
      return block.targets[1 - side];
    }
    return std::nullopt;
  }

  /// The phi that the header keeps below a moderate invariant, if that is its test.
  ValueId position_of(LoopId loop) const {
    const ir::Block& header = source_[analyses_.loops[loop].header];
    if (header.terminator != ir::Terminator::Branch) return ValueId::none;
    const ir::Inst& test = source_[header.condition];
    const bool stays_below = test.op == Op::SLt && analyses_.loops.contains(loop, header.targets[0]) &&
                             !analyses_.loops.contains(loop, header.targets[1]);
    if (!stays_below || analyses_.evolution.carrier(test.args[0]) != loop || source_[test.args[0]].type != ir::kI64)
      return ValueId::none;
    const bool is_moderate =
        analyses_.evolution.is_invariant(test.args[1], loop) && analyses_.ranges[test.args[1]].high <= kModerate;
    return is_moderate ? test.args[0] : ValueId::none;
  }

  /// Where it can, a burst is measured by the loop's own position, so that it needs no test of its own.
  Values run_burst(LoopId loop, const Values& initial, ValueId length, ir::Join& ended) {
    const ValueId position = position_of(loop);
    if (position == ValueId::none) return run_iterations(loop, initial, length, Test::Copy);
    const std::size_t index = phi_index(position);
    const ValueId bound = mapped(source_[source_[source_[position].block].condition].args[1]);
    const ValueId end = builder_.binary(Op::SMin, builder_.binary(Op::Add, initial[index], length), bound);
    const Values last = repeat_while_below(loop, initial, index, end,
                                           [&](const Values& now) { return copy_iteration(loop, now, Test::Stay); });
    ended.arrive_if(builder_.binary(Op::SLe, bound, last[index]), last);
    return last;
  }

  struct Search {
    const QuietPaths* quiet = nullptr;
    ir::Join* event = nullptr;
  };
  Search search_;
};

}  // namespace

bool split_at_events(Kernel& kernel, const std::function<bool(LoopId)>& stays_scalar) {
  // The loops are known by their headers, since the analyses may be made afresh.
  ir::SmallVector<BlockId> headers;
  int growth = 0;
  for (LoopId loop : kernel.analyses().loops.all().ids()) {
    const analysis::Analyses& analyses = kernel.analyses();
    const analysis::Loop& nest = analyses.loops[loop];
    if (nest.blocks.size() > kLargestWithEvents || growth > kMostGrowth || !stays_scalar(loop)) continue;
    const auto holds_loop = [&](BlockId header) {
      return analyses.loops.contains(analyses.loops.innermost(header), nest.header);
    };
    if (std::ranges::any_of(headers, holds_loop) || expected_trips(analyses, loop) < kFewestTripsWithEvents) continue;
    const int size = size_of(analyses, loop);
    if (size > kLargestWithEvents || !find_quiet_paths(analyses, loop)) continue;
    headers.push_back(nest.header);
    growth += size;
  }
  return rewrite_loops<EventSplitter>(kernel, [&](Kernel& now) {
    std::vector<QuietPaths> found;
    for (BlockId header : headers) {
      if (auto quiet = find_quiet_paths(now.analyses(), now.analyses().loops.innermost(header)))
        found.push_back(std::move(*quiet));
    }
    return found;
  });
}

}  // namespace lanewise::opt
