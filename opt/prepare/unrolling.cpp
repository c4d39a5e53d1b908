#include "opt/prepare/unrolling.h"

#include "opt/copier.h"

namespace lanewise::opt {
namespace {

constexpr int kAlwaysShort = 4;
constexpr int kLongest = 16;
constexpr int kLargestResult = 500;  // Instructions.
constexpr int kWidestRecord = 8;

bool carries_more_than_counters(const analysis::Analyses& analyses, LoopId loop) {
  const ir::Values phis = phis_of(analyses.function, analyses.loops[loop].header);
  return std::ranges::any_of(phis, [&](ValueId phi) { return !analyses.evolution.induction(phi); });
}

/// A loop along a row of a matrix is better vectorized than unrolled; one over taps or coefficients is not.
bool leaves_parent_dense(const analysis::Analyses& analyses, const LoopAccesses& accesses, LoopId loop) {
  const LoopId parent = analyses.loops[loop].parent;
  if (parent == LoopId::none) return false;
  const int widest = carries_more_than_counters(analyses, loop) ? kWidestRecord : kAlwaysShort;
  return std::ranges::all_of(accesses.of(loop), [&](ValueId access) {
    const ir::Inst& inst = analyses.function[access];
    if (!is_plain_access(inst)) return false;
    if (constant_stride(analyses, inst.args[1], loop) != 1) return true;
    const auto stride = constant_stride(analyses, inst.args[1], parent);
    return stride && -widest <= *stride && *stride <= widest;
  });
}

}  // namespace

ir::Table<LoopId, int> choose_full_unrolling(const analysis::Analyses& analyses, const LoopAccesses& accesses) {
  const ir::Function& function = analyses.function;
  const std::size_t loop_count = analyses.loops.all().size();
  ir::Table<LoopId, int> counts(loop_count, -1);
  ir::Table<LoopId, int> sizes(loop_count);
  for (BlockId block : function.order) {
    const LoopId loop = analyses.loops.innermost(block);
    if (loop == LoopId::none) continue;
    for ([[maybe_unused]] ValueId value : function.insts_of(block)) ++sizes[loop];
  }
  for (std::size_t k = loop_count; k-- > 0;) {
    const auto id = static_cast<LoopId>(k);
    const analysis::Loop& loop = analyses.loops[id];
    const auto& trips = analyses.trip_counts[id];
    const std::int64_t count = trips && trips->exact ? trips->constant.value_or(INT64_MAX) : INT64_MAX;
    const bool is_flat = std::ranges::all_of(loop.children, [&](LoopId child) { return counts[child] >= 0; });
    const bool is_small = count <= kLongest && count * sizes[id] <= kLargestResult && is_flat;
    if (count <= 1 || (is_small && (count <= kAlwaysShort || leaves_parent_dense(analyses, accesses, id)))) {
      counts[id] = static_cast<int>(count);
      sizes[id] *= counts[id];
    }
    if (loop.parent != LoopId::none) sizes[loop.parent] += sizes[id];
  }
  return counts;
}

}  // namespace lanewise::opt
