#include "opt/loops/reverse_loops.h"

#include "analysis/dependences.h"
#include "analysis/recurrences.h"
#include "opt/loops/modulo.h"
#include "opt/loops/rewriter.h"
#include "opt/scalar/promote_elements.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

constexpr int kLargestToReverse = 800;  // Instructions.
/// Accesses up to this far apart are shuffled as records.
constexpr std::int64_t kWidestRecord = 8;

struct Reversal {
  LoopId loop;
};

class Reverser : public RewriterOf<Reversal> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Reversal& reversal, Values initial) override {
    const LoopId loop = reversal.loop;
    note(loop, Rewrite::Reversed);
    const analysis::Guard guard = *analyses_.evolution.guard(loop);
    copy_unless_within({guard.start, guard.bound}, kModerate, loop, initial);
    if (!builder_.reachable()) return;

    // A counter that stepped by -1 keeps its values. For any other, the new one starts at 0.
    const std::size_t counter = phi_index(guard.counter);
    const bool keeps_counter = guard.step == -1;
    const ValueId trips = emit_trips(loop);
    const ValueId end = keeps_counter ? builder_.binary(Op::Add, initial[counter], 1) : trips;
    Values first = initial;
    first[counter] = keeps_counter ? builder_.binary(Op::Add, mapped(guard.bound), 1) : builder_.i64(0);
    const Values last = count_up(loop, first, end, [&](const Values& now) {
      const ValueId written_before = builder_.binary(Op::Sub, builder_.binary(Op::Add, end, -1), now[counter]);
      Values values = with_inductions_after(loop, initial, written_before, now);
      if (keeps_counter) values[counter] = now[counter];
      Values next = copy_iteration(loop, values, Test::Stay);
      if (builder_.reachable()) next[counter] = builder_.binary(Op::Add, now[counter], 1);
      return next;
    });
    leave(loop, with_inductions_after(loop, initial, trips, last));
  }
};

bool has_falling_induction(const analysis::Analyses& analyses, LoopId loop) {
  return std::ranges::any_of(phis_of(analyses.function, analyses.loops[loop].header), [&](ValueId phi) {
    const std::optional<analysis::Induction> induction = analyses.evolution.induction(phi);
    return induction && induction->step.constant < 0;
  });
}

/// As in `x[n - 1 - i]`.
bool subtracts_counter(const analysis::Analyses& analyses, LoopId loop, ValueId counter) {
  for (BlockId block : analyses.loops[loop].blocks) {
    for (ValueId value : analyses.function.insts_of(block)) {
      if (analyses.function[value].op == Op::Sub && analyses.function[value].args[1] == counter) return true;
    }
  }
  return false;
}

/// The stride of a subscript, but for where it is clamped or wraps; or 0. A quotient has that of its dividend.
std::int64_t usual_stride(const analysis::Analyses& analyses, LoopId loop, ValueId subscript) {
  const ir::Inst& inst = analyses.function[subscript];
  if (analyses.evolution.is_invariant(subscript, loop)) return 0;
  if (const auto modulo = as_modulo(analyses.function, subscript))
    return constant_stride(analyses, modulo->dividend, loop).value_or(0);
  const bool divides = inst.op == Op::SDiv || inst.op == Op::UDiv || inst.op == Op::AShr || inst.op == Op::LShr;
  if (divides && analyses.function.constant(inst.args[1]) > 0) return usual_stride(analyses, loop, inst.args[0]);
  if (inst.op == Op::SMin || inst.op == Op::SMax) {
    const bool left_moves = analyses.evolution.is_invariant(inst.args[1], loop);
    if (left_moves || analyses.evolution.is_invariant(inst.args[0], loop))
      return usual_stride(analyses, loop, inst.args[left_moves ? 0 : 1]);
  }
  return constant_stride(analyses, subscript, loop).value_or(0);
}

bool walks_down(Kernel& kernel, LoopId loop) {
  const ir::Function& function = kernel.function();
  int balance = 0;
  for (ValueId access : kernel.accesses().of(loop)) {
    if (!is_plain_access(function[access])) return false;
    const ValueId index = function[access].args[1];
    std::int64_t stride = constant_stride(kernel.analyses(), index, loop).value_or(0);
    if (stride == 0 && function[index].op == Op::Subscript)
      stride = usual_stride(kernel.analyses(), loop, function[index].args[1]);
    if (stride != 0 && -kWidestRecord <= stride && stride <= kWidestRecord) balance += stride < 0 ? 1 : -1;
  }
  return balance > 0;
}

/// Whether its header only tests, it calls nothing, and the loops in it end.
bool has_plain_body(const analysis::Analyses& analyses, LoopId id) {
  const analysis::Loop& loop = analyses.loops[id];
  for (BlockId block : loop.blocks) {
    if (!analyses.trip_counts[analyses.loops.innermost(block)]) return false;
    for (ValueId value : analyses.function.insts_of(block)) {
      const Op op = analyses.function[value].op;
      const bool is_access = (op == Op::Load || op == Op::Store) && block != loop.header;
      if (!ir::has(op, ir::kPure) && op != Op::Phi && !is_access) return false;
    }
  }
  return true;
}

bool is_order_free(const analysis::Analyses& analyses, LoopId loop) {
  const analysis::Recurrences recurrences(analyses, loop);
  for (ValueId phi : phis_of(analyses.function, analyses.loops[loop].header)) {
    if (analyses.evolution.induction(phi)) continue;
    const std::optional<analysis::Reduction> reduction = recurrences.reduction(phi);
    if (!reduction || !reduction->is_order_free()) return false;
  }
  const analysis::Shapes shapes(analyses, loop);
  const auto dependences = analysis::find_dependences(analyses, loop, shapes);
  return dependences && shapes.assumed_not_to_wrap().empty() &&
         std::ranges::all_of(*dependences, &analysis::Dependence::within_iteration);
}

bool would_gain(Kernel& kernel, LoopId id) {
  const analysis::Analyses& analyses = kernel.analyses();
  const analysis::Loop& loop = analyses.loops[id];
  const std::optional<analysis::TripCount>& trips = analyses.trip_counts[id];
  if (!trips || !trips->exact || loop.blocks.size() > kLargestToReverse || analyses.function[loop.header].cold)
    return false;
  const analysis::Guard guard = *analyses.evolution.guard(id);
  if (guard.inclusive || !guard.is_signed || analyses.function[guard.counter].type != ir::kI64) return false;
  if (!has_falling_induction(analyses, id) && !subtracts_counter(analyses, id, guard.counter)) return false;
  return analyses.dominators.reachable(loop.header) && size_of(analyses, id) <= kLargestToReverse &&
         walks_down(kernel, id) && sole_exit(analyses, id) && has_plain_body(analyses, id);
}

bool stores_fixed_element(Kernel& kernel, LoopId loop) {
  return std::ranges::any_of(kernel.accesses().of(loop), [&](ValueId access) {
    const ir::Inst& inst = kernel.function()[access];
    return inst.op == Op::Store && kernel.analyses().evolution.is_invariant(inst.args[1], loop);
  });
}

std::vector<Reversal> find_reversals(Kernel& kernel) {
  const analysis::Loops& loops = kernel.analyses().loops;
  std::vector<Reversal> reversals;
  // Inner loops come first.
  for (std::size_t k = loops.all().size(); k-- > 0;) {
    const auto loop = static_cast<LoopId>(k);
    if (!reversals.empty() && loops.contains(loop, loops[reversals.back().loop].header)) continue;
    if (would_gain(kernel, loop) && is_order_free(kernel.analyses(), loop)) reversals.push_back({loop});
  }
  return reversals;
}

}  // namespace

void reverse_loops(Kernel& kernel) {
  // State in an element is a dependence, but in a variable it may be a reduction.
  for (LoopId loop : kernel.analyses().loops.all().ids()) {
    if (!would_gain(kernel, loop) || !stores_fixed_element(kernel, loop)) continue;
    promote_elements_early(kernel);
    break;
  }
  rewrite_loops<Reverser>(kernel, find_reversals);
}

}  // namespace lanewise::opt
