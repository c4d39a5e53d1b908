#include "opt/loops/count_upwards.h"

#include "opt/loops/borders.h"
#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

constexpr int kLargestToCountUp = 800;  // Instructions.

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

/// Whether the body reads the counter only as `total - counter`.
bool is_only_subtracted(const analysis::Analyses& analyses, LoopId loop, ValueId counter) {
  const ir::Function& function = analyses.function;
  const ValueId test = function[analyses.loops[loop].header].condition;
  const ValueId next = function[counter].args[1];
  bool is_subtracted = false;
  for (BlockId block : analyses.loops[loop].blocks) {
    for (ValueId value : function.insts_of(block)) {
      const auto is_counter = [&](ValueId operand) { return operand == counter || operand == next; };
      if (value == test || is_counter(value) || std::ranges::none_of(function.args(value), is_counter)) continue;
      if (function[value].op != ir::Op::Sub || !analyses.evolution.is_invariant(function[value].args[0], loop)) {
        return false;
      }
      is_subtracted = true;
    }
  }
  return is_subtracted;
}

template <bool (*gains)(const analysis::Analyses&, LoopId, ValueId)>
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
    if (size_of(analyses, loop) <= kLargestToCountUp && gains(analyses, loop, guard->counter))
      descents.push_back({loop});
  }
  return descents;
}

}  // namespace

void count_upwards(Kernel& kernel) { rewrite_loops<Recounter>(kernel, find_descents<may_be_split>); }

void count_what_is_done(Kernel& kernel) { rewrite_loops<Recounter>(kernel, find_descents<is_only_subtracted>); }

}  // namespace lanewise::opt
