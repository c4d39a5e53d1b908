#include "opt/loops/quiet_paths.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using Blocks = ir::SmallVector<BlockId, 16>;

constexpr int kMostVisits = 256;
constexpr int kDeepestOnPath = 6;

struct Path {
  Blocks blocks;  // From the header to the latch.
  int weight = 0;
  ir::Values stores;
  ir::Values next;  // For each phi of the header.

  bool does_the_same_as(const Path& other) const { return stores == other.stores && next == other.next; }
};

class PathFinder {
 public:
  PathFinder(const analysis::Analyses& analyses, LoopId id)
      : analyses_(analyses), function_(analyses.function), id_(id), loop_(analyses.loops[id]) {}

  std::optional<QuietPaths> run() {
    // Beside a whole inner loop for each event, the quiet iterations cost little.
    const auto runs_in_full = [&](LoopId child) {
      return analyses_.trip_counts[child] && analyses_.trip_counts[child]->exact;
    };
    if (std::ranges::any_of(loop_.children, runs_in_full)) return std::nullopt;
    extend({}, loop_.header);
    if (found_.empty() || visits_ > kMostVisits) return std::nullopt;
    const Path& lightest = *std::ranges::min_element(found_, {}, &Path::weight);
    QuietPaths quiet{id_};
    for (const Path& path : found_) {
      for (std::size_t k = 1; k < path.blocks.size() && path.does_the_same_as(lightest); ++k) {
        const Edge edge{path.blocks[k - 1], path.blocks[k]};
        if (std::ranges::count(quiet.edges, edge) == 0) quiet.edges.push_back(edge);
      }
    }
    return has_events(quiet) ? std::optional(quiet) : std::nullopt;
  }

 private:
  bool is_own(BlockId block) const { return analyses_.loops.innermost(block) == id_; }

  ir::SmallVector<BlockId> ways_on(BlockId block) const {
    ir::SmallVector<BlockId> targets{ir::live_successors(function_, block)};
    targets.erase_if([&](BlockId target) { return fails_at_once(function_, target); });
    return targets;
  }

  void extend(Path path, BlockId block) {
    if (++visits_ > kMostVisits || !is_own(block) || function_[block].cold) return;
    path.blocks.push_back(block);
    for (ValueId value : function_.insts_of(block)) {
      if (!add_instruction(path, value)) return;
    }
    const ir::SmallVector<BlockId> targets = ways_on(block);
    if (targets.size() > 1 && !path.stores.empty()) return;
    if (block == loop_.latch) {
      if (carries_plainly(path) && !reads_what_it_stores(path)) found_.push_back(std::move(path));
      return;
    }
    for (BlockId target : targets) {
      if (!takes_nan(block, target)) extend(path, target);
    }
  }

  /// The way that a NaN takes does little, but is seldom the usual one.
  bool takes_nan(BlockId from, BlockId to) const {
    const ir::Block& block = function_[from];
    if (block.terminator != ir::Terminator::Branch) return false;
    const ir::Inst& test = function_[block.condition];
    return test.op == (to == block.targets[0] ? Op::FNe : Op::FEq) && test.args[0] == test.args[1];
  }

  bool add_instruction(Path& path, ValueId value) const {
    const ir::Inst& inst = function_[value];
    path.weight += ir::weight(inst.op);
    if (inst.op == Op::Store) path.stores.push_back(value);
    if (inst.op == Op::Load || inst.op == Op::Store) return !is_chosen_by_data(inst.args[1], kDeepestOnPath);
    return inst.op == Op::Phi || ir::has(inst.op, ir::kPure);
  }

  bool is_chosen_by_data(ValueId index, int depth) const {
    const ir::Inst& inst = function_[index];
    if (analyses_.evolution.is_invariant(index, id_) || inst.op == Op::Phi) return false;
    // A table of constants is mostly held in registers.
    if (inst.op == Op::Subscript && function_.constant(inst.args[3])) return false;
    const auto is_chosen = [&](ValueId operand) { return is_chosen_by_data(operand, depth - 1); };
    return depth == 0 || inst.op == Op::Load || std::ranges::any_of(function_.args(inst), is_chosen);
  }

  /// What the phis on the way make of a value.
  ValueId along(const Path& path, ValueId value) const {
    while (function_[value].op == Op::Phi && function_[value].block != loop_.header) {
      const BlockId* block = std::ranges::find(path.blocks, function_[value].block);
      if (block == path.blocks.end()) break;
      const auto& predecessors = function_[*block].predecessors;
      value = function_.args(value)[std::ranges::find(predecessors, block[-1]) - predecessors.begin()];
    }
    return value;
  }

  /// Whether lanes can compute a value without knowing any variable but the inductions.
  bool is_fresh(const Path& path, ValueId value, int depth) const {
    value = along(path, value);
    if (analyses_.evolution.is_invariant(value, id_) || analyses_.evolution.induction(value)) return true;
    const auto is_fresh_too = [&](ValueId operand) { return is_fresh(path, operand, depth - 1); };
    return depth > 0 && function_[value].op != Op::Phi && std::ranges::all_of(function_.args(value), is_fresh_too);
  }

  bool carries_plainly(Path& path) const {
    bool advances = false;
    for (ValueId phi : phis_of(function_, loop_.header)) {
      const ValueId next = along(path, function_[phi].args[1]);
      path.next.push_back(next);
      const ir::Inst& sum = function_[next];
      const bool steps = analyses_.evolution.induction(phi) ||
                         (sum.op == Op::Add && along(path, sum.args[0]) == phi && function_.constant(sum.args[1]));
      advances |= steps;
      // A variable that takes another's value is a link in a delay line, if that one is fresh.
      const bool takes_over = analyses_.evolution.carrier(next) == id_;
      if (!steps && !takes_over && !is_fresh(path, next, kDeepestOnPath)) return false;
    }
    return advances;
  }

  bool reads_what_it_stores(const Path& path) const {
    const auto storage_of = [&](ValueId access) { return function_.info->arrays[function_[access].array].storage; };
    for (BlockId block : path.blocks) {
      for (ValueId value : function_.insts_of(block)) {
        const auto meets = [&](ValueId store) { return storage_of(store) == storage_of(value); };
        if (function_[value].op == Op::Load && std::ranges::any_of(path.stores, meets)) return true;
      }
    }
    return false;
  }

  bool has_events(const QuietPaths& quiet) const {
    return std::ranges::any_of(quiet.edges, [&](const Edge& edge) {
      return std::ranges::any_of(ways_on(edge.from), [&](BlockId target) {
        return analyses_.loops.contains(id_, target) && std::ranges::count(quiet.edges, Edge{edge.from, target}) == 0;
      });
    });
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId id_;
  const analysis::Loop& loop_;
  std::vector<Path> found_;
  int visits_ = 0;
};

}  // namespace

std::optional<QuietPaths> find_quiet_paths(const analysis::Analyses& analyses, LoopId loop) {
  return PathFinder(analyses, loop).run();
}

}  // namespace lanewise::opt
