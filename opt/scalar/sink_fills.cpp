#include "opt/scalar/sink_fills.h"

#include "analysis/coverage.h"
#include "opt/scalar/alike.h"
#include "opt/scalar/editor.h"
#include "opt/scalar/element_groups.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

constexpr int kLongestWalk = 64;            // Blocks and loops, from a fill to its user.
constexpr int kHeaviestCopy = 10;           // In the units of `ir::weight`.
constexpr std::size_t kZeroesArgument = 3;  // Of the call that allocates scratch memory.

/// Loops inside one another, in which an index names each element of its array exactly once.
struct Sweep {
  LoopId outermost;
  LoopId innermost;
};

class FillSinker {
 public:
  explicit FillSinker(Kernel& kernel)
      : analyses_(kernel.analyses()),
        loops_(analyses_.loops),
        function_(kernel.function()),
        accesses_(kernel.accesses()),
        editor_(kernel) {}

  void run() {
    ir::Values sunk;
    for (LoopId loop : loops_.all().ids()) {
      for (ValueId access : loops_[loop].depth == 1 ? accesses_.of(loop) : std::span<const ValueId>{}) {
        sink_zeros_of_heap(access);
        if (function_[access].op == Op::Store && sink_filling_store(access)) sunk.push_back(access);
      }
    }
    for (ValueId store : sunk) make_dead(editor_.function()[store]);
    editor_.finish();
  }

 private:
  std::optional<Sweep> sweep_of(ValueId access) const {
    if (!is_plain_access(function_[access])) return std::nullopt;
    const ir::SmallVector<LoopId> nest = analysis::sweep_of(analyses_, access);
    return nest.empty() ? std::nullopt : std::optional(Sweep{nest[0], nest.back()});
  }

  bool is_invariant(ValueId value, LoopId loop) const { return analyses_.evolution.is_invariant(value, loop); }

  /// Where the header's test goes to stay in the loop, or to leave it.
  BlockId after_header(LoopId loop, bool stays) const {
    const auto targets = function_[loops_[loop].header].targets;
    return targets[loops_.contains(loop, targets[0]) == stays ? 0 : 1];
  }

  ir::Values accesses_in(LoopId loop, ir::ArrayId storage) const {
    ir::Values found(accesses_.of(loop));
    found.erase_if([&](ValueId access) { return accesses_.storage_of(access) != storage; });
    return found;
  }

  bool touches(BlockId block, ir::ArrayId storage) const {
    for (ValueId value : function_.insts_of(block)) {
      if (function_[value].array != ir::ArrayId::none && accesses_.storage_of(value) == storage) return true;
    }
    return false;
  }

  /// The first loop that uses `storage` from `block` on, if control is sure to get there or to fail.
  LoopId next_user(BlockId block, ir::ArrayId storage) const {
    const LoopId level = loops_.innermost(block);
    for (int step = 0; step < kLongestWalk && !touches(block, storage); ++step) {
      ir::SmallVector<BlockId, 2> targets(ir::live_successors(function_, block));
      targets.erase_if([&](BlockId target) { return fails_at_once(function_, target) && !touches(target, storage); });
      if (targets.size() != 1) break;
      const LoopId loop = loops_.innermost(targets[0]);
      const bool enters_loop = loop != LoopId::none && loops_[loop].preheader == block;
      if (enters_loop && !accesses_in(loop, storage).empty()) return loop;
      if (enters_loop && !(analyses_.trip_counts[loop] && analyses_.trip_counts[loop]->exact)) break;
      block = enters_loop ? after_header(loop, /*stays=*/false) : targets[0];
      if (function_[block].predecessors.size() != 1 || loops_.innermost(block) != level) break;
    }
    return LoopId::none;
  }

  /// Has the first loop from `block` on that uses the array of `like` store `value` in each element first.
  bool fill_in_next_user(BlockId block, ValueId like, ValueId value) {
    const LoopId user = next_user(block, accesses_.storage_of(like));
    if (user == LoopId::none) return false;
    const ir::Values uses = accesses_in(user, accesses_.storage_of(like));
    const std::optional<Sweep> sweep = sweep_of(uses[0]);
    if (!sweep || sweep->outermost != user) return false;
    const BlockId body = after_header(sweep->innermost, /*stays=*/true);
    const ir::Inst first = function_[uses[0]];
    const auto is_to_own_element = [&](ValueId use) {
      const ir::Inst& inst = function_[use];
      return is_plain_access(inst) && inst.args[0] == function_[like].args[0] &&
             are_alike(function_, inst.args[1], first.args[1]) && analyses_.dominators.dominates(body, inst.block) &&
             loops_.contains(sweep->innermost, inst.block);
    };
    if (!std::ranges::all_of(uses, is_to_own_element) || !analyses_.always_runs(body, sweep->innermost)) return false;
    if (std::ranges::find_first_of(uses, filled_) != uses.end()) return false;
    const bool is_copy = value != ValueId::none && !is_invariant(value, loops_.innermost(function_[like].block));
    const auto is_store = [&](ValueId use) { return function_[use].op == Op::Store; };
    if (is_copy && (!has_one_link(first) || std::ranges::none_of(uses, is_store))) return false;

    filled_.push_back(uses[0]);
    editor_.move_to_start(body);
    ir::Inst store{.op = Op::Store, .array = first.array, .line = first.line, .spelling = first.spelling};
    const ValueId index = copy_of_chain(first.args[1]);
    const ir::Type type = first.op == Op::Load ? first.type : function_[first.args[2]].type;
    ValueId stored = value != ValueId::none ? value : editor_.constant(type, 0);
    if (is_copy) stored = at_counter(value, counter_of(function_[like]), counter_of(first));
    editor_.function().set_args(store, std::array{first.args[0], index, stored});
    editor_.emit(store);
    return true;
  }

  bool has_one_link(const ir::Inst& access) const {
    return function_[function_[access.args[1]].args[0]].op != Op::Subscript;
  }
  ValueId counter_of(const ir::Inst& access) const { return function_[access.args[1]].args[1]; }

  /// Whether a later loop can compute `value` from its own counter, at little cost.
  bool is_light_copy(ValueId value, ValueId counter, int& weight) {
    if (value == counter || is_invariant(value, analyses_.evolution.carrier(counter))) return true;
    const ir::Inst& inst = function_[value];
    weight += std::max(ir::weight(inst.op), 1);
    if (weight > kHeaviestCopy) return false;
    const bool reads_input = inst.op == Op::Load && is_plain_access(inst) && !is_ever_written(function_, inst.array);
    const auto is_light = [&](ValueId arg) { return is_light_copy(arg, counter, weight); };
    return (reads_input || ir::has(inst.op, ir::kLanewise)) && std::ranges::all_of(function_.args(inst), is_light);
  }

  ValueId at_counter(ValueId value, ValueId old, ValueId counter) {
    if (value == old) return counter;
    if (is_invariant(value, analyses_.evolution.carrier(old))) return value;
    ir::Inst inst = function_[value];
    for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = at_counter(inst.args[k], old, counter);
    return editor_.emit(inst);
  }

  ValueId copy_of_chain(ValueId chain) {
    ir::Inst link = function_[chain];
    if (link.op != Op::Subscript) return chain;
    link.args[0] = copy_of_chain(link.args[0]);
    return editor_.emit(link);
  }

  bool sink_filling_store(ValueId access) {
    const ir::Inst store = function_[access];
    const LoopId loop = loops_.innermost(store.block);
    if (loop == last_loop_ || filled_.contains(access)) return false;
    const std::optional<Sweep> sweep = sweep_of(access);
    if (!sweep || !analyses_.always_runs(store.block, sweep->innermost)) return false;
    const BlockId exit = after_header(sweep->outermost, /*stays=*/false);
    if (function_[exit].predecessors.size() != 1 || !is_invariant(store.args[0], sweep->outermost)) return false;
    const ir::ArrayId storage = accesses_.storage_of(access);
    if (next_user(exit, storage) == LoopId::none || accesses_in(sweep->outermost, storage).size() != 1) return false;

    int weight = 0;
    const bool can_wait = is_invariant(store.args[2], sweep->outermost) ||
                          (has_one_link(store) && is_light_copy(store.args[2], counter_of(store), weight));
    return can_wait && fill_in_next_user(exit, access, store.args[2]);
  }

  void sink_zeros_of_heap(ValueId access) {
    const ValueId base = function_[access].args[0];
    if (function_[base].op != Op::Call || allocations_.contains(base)) return;
    allocations_.push_back(base);
    if (function_.constant(function_[base].args[kZeroesArgument]) != 1) return;
    if (!fill_in_next_user(function_[base].block, access, ValueId::none)) return;
    const ValueId no = editor_.constant(ir::kI64, 0);
    editor_.function()[base].args[kZeroesArgument] = no;
  }

  const analysis::Analyses& analyses_;
  const analysis::Loops& loops_;
  const ir::Function& function_;
  const LoopAccesses& accesses_;
  Editor editor_;
  LoopId last_loop_ = static_cast<LoopId>(loops_.all().size() - 1);  // No other comes after it.
  ir::Values filled_;  // The first access of each loop that has been given a fill.
  ir::Values allocations_;
};

}  // namespace

void sink_fills(Kernel& kernel) {
  if (kernel.analyses().loops.all().size() > 0) FillSinker(kernel).run();
}

}  // namespace lanewise::opt
