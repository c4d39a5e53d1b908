#include "vplan/scalar/hammocks.h"

namespace lanewise::vplan {
namespace {

using analysis::Analyses;
using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

constexpr std::size_t kMostBlocks = 12;

bool can_speculate(const ir::Function& function, BlockId block) {
  for (ValueId value : function.insts_of(block)) {
    const ir::Inst& inst = function[value];
    const bool is_unmasked_access =
        (inst.op == Op::Load && inst.arg_count == 2) || (inst.op == Op::Store && inst.arg_count == 3);
    if (!is_unmasked_access && inst.op != Op::Phi && !ir::has(inst.op, ir::kPure)) return false;
  }
  return !function[block].cold;
}

void add_arm(const ir::Function& function, BlockId arm, Hammock& hammock) {
  hammock.arms.push_back(arm);
  const std::size_t stores = hammock.stored.size();
  for (ValueId value : function.insts_of(arm)) {
    if (function[value].op == Op::Store) hammock.stored.push_back(function[value].array);
  }
  if (hammock.stored.size() > stores) ++hammock.storing_arms;
}

/// Looks only a few operations deep.
bool follows_counters(const Analyses& analyses, LoopId loop, ValueId value, int depth) {
  if (analyses.evolution.is_invariant(value, loop)) return true;
  const ir::Inst& inst = analyses.function[value];
  if (inst.op == Op::Phi) return analyses.evolution.carrier(value) == loop && analyses.evolution.induction(value);
  const auto follows = [&](ValueId arg) { return follows_counters(analyses, loop, arg, depth - 1); };
  return depth > 0 && ir::has(inst.op, ir::kPure) && std::ranges::all_of(analyses.function.args(inst), follows);
}

/// Whether `best` is a variable of the loop that may take the value `candidate`.
bool may_take(const Analyses& analyses, LoopId loop, ValueId best, ValueId candidate) {
  if (analyses.evolution.carrier(best) != loop) return false;
  const ir::Inst& next = analyses.function[analyses.function[best].args[1]];
  const auto inputs = analyses.function.args(next);
  return next.op == Op::Phi && std::ranges::count(inputs, best) != 0 && std::ranges::count(inputs, candidate) != 0;
}

}  // namespace

bool branches_within(const Analyses& analyses, LoopId loop, BlockId block) {
  const auto targets = ir::live_successors(analyses.function, block);
  const auto is_usual = [&](BlockId target) {
    return analyses.loops.contains(loop, target) && !analyses.function[target].cold;
  };
  return targets.size() == 2 && std::ranges::all_of(targets, is_usual);
}

std::optional<Hammock> find_hammock(const Analyses& analyses, LoopId loop, std::size_t position) {
  const ir::Function& function = analyses.function;
  const auto blocks = std::span(analyses.loops[loop].blocks).subspan(position);
  Hammock hammock{.head = blocks[0], .join = BlockId::none};
  ir::SmallVector<BlockId, 8> awaited{function[hammock.head].successors()};
  for (BlockId block : blocks.first(std::min(blocks.size(), kMostBlocks))) {
    if (!awaited.contains(block)) continue;
    if (analyses.loops.innermost(block) != loop) return std::nullopt;
    awaited.erase_if([&](BlockId other) { return other == block; });
    if (awaited.empty()) {
      hammock.join = block;
      return hammock;
    }
    if (!analyses.dominators.dominates(hammock.head, block) || !can_speculate(function, block)) return std::nullopt;
    add_arm(function, block, hammock);
    for (BlockId target : ir::live_successors(function, block)) {
      const bool is_check = fails_at_once(function, target) && phis_of(function, target).empty();
      if (!is_check) awaited.push_back(target);
    }
  }
  return std::nullopt;
}

float chance_of_erratic(const Analyses& analyses, LoopId loop, ValueId condition, int depth) {
  constexpr float kOfRecord = 0.1F;     // A record is broken ever more rarely, or else in a run.
  constexpr float kOfEquality = 0.2F;   // Two numbers mostly differ.
  constexpr float kOfThreshold = 0.4F;  // It may lie anywhere in the data's range.
  constexpr float kOfEvenOdds = 0.75F;  // Some bits, or the order of two like values.
  constexpr int kDepth = 4;
  if (follows_counters(analyses, loop, condition, kDepth)) return 0;
  const ir::Inst& test = analyses.function[condition];
  if (depth > 0 && (test.op == Op::And || test.op == Op::Or)) {
    return std::max(chance_of_erratic(analyses, loop, test.args[0], depth - 1),
                    chance_of_erratic(analyses, loop, test.args[1], depth - 1));
  }
  if (!ir::is_comparison(test.op)) return kOfThreshold;
  if (ir::has(test.op, ir::kCommutes)) {
    const Op left = analyses.function[test.args[0]].op;
    return left == Op::And || left == Op::SRem || left == Op::URem ? kOfEvenOdds : kOfEquality;
  }
  if (may_take(analyses, loop, test.args[0], test.args[1]) || may_take(analyses, loop, test.args[1], test.args[0]))
    return kOfRecord;
  const auto is_fixed = [&](ValueId arg) { return follows_counters(analyses, loop, arg, 0); };
  return std::ranges::any_of(analyses.function.args(test), is_fixed) ? kOfThreshold : kOfEvenOdds;
}

}  // namespace lanewise::vplan
