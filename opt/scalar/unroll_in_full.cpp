#include "opt/scalar/unroll_in_full.h"

#include "opt/copier.h"

namespace lanewise::opt {
namespace {

using Counts = ir::Table<LoopId, int>;

constexpr int kAlwaysShort = 4;
constexpr int kLongest = 16;
constexpr int kLargestResult = 500;  // Instructions.
constexpr int kLargestPacked = 1200;
constexpr int kWidestRecord = 8;

bool carries_more_than_counters(const analysis::Analyses& analyses, LoopId loop) {
  const ir::Values phis = phis_of(analyses.function, analyses.loops[loop].header);
  return std::ranges::any_of(phis, [&](ValueId phi) { return !analyses.evolution.induction(phi); });
}

/// Whether it updates the same elements in each iteration of its parent, as a filter does the state of each channel,
/// and its copies could be packed. The state then stays in a register.
bool updates_state(const analysis::Analyses& analyses, const LoopAccesses& accesses, LoopId loop) {
  const LoopId parent = analyses.loops[loop].parent;
  const auto is_cold = [&](BlockId block) { return analyses.function[block].cold; };
  if (parent == LoopId::none || std::ranges::any_of(analyses.loops[loop].blocks, is_cold)) return false;
  bool has_state = false;
  for (ValueId access : accesses.of(loop)) {
    const ir::Inst& inst = analyses.function[access];
    const auto stride = is_plain_access(inst) ? constant_stride(analyses, inst.args[1], loop) : std::nullopt;
    if (stride != 0 && stride != 1) return false;
    if (inst.op != ir::Op::Store) continue;
    const bool is_state = stride == 1 && constant_stride(analyses, inst.args[1], parent) == 0;
    if (!is_state && !analyses.always_runs(inst.block, loop)) return false;
    has_state |= is_state;
  }
  return has_state;
}

/// A loop along a row of a matrix is better vectorized than unrolled; one over taps or coefficients is not.
bool leaves_parent_dense(const analysis::Analyses& analyses, const LoopAccesses& accesses, LoopId loop, int count) {
  const LoopId parent = analyses.loops[loop].parent;
  if (parent == LoopId::none) return false;
  int widest = carries_more_than_counters(analyses, loop) ? kWidestRecord : kAlwaysShort;
  if (updates_state(analyses, accesses, loop)) widest = kLongest;
  return std::ranges::all_of(accesses.of(loop), [&](ValueId access) {
    const ir::Inst& inst = analyses.function[access];
    if (!is_plain_access(inst)) return false;
    const auto own_stride = constant_stride(analyses, inst.args[1], loop);
    if (own_stride != 1 && own_stride != -1) return true;
    const auto stride = constant_stride(analyses, inst.args[1], parent);
    // A short row that the data chooses is one load for each of the parent's lanes, which saves a sum across lanes.
    if (!stride) return widest == kWidestRecord && count <= kWidestRecord;
    return -widest <= *stride && *stride <= widest;
  });
}

/// Whether the code after a loop sees its values only through the phis at its exits, which can merge several copies.
bool is_closed(const analysis::Analyses& analyses, LoopId loop) {
  const ir::Function& function = analyses.function;
  const auto is_inside = [&](BlockId block) { return analyses.loops.contains(loop, block); };
  const auto is_own = [&](ValueId value) { return !analyses.evolution.is_invariant(value, loop); };
  for (BlockId id : function.order) {
    const ir::Block& block = function[id];
    if (is_inside(id) || (fails_at_once(function, id) && is_inside(block.predecessors[0]))) continue;
    if (block.terminator == ir::Terminator::Branch && is_own(block.condition)) return false;
    for (ValueId value : function.insts_of(id)) {
      const auto args = function.args(value);
      for (std::size_t k = 0; k < args.size(); ++k) {
        if (is_own(args[k]) && !(function[value].op == ir::Op::Phi && is_inside(block.predecessors[k]))) return false;
      }
    }
  }
  return true;
}

/// An inner loop that may end early, and never runs long enough to fill a vector.
bool is_short_search(const analysis::Analyses& analyses, LoopId loop) {
  constexpr std::size_t kLargestFunction = 2000;  // Each such loop takes a walk of it.
  const auto& trips = analyses.trip_counts[loop];
  const analysis::Loop& nest = analyses.loops[loop];
  if (!trips || trips->exact || trips->constant.value_or(INT64_MAX) > kWidestRecord) return false;
  return nest.parent != LoopId::none && nest.children.empty() && analyses.function.insts.size() <= kLargestFunction &&
         is_closed(analyses, loop);
}

/// The trip count if it is constant and short enough to consider, and otherwise -1.
int short_count(const analysis::Analyses& analyses, LoopId loop) {
  const auto& trips = analyses.trip_counts[loop];
  if (is_short_search(analyses, loop)) return static_cast<int>(*trips->constant);
  const bool is_short = trips && trips->exact && trips->constant && *trips->constant <= kLongest;
  return is_short && sole_exit(analyses, loop) ? static_cast<int>(*trips->constant) : -1;
}

/// For each loop, its trip count if it is better written out, and otherwise -1. Empty if there is none.
Counts choose_loops(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  const auto& loops = analyses.loops.all();
  bool has_short_loop = false;
  for (LoopId loop : loops.ids()) has_short_loop |= short_count(analyses, loop) >= 0;
  if (!has_short_loop) return {};

  ir::Table<LoopId, int> sizes(loops.size());
  for (BlockId block : analyses.function.order) {
    const LoopId loop = analyses.loops.innermost(block);
    if (loop == LoopId::none) continue;
    for ([[maybe_unused]] ValueId value : analyses.function.insts_of(block)) ++sizes[loop];
  }
  Counts counts(loops.size(), -1);
  const auto is_chosen = [&](LoopId loop) { return counts[loop] >= 0; };
  bool has_chosen = false;
  // Inner loops come first, so that a loop's size includes their copies.
  for (std::size_t k = loops.size(); k-- > 0;) {
    const auto loop = static_cast<LoopId>(k);
    if (const int count = short_count(analyses, loop); count >= 0) {
      const int size = count * sizes[loop];
      const bool fits =
          size <= kLargestResult || (size <= kLargestPacked && updates_state(analyses, kernel.accesses(), loop));
      const bool is_small = fits && std::ranges::all_of(loops[loop].children, is_chosen);
      if (count <= 1 || (is_small && (count <= kAlwaysShort || !analyses.trip_counts[loop]->exact ||
                                      leaves_parent_dense(analyses, kernel.accesses(), loop, count)))) {
        counts[loop] = count;
        sizes[loop] *= count;
        has_chosen = true;
      }
    }
    if (loops[loop].parent != LoopId::none) sizes[loops[loop].parent] += sizes[loop];
  }
  return has_chosen ? counts : Counts{};
}

class Unroller : public Copier {
 public:
  Unroller(Kernel& kernel, ir::Builder& builder, const Counts& counts)
      : Copier(kernel.analyses(), builder), counts_(counts), history_(kernel.history) {}

 private:
  void copy_loop(LoopId loop, ir::Values values) override {
    if (counts_[loop] < 0) {
      Copier::copy_loop(loop, values);
      return;
    }
    for (int k = 0; k < counts_[loop] && builder_.reachable(); ++k) values = copy_iteration(loop, values, Test::Stay);
    if (builder_.reachable()) copy_iteration(loop, values, Test::Leave);
    const std::int32_t source_loop = source_[analyses_.loops[loop].header].source_loop;
    if (source_loop >= 0) history_.unrolled[source_loop] = counts_[loop];
  }

  const Counts& counts_;
  History& history_;
};

}  // namespace

void unroll_in_full(Kernel& kernel) {
  const Counts counts = choose_loops(kernel);
  if (counts.size() > 0) kernel.replace(copy_with<Unroller>(kernel, counts));
}

}  // namespace lanewise::opt
