#include "opt/loops/count_upwards.h"

#include "opt/loops/borders.h"
#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

constexpr int kLargestLoop = 800;  // Instructions.
constexpr std::int64_t kModerate = std::int64_t{1} << 56;

struct Descent {
  LoopId loop;
};

class Recounter : public RewriterOf<Descent> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Descent& descent, ir::Values initial) override {
    const analysis::Guard guard = *analyses_.evolution.guard(descent.loop);
    copy_unless_within({guard.start, guard.bound}, kModerate, descent.loop, initial);
    if (builder_.reachable()) copy_counting_from_zero(descent.loop, initial);
  }
};

bool may_be_split(const analysis::Analyses& analyses, LoopId loop, ValueId counter) {
  const auto moves = [&](ValueId operand) {
    return analyses.evolution.polynomial(operand).coefficient_of(counter) != 0;
  };
  for (BlockId block : analyses.loops[loop].blocks) {
    for (ValueId value : analyses.function.insts_of(block)) {
      if (may_mark_border(analyses, loop, value) && std::ranges::any_of(analyses.function.args(value), moves))
        return true;
    }
  }
  return false;
}

std::vector<Descent> find_descents(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Descent> descents;
  // Inner loops come first.
  for (std::size_t k = analyses.loops.all().size(); k-- > 0;) {
    const auto loop = static_cast<LoopId>(k);
    const BlockId header = analyses.loops[loop].header;
    const std::optional<analysis::Guard> guard =
        analyses.trip_counts[loop] ? analyses.evolution.guard(loop) : std::nullopt;
    if (!guard || guard->step != -1 || !guard->is_signed || analyses.function[guard->counter].type != ir::kI64)
      continue;
    const auto lies_inside = [&](const Descent& other) {
      return analyses.loops.contains(loop, analyses.loops[other.loop].header);
    };
    if (analyses.function[header].cold || !analyses.dominators.reachable(header) ||
        std::ranges::any_of(descents, lies_inside))
      continue;
    if (size_of(analyses, loop) <= kLargestLoop && may_be_split(analyses, loop, guard->counter))
      descents.push_back({loop});
  }
  return descents;
}

}  // namespace

void count_upwards(Kernel& kernel) { rewrite_loops<Recounter>(kernel, find_descents); }

}  // namespace lanewise::opt
