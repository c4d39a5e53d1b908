#include "opt/scalar/promote_elements.h"

#include "analysis/aliasing.h"
#include "opt/scalar/alike.h"
#include "opt/scalar/early_loads.h"
#include "opt/scalar/element_groups.h"
#include "opt/scalar/eliminate_loads.h"
#include "opt/scalar/stretch.h"

namespace lanewise::opt {
namespace {

using analysis::Element;
using analysis::LoopId;
using ir::BlockId;
using ir::kNoValue;
using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr std::size_t kMostToPromote = 96;  // To the element's array, in one stretch.
constexpr int kMostCarried = 64;            // Elements, through one loop.
constexpr int kMostSteps = 50'000;          // Instructions looked at, in all.

class Promoter {
 public:
  explicit Promoter(Kernel& kernel)
      : analyses_(kernel.analyses()),
        function_(kernel.function()),
        prover_(kernel.prover()),
        editor_(kernel),
        stretches_(analyses_),
        states_(function_.blocks.size()),
        carried_(analyses_.loops.all().size()) {}

  /// The group lies within `level`, which may be none.
  void promote(const Group& group, LoopId level) {
    if (!may_gain(analyses_, group) || promote_together(group, level)) return;
    // What comes after the last store may be all that is in the way.
    Group updates = group;
    while (!updates.empty() && !is_store(updates.back())) updates.pop_back();
    if (updates.size() > 1 && updates.size() < group.size() && promote_together(updates, level)) return;

    for (std::size_t k = 0; k < group.size();) {
      const LoopId child = child_holding(group[k], level);
      Group inner;
      for (; k < group.size() && child_holding(group[k], level) == child; ++k) inner.push_back(group[k]);
      if (child == LoopId::none) continue;
      if (inner.size() == group.size() || !promote_together(inner, level)) promote(inner, child);
    }
  }

  void finish() {
    for (ValueId store : sunk_) make_dead(editor_.function()[store]);
    editor_.finish();
  }

 private:
  /// At the end of a block.
  struct State {
    bool is_always_stored = false;
    ValueId value = kNoValue;
    ValueId is_stored = kNoValue;
  };

  /// What promoting a group would do.
  struct Survey {
    LoopId loop = LoopId::none;  // An inner loop that holds one of its accesses.
    bool reads_old_value = false;
    bool reloads = false;
    bool sinks_stores = false;
  };

  bool is_store(ValueId access) const { return function_[access].op == Op::Store; }
  LoopId child_holding(ValueId access, LoopId level) const {
    return analyses_.child_holding(function_[access].block, level);
  }
  bool is_back_edge(BlockId from, BlockId to) const { return stretches_.position(from) >= stretches_.position(to); }

  bool promote_together(const Group& group, LoopId level) {
    const ir::Inst first = function_[group[0]];
    const BlockId top = stretches_.first_block(group, level);
    if (group.size() > kMostToPromote || steps_ > kMostSteps) return false;
    if (!is_computable(first.args[0], top, 0) || !is_computable(first.args[1], top, kDeepestAlike)) return false;
    const std::optional<Stretch> stretch = stretches_.around(group, level);
    if (!stretch) return false;

    const Survey found = survey(group, *stretch, level);
    const bool is_carried = found.loop != LoopId::none;
    if (is_carried ? carried_[found.loop] == kMostCarried : level == LoopId::none) return false;
    if ((!found.reloads && !found.sinks_stores) || is_disturbed(group, *stretch, found.sinks_stores)) return false;
    // Only a loop wins back the branch that a masked load takes.
    const bool loads_early = found.reads_old_value && stretch->start == kNoValue;
    const bool is_in_bounds = loads_early && prover_.in_bounds(first.args[1], top);
    if (loads_early && !is_in_bounds && !is_carried) return false;
    if (is_carried) ++carried_[found.loop];

    editor_.move_to_end(top);
    const ValueId index = computed_here(first.args[1]);
    const ir::Type type = is_store(group[0]) ? function_[first.args[2]].type : first.type;
    ValueId initial = loads_early ? emit_early_load(editor_, group[0], index, is_in_bounds) : editor_.constant(type, 0);
    if (stretch->start != kNoValue && !is_store(stretch->start)) initial = stretch->start;
    const bool may_be_truth = is_carried && type == ir::kI8;
    is_truth_ = may_be_truth && holds_truth(function_, group);
    if (may_be_truth) steps_ += static_cast<int>(function_.insts.size());
    const State last = replace_loads(group, *stretch, initial);
    if (found.sinks_stores) sink_stores(group, *stretch, index, last);
    return true;
  }

  /// Whether `value` is known at the end of `block`, or is a short pure expression of values that are.
  bool is_computable(ValueId value, BlockId block, int depth) const {
    const ir::Inst& inst = function_[value];
    if (analyses_.dominators.dominates(inst.block, block)) return true;
    const auto is_known = [&](ValueId arg) { return is_computable(arg, block, depth - 1); };
    return depth > 0 && ir::has(inst.op, ir::kLanewise) && std::ranges::all_of(function_.args(inst), is_known);
  }

  ValueId computed_here(ValueId value) {
    ir::Inst inst = function_[value];
    if (analyses_.dominators.dominates(inst.block, editor_.block())) return value;
    for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = computed_here(inst.args[k]);
    return editor_.emit(inst);
  }

  Survey survey(const Group& group, const Stretch& stretch, LoopId level) {
    Survey found;
    int stores = 0;
    const ValueId* access = group.begin();
    for (BlockId block : stretch.blocks) {
      const auto has_stored = [&](BlockId from) { return is_back_edge(from, block) || states_[from].is_always_stored; };
      bool is_stored = block != stretch.blocks[0] && std::ranges::all_of(function_[block].predecessors, has_stored);
      for (; access != group.end() && function_[*access].block == block; ++access) {
        const LoopId loop = child_holding(*access, level);
        if (loop != LoopId::none) found.loop = loop;
        if (is_store(*access)) {
          is_stored = true;
          ++stores;
          found.sinks_stores |= loop != LoopId::none;
        } else {
          found.reads_old_value |= !is_stored;
          found.reloads |= !function_[block].cold && (stores > 0 || loop != LoopId::none);
        }
      }
      states_[block].is_always_stored = is_stored;
    }
    found.sinks_stores |= stores > 1 && states_[stretch.blocks.back()].is_always_stored;
    return found;
  }

  /// Whether anything else in the stretch may write the element, or free it, or read it while its store is put off.
  bool is_disturbed(const Group& group, const Stretch& stretch, bool minds_reads) {
    const ir::Inst& first = function_[group[0]];
    const bool is_on_heap = function_[first.args[0]].op == Op::Call;
    Values others;
    bool may_free = false;
    for (BlockId block : stretch.blocks) {
      stretches_.for_each(stretch, block, [&](ValueId value) {
        const ir::Inst& inst = function_[value];
        ++steps_;
        may_free |= is_on_heap && inst.op == Op::Call && function_.args(inst).back() == first.args[0];
        if (inst.array == ir::ArrayId::none || (!minds_reads && !ir::has(inst.op, ir::kWrites))) return;
        const bool shares = analysis::sharing(*function_.info, first.array, inst.array) != analysis::Sharing::None;
        if (shares && !group.contains(value)) others.push_back(value);
      });
    }
    if (may_free || others.size() > kMostToPromote) return true;
    return std::ranges::any_of(others, [&](ValueId other) {
      return may_alias(function_, Element(first), Element(function_[other]), prover_, function_[other].block);
    });
  }

  /// A `bool` is carried as one, and not as its byte. It is converted after `place`, if that is not none.
  ValueId from_memory(ValueId value, ValueId place) {
    if (place != kNoValue) editor_.move_after(place);
    return is_truth_ ? editor_.binary(Op::Ne, value, editor_.constant(ir::kI8, 0)) : value;
  }
  ValueId for_memory(ValueId value) { return is_truth_ ? editor_.op(Op::ZExt, ir::kI8, {value}) : value; }

  /// Builds SSA form for the element, and gives its state at the end of the stretch.
  State replace_loads(const Group& group, const Stretch& stretch, ValueId initial) {
    const ValueId yes = editor_.boolean(true);
    State state{.value = from_memory(initial, stretch.start), .is_stored = editor_.boolean(false)};
    const ValueId* access = group.begin();
    for (BlockId block : stretch.blocks) {
      if (block != stretch.blocks[0]) state = entering(block, group, yes);
      for (; access != group.end() && function_[*access].block == block; ++access) {
        if (is_store(*access)) {
          state = {.value = from_memory(function_[*access].args[2], *access), .is_stored = yes};
        } else if (*access != stretch.start) {
          editor_.move_after(*access);
          editor_.replace(*access, for_memory(state.value));
        }
      }
      states_[block] = state;
      for (BlockId target : function_[block].successors()) {
        if (block != stretch.blocks.back() && is_back_edge(block, target)) close_loop(target, state);
      }
    }
    return state;
  }

  State entering(BlockId block, const Group& group, ValueId yes) {
    const auto& predecessors = function_[block].predecessors;
    const std::int32_t name = function_[group[0]].spelling;
    const std::uint32_t line = function_[group[0]].line;
    if (!is_back_edge(predecessors.back(), block)) {
      Values values;
      Values flags;
      for (BlockId from : predecessors) {
        values.push_back(states_[from].value);
        flags.push_back(states_[from].is_stored);
      }
      return {.value = editor_.phi(block, values, name, line), .is_stored = editor_.phi(block, flags, name, line)};
    }

    State state = states_[predecessors[0]];
    const auto stores_in_loop = [&](ValueId access) {
      return is_store(access) && analyses_.loops.contains(analyses_.loops.innermost(block), function_[access].block);
    };
    if (std::ranges::none_of(group, stores_in_loop)) return state;
    state.value = editor_.loop_phi(block, state.value, name, line);
    if (state.is_stored != yes) state.is_stored = editor_.loop_phi(block, state.is_stored, name, line);
    open_loops_.push_back({block, state});
    return state;
  }

  void close_loop(BlockId header, const State& next) {
    if (open_loops_.empty() || open_loops_.back().header != header) return;
    const State phis = open_loops_.back().phis;
    open_loops_.pop_back();
    editor_.set_next(phis.value, next.value);
    if (function_[phis.is_stored].op == Op::Phi) editor_.set_next(phis.is_stored, next.is_stored);
  }

  /// Elements that every iteration stores can share one flag, which only says that the loop has run.
  ValueId shared_flag(ValueId flag) {
    const ir::Inst& phi = function_[flag];
    const auto is_constant = [&](int side, int value) { return function_.constant(phi.args[side]) == value; };
    if (analyses_.evolution.carrier(flag) == LoopId::none || !is_constant(0, 0) || !is_constant(1, 1)) return flag;
    if (has_run_ == kNoValue || function_[has_run_].block != phi.block) has_run_ = flag;
    return has_run_;
  }

  void sink_stores(const Group& group, const Stretch& stretch, ValueId index, const State& last) {
    ir::Inst store = function_[*std::ranges::find_if(group, [&](ValueId access) { return is_store(access); })];
    if (stretch.end != kNoValue) {
      editor_.move_after(stretch.end);
      if (is_truth_) editor_.move_after(function_[stretch.end].next);  // Past its conversion.
    } else {
      editor_.move_to_start(stretch.blocks.back());
    }
    store.args = {store.args[0], index, for_memory(last.value), shared_flag(last.is_stored)};
    store.arg_count = 4;
    drop_true_mask(function_, store);
    editor_.emit(store);
    std::ranges::copy_if(group, std::back_inserter(sunk_), [&](ValueId access) { return is_store(access); });
  }

  struct OpenLoop {
    BlockId header;
    State phis;
  };

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const analysis::Prover& prover_;
  Editor editor_;
  StretchFinder stretches_;
  ir::Table<BlockId, State> states_;
  ir::Table<LoopId, int> carried_;
  ir::SmallVector<OpenLoop> open_loops_;
  Values sunk_;            // They stay until the end, since they show which loads are used as numbers.
  bool is_truth_ = false;  // Of the element being promoted.
  int steps_ = 0;
  ValueId has_run_ = kNoValue;  // The latest flag of that kind.
};

}  // namespace

void promote_elements(Kernel& kernel) {
  const std::vector<Group> groups = find_groups(kernel);
  if (groups.empty()) return;
  Promoter promoter(kernel);
  for (const Group& group : groups) promoter.promote(group, LoopId::none);
  promoter.finish();
}

void promote_elements_early(Kernel& kernel) {
  eliminate_loads(kernel);
  promote_elements(kernel);
}

void promote_state(Kernel& kernel) {
  const ir::Function& function = kernel.function();
  const analysis::Analyses& analyses = kernel.analyses();
  const auto is_state = [&](ValueId value, LoopId loop) {
    const ir::Inst& load = function[value];
    return load.op == Op::Load && analyses.loops.contains(loop, load.block) &&
           analyses.evolution.is_invariant(load.args[1], loop) &&
           kernel.accesses().writes(loop, kernel.accesses().storage_of(value));
  };
  for (BlockId block : function.order) {
    const LoopId loop = analyses.loops.innermost(block);
    if (loop == LoopId::none) continue;
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& test = function[value];
      if (ir::info(test.op).signature != ir::Signature::IntCompare) continue;
      if (!is_state(test.args[0], loop) && !is_state(test.args[1], loop)) continue;
      promote_elements_early(kernel);
      return;
    }
  }
}

}  // namespace lanewise::opt
