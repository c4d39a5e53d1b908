#include "analysis/nests/find_nests.h"

#include "analysis/nests/lift.h"

namespace lanewise::analysis {
namespace {

using ir::Op;
using ir::ValueId;

/// Each loop brings at most three statements, which must fit a `StatementSet`.
constexpr int kMostLoops = 20;

class Finder {
 public:
  Finder(const Analyses& analyses, Neighbours neighbours)
      : analyses_(analyses),
        function_(analyses.function),
        loops_(analyses.loops),
        neighbours_(neighbours),
        survey_{ir::Table<ValueId, Survey::Uses>(function_.insts.size()),
                ir::Table<LoopId, std::uint8_t>(loops_.all().size())},
        sizes_(loops_.all().size()) {}

  std::vector<Nest> run() {
    count_uses();
    for (std::size_t k = loops_.all().size(); k-- > 0;) measure(static_cast<LoopId>(k));
    std::vector<Nest> nests;
    ir::Table<LoopId, std::uint8_t> is_taken(loops_.all().size());
    for (LoopId loop : loops_.all().ids()) {
      if (is_taken[loop] != 0 || !fits(loop, 0)) continue;
      const LoopRow row = row_from(loop);
      if (row.loops.size() == 1 && sizes_[loop].loops == 1) continue;
      std::optional<Nest> nest = lift(analyses_, survey_, row);
      if (!nest) continue;
      for (const NestLoop& each : nest->loops) is_taken[each.id] = 1;
      nests.push_back(std::move(*nest));
    }
    return nests;
  }

 private:
  struct Size {
    int loops = 1;
    int height = 1;
  };

  void count_uses() {
    for (BlockId id : function_.order) {
      const ir::Block& block = function_[id];
      const BlockId place = fails_at_once(function_, id) ? block.predecessors[0] : id;
      for (ValueId value : function_.insts_of(id)) {
        for (ValueId arg : function_.args(value)) count_use(arg, place);
      }
      if (block.terminator == ir::Terminator::Branch) count_use(block.condition, place);
    }
  }

  void count_use(ValueId value, BlockId place) {
    const LoopId loop = loops_.innermost(function_[value].block);
    if (loop == LoopId::none) return;
    Survey::Uses& uses = survey_.uses[value];
    if (!loops_.contains(loop, place)) {
      uses.escapes = true;
    } else if (uses.inside < UINT8_MAX) {
      ++uses.inside;
    }
  }

  bool is_counted(LoopId id) const {
    const Loop& loop = loops_[id];
    const ir::Block& header = function_[loop.header];
    const std::optional<Guard> guard = analyses_.evolution.guard(id);
    if (header.cold || !guard || guard->step < 0 || guard->inclusive || !guard->is_signed) return false;
    if (function_[guard->counter].type != ir::kI64 || !analyses_.trip_counts[id]) return false;
    if (survey_.uses[guard->counter].escapes || survey_.uses[header.condition].escapes) return false;
    for (ValueId value : function_.insts_of(loop.header)) {
      if (function_[value].op != Op::Phi && value != header.condition) return false;
    }
    const auto stays_or_fails = [&](BlockId to) { return loops_.contains(id, to) || fails_at_once(function_, to); };
    const auto has_no_exit = [&](BlockId block) {
      return std::ranges::all_of(function_[block].successors(), stays_or_fails);
    };
    return loop.blocks.size() > 1 && std::ranges::all_of(std::span(loop.blocks).subspan(1), has_no_exit) &&
           !fails_at_once(function_, exit_of(analyses_, id));
  }

  void measure(LoopId loop) {
    survey_.is_counted[loop] = is_counted(loop) ? 1 : 0;
    for (LoopId child : loops_[loop].children) {
      if (!is_part_of_parent(analyses_, survey_, child)) continue;
      sizes_[loop].loops += sizes_[child].loops;
      sizes_[loop].height = std::max(sizes_[loop].height, sizes_[child].height + 1);
    }
  }

  bool fits(LoopId loop, int loops_so_far) const {
    const Size size = sizes_[loop];
    return survey_.is_counted[loop] != 0 && loops_so_far + size.loops <= kMostLoops && size.height <= kDeepestNest;
  }

  /// The loop that control is sure to reach from `block` unless a check fails, or none. Adds the blocks on the way.
  LoopId next_loop(BlockId block, std::vector<BlockId>& way) const {
    const LoopId level = loops_.innermost(block);
    while (function_[block].predecessors.size() == 1 && loops_.innermost(block) == level) {
      way.push_back(block);
      ir::SmallVector<BlockId, 2> targets(function_[block].successors());
      targets.erase_if([&](BlockId target) { return fails_at_once(function_, target); });
      if (targets.size() != 1) break;
      const LoopId loop = loops_.innermost(targets[0]);
      if (loop != LoopId::none && loops_[loop].preheader == block)
        return loops_[loop].parent == level ? loop : LoopId::none;
      block = targets[0];
    }
    return LoopId::none;
  }

  LoopRow row_from(LoopId first) const {
    LoopRow row{{first}};
    for (int count = sizes_[first].loops; neighbours_ == Neighbours::Together;) {
      std::vector<BlockId> way;
      const LoopId next = next_loop(exit_of(analyses_, row.loops.back()), way);
      if (next == LoopId::none || loops_[next].parent != loops_[first].parent || !fits(next, count)) break;
      count += sizes_[next].loops;
      row.loops.push_back(next);
      row.between.push_back(std::move(way));
    }
    return row;
  }

  const Analyses& analyses_;
  const ir::Function& function_;
  const Loops& loops_;
  Neighbours neighbours_;
  Survey survey_;
  ir::Table<LoopId, Size> sizes_;
};

}  // namespace

bool may_hold_nests(const Analyses& analyses, Neighbours neighbours) {
  int warm_loops = 0;
  for (const Loop& loop : analyses.loops.all()) {
    if (analyses.function[loop.header].cold) continue;
    if (loop.depth > 1 || (++warm_loops > 1 && neighbours == Neighbours::Together)) return true;
  }
  return false;
}

std::vector<Nest> find_nests(const Analyses& analyses, Neighbours neighbours) {
  return Finder(analyses, neighbours).run();
}

}  // namespace lanewise::analysis
