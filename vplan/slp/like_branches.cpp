#include "vplan/slp/like_branches.h"

#include "opt/scalar/eliminate_loads.h"
#include "vplan/scalar/writer.h"
#include "vplan/slp/seeds.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

constexpr std::size_t kFewestBlocks = 6;
constexpr int kHeaviestArms = 40;

/// A sum over the operations of its arms and its join's phis, which like hammocks share. Nothing unless all may run.
std::optional<std::uint64_t> outline_of(opt::Kernel& kernel, const Hammock& hammock) {
  const ir::Function& function = kernel.function();
  std::uint64_t outline = hammock.arms.size() << 8 | phis_of(function, hammock.join).size();
  int weight = 0;
  for (BlockId arm : hammock.arms) {
    const auto fails = [&](BlockId target) { return fails_at_once(function, target); };
    if (std::ranges::any_of(ir::live_successors(function, arm), fails)) return std::nullopt;
    for (ValueId value : function.insts_of(arm)) {
      const ir::Inst& inst = function[value];
      const bool is_safe_load = inst.op == Op::Load && kernel.prover().in_bounds(inst.args[1], hammock.head);
      if (inst.array != ir::ArrayId::none && !is_safe_load) return std::nullopt;
      weight += ir::weight(inst.op);
      // Subscripts and their offsets differ from one copy to the next.
      if (inst.type != ir::kI64) outline += std::uint64_t{1} << (16 + static_cast<int>(inst.op) % 48);
    }
  }
  return weight <= kHeaviestArms ? std::optional(outline) : std::nullopt;
}

void find_like_hammocks(opt::Kernel& kernel, LoopId loop, std::vector<Hammock>& found) {
  const analysis::Analyses& analyses = kernel.analyses();
  const std::vector<BlockId>& blocks = analyses.loops[loop].blocks;
  if (!analyses.loops[loop].children.empty() || blocks.size() < kFewestBlocks) return;
  if (like_phis_of(analyses, loop).empty()) return;
  std::vector<Hammock> hammocks;
  std::vector<std::uint64_t> outlines;
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    const bool is_within_last = !hammocks.empty() && hammocks.back().arms.contains(blocks[k]);
    if (is_within_last || !branches_within(analyses, loop, blocks[k])) continue;
    const std::optional<Hammock> hammock = find_hammock(analyses, loop, k);
    const std::optional<std::uint64_t> outline = hammock ? outline_of(kernel, *hammock) : std::nullopt;
    if (!outline) continue;
    hammocks.push_back(*hammock);
    outlines.push_back(*outline);
  }
  std::vector<std::uint64_t> sorted = outlines;
  std::ranges::sort(sorted);
  for (std::size_t k = 0; k < hammocks.size(); ++k) {
    if (std::ranges::equal_range(sorted, outlines[k]).size() > 1) found.push_back(hammocks[k]);
  }
}

class Flattener : public ScalarWriter {
 public:
  /// `hammocks` are in the order of their heads' numbers.
  Flattener(opt::Kernel& kernel, ir::Builder& builder, const std::vector<Hammock>& hammocks)
      : ScalarWriter(kernel.analyses(), builder), hammocks_(hammocks) {}

 private:
  const Hammock* hammock_at(BlockId head) const override {
    const auto found = std::ranges::equal_range(hammocks_, head, {}, &Hammock::head);
    return found.empty() ? nullptr : &found.front();
  }

  const std::vector<Hammock>& hammocks_;
};

}  // namespace

void flatten_like_branches(opt::Kernel& kernel) {
  std::vector<Hammock> hammocks;
  for (LoopId loop : kernel.analyses().loops.all().ids()) find_like_hammocks(kernel, loop, hammocks);
  if (hammocks.empty()) return;
  std::ranges::sort(hammocks, {}, &Hammock::head);
  kernel.replace(opt::copy_with<Flattener>(kernel, hammocks));
  // The arms often load one element.
  opt::eliminate_loads(kernel);
}

}  // namespace lanewise::vplan
