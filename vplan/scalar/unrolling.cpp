#include "vplan/scalar/unrolling.h"

#include "analysis/recurrences.h"
#include "opt/copier.h"

namespace lanewise::vplan {
namespace {

using analysis::Analyses;
using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

constexpr int kLargestForFour = 16;  // Instructions.
constexpr int kLargestForTwo = 40;
constexpr float kFewestTrips = 64;
constexpr float kFewestTripsWithSums = 16;

/// Nothing if the loop holds a call, beside which its own overhead is lost.
std::optional<int> size_of(const Analyses& analyses, LoopId loop) {
  int size = 0;
  for (BlockId block : analyses.loops[loop].blocks) {
    for (ValueId value : analyses.function.insts_of(block)) {
      const Op op = analyses.function[value].op;
      if (op == Op::Call || op == Op::Scratch) return std::nullopt;
      if (op != Op::Phi && op != Op::Subscript) ++size;
    }
  }
  return size;
}

/// What each iteration adds to a sum of inductions and invariants, if that is a small constant.
std::optional<std::int64_t> slope_of(const Analyses& analyses, LoopId loop, ValueId value, int depth) {
  constexpr std::int64_t kSteepest = 1 << 12;
  const auto if_small = [](std::optional<std::int64_t> number) {
    return number && -kSteepest <= *number && *number <= kSteepest ? number : std::nullopt;
  };
  if (analyses.evolution.is_invariant(value, loop)) return 0;
  const ir::Inst& inst = analyses.function[value];
  if (analyses.evolution.carrier(value) == loop) {
    const auto induction = analyses.evolution.induction(value);
    return induction ? if_small(induction->step.as_constant()) : std::nullopt;
  }
  if (depth == 0 || (inst.op != Op::Add && inst.op != Op::Sub && inst.op != Op::Mul)) return std::nullopt;
  const auto left = slope_of(analyses, loop, inst.args[0], depth - 1);
  const auto right = inst.op == Op::Mul ? if_small(analyses.function.constant(inst.args[1]))
                                        : slope_of(analyses, loop, inst.args[1], depth - 1);
  if (!left || !right) return std::nullopt;
  if (inst.op == Op::Mul) return if_small(*left * *right);
  return if_small(inst.op == Op::Add ? *left + *right : *left - *right);
}

/// A check under an `if` may be out of range when it does not run, and would then stop the unrolled loop for nothing.
void find_linear_checks(const Analyses& analyses, LoopId loop, Unrolling& unrolling) {
  constexpr int kDepth = 4;
  const ir::Function& function = analyses.function;
  for (BlockId id : analyses.loops[loop].blocks) {
    const ir::Block& block = function[id];
    const bool is_check = block.terminator == ir::Terminator::Branch && fails_at_once(function, block.targets[1]);
    if (!is_check || !analyses.always_runs(id, loop)) continue;
    const ir::Inst& test = function[block.condition];
    if (test.op != Op::ULt || function[test.args[0]].type != ir::kI64) continue;
    if (!analyses.evolution.is_invariant(test.args[1], loop)) continue;
    const std::int64_t slope = slope_of(analyses, loop, test.args[0], kDepth).value_or(0);
    if (slope != 0) unrolling.checks.push_back({block.condition, slope});
  }
}

void find_sums(const Analyses& analyses, LoopId loop, Unrolling& unrolling) {
  const ir::Function& function = analyses.function;
  std::optional<analysis::Recurrences> recurrences;
  for (ValueId phi : phis_of(function, analyses.loops[loop].header)) {
    if (!function[phi].type.is_float()) continue;
    if (!recurrences) recurrences.emplace(analyses, loop);
    const auto reduction = recurrences->reduction(phi);
    if (reduction && reduction->op == Op::FAdd && !reduction->needs_fast) unrolling.sums.push_back(phi);
  }
}

}  // namespace

Unrolling choose_unrolling(const Analyses& analyses, LoopId loop, bool is_chain_bound) {
  if (analyses.function[analyses.loops[loop].header].cold || !analyses.evolution.guard(loop)) return {};
  const std::optional<int> size = size_of(analyses, loop);
  if (!size || *size > kLargestForTwo || !opt::sole_exit(analyses, loop)) return {};
  const float trips = expected_trips(analyses, loop);
  if (trips < kFewestTripsWithSums) return {};

  Unrolling unrolling;
  find_sums(analyses, loop, unrolling);
  if (unrolling.sums.empty() && (is_chain_bound || trips < kFewestTrips)) return {};
  unrolling.factor = *size <= kLargestForFour ? 4 : 2;
  find_linear_checks(analyses, loop, unrolling);
  return unrolling;
}

}  // namespace lanewise::vplan
