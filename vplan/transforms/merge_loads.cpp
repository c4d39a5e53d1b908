#include "vplan/transforms/merge_loads.h"

#include "vplan/transforms/body_copy.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr std::size_t kMostLoads = 32;
constexpr std::size_t kMostWaiting = 128;
constexpr int kDeepestMask = 4;

/// Loads of one block that become the last of them.
struct Merger {
  Values loads;
  Values waiting;  // Those that come before the last, and what depends on them, in order.
};

bool share_no_lane(const ir::Function& function, ValueId a, ValueId b, int depth = kDeepestMask) {
  if (are_opposite(function, a, b)) return true;
  if (function[a].op != Op::And) std::swap(a, b);
  const auto excludes_b = [&](ValueId term) { return share_no_lane(function, term, b, depth - 1); };
  return depth > 0 && function[a].op == Op::And && std::ranges::any_of(function.args(a), excludes_b);
}

/// Whether two indices have the same strides and extents. Links that the loop does not change are arguments here.
bool are_cut_alike(const ir::Function& function, ValueId a, ValueId b) {
  const ir::Inst& first = function[a];
  const ir::Inst& second = function[b];
  if (a == b || (first.op == Op::Argument && second.op == Op::Argument)) return true;
  return first.op == Op::Subscript && second.op == Op::Subscript && first.imm == second.imm &&
         first.args[2] == second.args[2] && first.args[3] == second.args[3] &&
         are_cut_alike(function, first.args[0], second.args[0]);
}

/// Adds `load` to the merger, if all that depends on the others can wait for it.
bool try_to_add(const ir::Function& function, Merger& merger, ValueId load) {
  const ir::Inst& later = function[load];
  const auto goes_with = [&](ValueId other) {
    const ir::Inst& earlier = function[other];
    return earlier.block == later.block && earlier.args[0] == later.args[0] && earlier.type == later.type &&
           are_cut_alike(function, earlier.args[1], later.args[1]) &&
           (earlier.args[1] == later.args[1] || share_no_lane(function, earlier.args[2], later.args[2]));
  };
  if (!std::ranges::all_of(merger.loads, goes_with)) return false;

  Values waiting = merger.waiting;
  waiting.push_back(merger.loads.back());
  const auto must_wait = [&](ValueId value) {
    return std::ranges::any_of(function.args(value), [&](ValueId arg) { return waiting.contains(arg); });
  };
  for (ValueId value = function[merger.loads.back()].next; value != load; value = function[value].next) {
    if (!must_wait(value)) continue;
    if (!ir::has(function[value].op, ir::kPure) || waiting.size() == kMostWaiting) return false;
    waiting.push_back(value);
  }
  if (must_wait(load)) return false;
  merger.loads.push_back(load);
  merger.waiting = std::move(waiting);
  return true;
}

/// Their stretches of the body do not overlap.
std::vector<Merger> find_mergers(const Candidate& candidate) {
  const ir::Function& function = candidate.body.function;
  const opt::LoopAccesses& accesses = candidate.source.kernel.accesses();
  Values loads;
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (inst.op != Op::Load || inst.arg_count != 3 || inst.type.is_bool()) continue;
      const bool is_written = accesses.writes(candidate.source.id, function.info->arrays[inst.array].storage);
      if (!is_written && (*candidate.shapes)[inst.args[1]].is_varying() && loads.size() < kMostLoads)
        loads.push_back(value);
    }
  }
  std::vector<Merger> mergers;
  for (std::size_t first = 0; first + 1 < loads.size(); ++first) {
    Merger merger{.loads = {loads[first]}};
    for (std::size_t k = first + 1; k < loads.size(); ++k) {
      if (try_to_add(function, merger, loads[k])) first = k;
    }
    if (merger.loads.size() > 1) mergers.push_back(std::move(merger));
  }
  return mergers;
}

class LoadMerger : public opt::Copier {
 public:
  LoadMerger(const analysis::Analyses& analyses, std::span<const Merger> mergers, ir::Builder& builder)
      : Copier(analyses, builder), mergers_(mergers) {}

 private:
  ValueId translate(ValueId value) override {
    if (mergers_.empty()) return Copier::translate(value);
    const Merger& merger = mergers_.front();
    if (merger.waiting.contains(value)) return ValueId::none;
    if (value != merger.loads.back()) return Copier::translate(value);
    mergers_ = mergers_.subspan(1);

    ir::Inst load = with_mapped_args(value);
    for (std::size_t k = merger.loads.size() - 1; k-- > 0;) {
      const ir::Inst earlier = with_mapped_args(merger.loads[k]);
      load.args[1] = choose_index(earlier.args[2], earlier.args[1], load.args[1]);
      load.args[2] = builder_.binary(Op::Or, earlier.args[2], load.args[2]);
    }
    if (builder_.function().constant(load.args[2]) == 1) load.args[--load.arg_count] = ValueId::none;
    const ValueId merged = builder_.emit(load);
    for (ValueId waiting : merger.waiting) {
      builder_.set_line(source_[waiting].line);
      builder_.set_fast((source_[waiting].flags & ir::kFast) != 0);
      set_copy(waiting, merger.loads.contains(waiting) ? merged : Copier::translate(waiting));
    }
    return merged;
  }

  ValueId choose_index(ValueId mask, ValueId chosen, ValueId other) {
    if (chosen == other || builder_[other].op != Op::Subscript) return builder_.select(mask, chosen, other);
    ir::Inst link = builder_[other];
    const ir::Inst rival = builder_[chosen];
    link.args[0] = choose_index(mask, rival.args[0], link.args[0]);
    link.args[1] = builder_.select(mask, rival.args[1], link.args[1]);
    return builder_.emit(link);
  }

  std::span<const Merger> mergers_;  // Those that are still to come.
};

}  // namespace

Obstacle merge_loads(Candidate& candidate) {
  const std::vector<Merger> mergers = find_mergers(candidate);
  if (!mergers.empty()) rewrite_body<LoadMerger>(candidate, mergers);
  return {};
}

}  // namespace lanewise::vplan
