#include "analysis/dependences.h"
#include "opt/accesses.h"
#include "opt/copier.h"
#include "opt/nests/collapse.h"
#include "opt/nests/reshape.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using Kind = Reshaping::Kind;

/// In instructions: a larger loop is not copied.
constexpr int kLargestCopied = 120;
constexpr int kLargestJammed = 48;
constexpr int kRowsInTile = 4;
constexpr int kRowsTransposed = 8;
/// Accesses up to this far apart are shuffled as records.
constexpr std::int64_t kWidestRecord = 8;

class Chooser {
 public:
  explicit Chooser(const analysis::Analyses& analyses)
      : analyses_(analyses), function_(analyses.function), loops_(analyses.loops) {}

  Reshaping choose(LoopId id) const {
    const analysis::Loop& loop = loops_[id];
    if (function_[loop.header].cold || loop.blocks.size() > kLargestCopied || loop.children.size() > 1 ||
        !is_counted(id))
      return {};
    const ir::Values values = values_of(id);
    if (loop.children.size() == 1 && loops_[loop.children[0]].children.empty() && is_counted(loop.children[0]) &&
        can_collapse(analyses_, id, values)) {
      return {.kind = Kind::Collapse, .absorbed = function_[loops_[loop.children[0]].header].source_loop};
    }
    if (values.size() > kLargestCopied) return {};
    return loop.children.empty() ? for_innermost(id, values) : for_nest(id, values);
  }

 private:
  /// How the accesses of a loop step through memory in one of the loops around them.
  struct Steps {
    int unit = 0;
    int far = 0;
  };

  ir::Values values_of(LoopId loop) const {
    ir::Values values;
    for (BlockId block : loops_[loop].blocks) {
      for (ValueId value : function_.insts_of(block)) values.push_back(value);
    }
    return values;
  }

  bool is_invariant(ValueId value, LoopId loop) const { return analyses_.evolution.is_invariant(value, loop); }
  bool is_check(BlockId block) const {
    return std::ranges::any_of(function_[block].successors(), [&](BlockId target) {
      return function_[target].terminator == ir::Terminator::Fail && function_[target].predecessors.size() == 1;
    });
  }

  /// A loop whose header only tests its counter, and that nothing else leaves but failed checks.
  bool is_counted(LoopId loop) const {
    const auto& trips = analyses_.trip_counts[loop];
    if (!trips || !trips->exact) return false;
    const BlockId header = loops_[loop].header;
    for (ValueId value : function_.insts_of(header)) {
      if (function_[value].op != Op::Phi && value != function_[header].condition) return false;
    }
    return std::ranges::all_of(loops_[loop].blocks, [&](BlockId block) {
      const auto stays = [&](BlockId target) { return loops_.contains(loop, target); };
      return block == header || is_check(block) || std::ranges::all_of(function_[block].successors(), stays);
    });
  }

  /// Whether it counts up by one, far from the ends of `I64`.
  bool counts_plainly(LoopId loop) const {
    const analysis::Guard guard = *analyses_.evolution.guard(loop);
    const analysis::Interval bound = analyses_.ranges[guard.bound];
    return guard.step == 1 && guard.is_signed && !guard.inclusive && function_[guard.counter].type == ir::kI64 &&
           bound.low > INT64_MIN + kRowsTransposed * 2;
  }

  std::size_t phi_count(LoopId loop) const { return phis_of(function_, loops_[loop].header).size(); }

  Steps steps_in(LoopId loop, const ir::Values& values, LoopId innermost) const {
    Steps steps;
    for (ValueId value : values) {
      const ir::Inst& inst = function_[value];
      if ((inst.op != Op::Load && inst.op != Op::Store) || loops_.innermost(inst.block) != innermost) continue;
      const std::int64_t stride = constant_stride(analyses_, inst.args[1], loop).value_or(INT64_MAX);
      if (stride == 1) ++steps.unit;
      if (stride > kWidestRecord || stride < -kWidestRecord) ++steps.far;
    }
    return steps;
  }

  bool has_strict_sum(LoopId loop) const {
    return std::ranges::any_of(phis_of(function_, loops_[loop].header), [&](ValueId phi) {
      const ir::Inst& next = function_[function_[phi].args[1]];
      return (next.op == Op::FAdd || next.op == Op::FSub || next.op == Op::Fma || next.op == Op::FMul) &&
             (next.flags & ir::kFast) == 0;
    });
  }

  Reshaping for_innermost(LoopId id, const ir::Values& values) const {
    const LoopId parent = loops_[id].parent;
    if (parent != LoopId::none && has_strict_sum(id) && values.size() <= kLargestJammed && counts_plainly(id) &&
        is_counted(parent)) {
      const analysis::Guard guard = *analyses_.evolution.guard(id);
      const bool is_rectangle = is_invariant(guard.start, parent) && is_invariant(guard.bound, parent);
      const Steps along = steps_in(id, values, id);
      if (is_rectangle && along.far == 0 && along.unit > 0 && steps_in(parent, values, id).far > 0)
        return {Kind::Unroll, kRowsTransposed};
    }
    for (BlockId block : loops_[id].blocks) {
      const bool branches = function_[block].terminator == ir::Terminator::Branch && !is_check(block);
      const ValueId condition = function_[block].condition;
      if (branches && !function_[block].cold && is_invariant(condition, id)) return {Kind::Unswitch, 1, condition};
    }
    if (const int delay = longest_wrap_around(id, values); delay > 0) return {Kind::Peel, delay};
    for (ValueId value : values) {
      if (function_[value].op != Op::Subscript) continue;
      if (const ValueId stride = stride_in(function_[value].args[1], id); stride != ValueId::none)
        return {Kind::Version, 1, stride};
    }
    return {};
  }

  /// Of those that are subscripts, or 0.
  int longest_wrap_around(LoopId loop, const ir::Values& values) const {
    int delay = 0;
    for (ValueId value : values) {
      if (function_[value].op != Op::Subscript) continue;
      const auto wrap_around = as_wrap_around(analyses_, loop, function_[value].args[1]);
      if (wrap_around) delay = std::max(delay, wrap_around->delay);
    }
    if (delay == 0 || !counts_plainly(loop)) return 0;
    return analyses_.ranges[analyses_.evolution.guard(loop)->start].high <= ir::kMaxExtent ? delay : 0;
  }

  /// The scalar parameter by which a subscript steps, as BLAS routines have one.
  ValueId stride_in(ValueId subscript, LoopId loop) const {
    const auto is_parameter = [&](ValueId value) {
      const ir::Inst& inst = function_[function_[value].op == Op::SExt ? function_[value].args[0] : value];
      return inst.op == Op::Argument && (inst.flags & ir::kExtent) == 0;
    };
    for (const analysis::Term& term : analyses_.evolution.polynomial(subscript).terms) {
      const ValueId counter = term.factors[term.is_linear() ? 0 : 1];
      if (term.factors[2] != ValueId::none || analyses_.evolution.carrier(counter) != loop) continue;
      if (!term.is_linear() && is_parameter(term.factors[0])) return term.factors[0];
      const auto induction = analyses_.evolution.induction(counter);
      if (!induction || induction->step.terms.size() != 1 || !induction->step.terms[0].is_linear()) continue;
      if (is_parameter(induction->step.terms[0].factors[0])) return induction->step.terms[0].factors[0];
    }
    return ValueId::none;
  }

  Reshaping for_nest(LoopId outer, const ir::Values& values) const {
    const LoopId child = loops_[outer].children[0];
    LoopId innermost = child;
    if (loops_[child].children.size() == 1) innermost = loops_[child].children[0];
    if (!loops_[innermost].children.empty() || phi_count(outer) != 1 || !is_counted(child) || !is_counted(innermost))
      return {};

    const Steps across = steps_in(outer, values, innermost);
    const Steps along = steps_in(child, values, innermost);
    const bool accumulates = phi_count(innermost) > 1;
    Reshaping reshaping;
    if (child == innermost && along.far > 0 && across.unit > 0) {
      if (across.far == 0 && !accumulates && is_perfect(outer, values)) reshaping = {Kind::Interchange};
      if (across.far > 0 && along.unit > 0 && !accumulates) reshaping = {Kind::Jam, kRowsTransposed};
    } else if (accumulates && across.unit == 0 && along.unit > 0 && along.far == 0 &&
               (child != innermost || !has_strict_sum(child))) {
      const auto& trips = analyses_.trip_counts[child];
      if (shares_vectors(outer, child, values) && !trips->constant) reshaping = {Kind::Jam, kRowsInTile};
    }
    if (reshaping.kind == Kind::Jam &&
        (values.size() > kLargestJammed || !counts_plainly(outer) || !is_straight(outer)))
      return {};
    return reshaping.kind != Kind::None && is_parallel(outer, values) ? reshaping : Reshaping{};
  }

  bool shares_vectors(LoopId outer, LoopId child, const ir::Values& values) const {
    return std::ranges::any_of(values, [&](ValueId value) {
      const ir::Inst& inst = function_[value];
      return inst.op == Op::Load && constant_stride(analyses_, inst.args[1], outer) == 0 &&
             constant_stride(analyses_, inst.args[1], child) == 1;
    });
  }

  /// Whether the outer loop does nothing of its own that could not be done in each inner iteration instead.
  bool is_perfect(LoopId outer, const ir::Values& values) const {
    const analysis::Shapes shapes(analyses_, outer);
    const auto is_own = [&](BlockId block) { return loops_.innermost(block) == outer; };
    const auto may_repeat = [&](ValueId value) {
      const ir::Inst& inst = function_[value];
      return !is_own(inst.block) || ir::has(inst.op, ir::kPure) || inst.block == loops_[outer].header ||
             (inst.op == Op::Load && !shapes.writes(inst.array));
    };
    const auto goes_on = [&](BlockId block) {
      return !is_own(block) || block == loops_[outer].header || function_[block].terminator == ir::Terminator::Jump;
    };
    return std::ranges::all_of(values, may_repeat) && std::ranges::all_of(loops_[outer].blocks, goes_on);
  }

  /// Whether its only branches are the loops' tests and checks.
  bool is_straight(LoopId outer) const {
    return std::ranges::all_of(loops_[outer].blocks, [&](BlockId block) {
      const bool is_header = loops_[loops_.innermost(block)].header == block;
      if (is_header) return loops_.contains(loops_.innermost(block), function_[block].targets[0]);
      return function_[block].predecessors.size() == 1 &&
             (function_[block].terminator == ir::Terminator::Jump || is_check(block));
    });
  }

  /// Whether its iterations are independent, and all run their inner loops over the same ranges.
  bool is_parallel(LoopId outer, const ir::Values& values) const {
    for (LoopId inner = outer; !loops_[inner].children.empty();) {
      inner = loops_[inner].children[0];
      const analysis::Guard guard = *analyses_.evolution.guard(inner);
      if (!is_invariant(guard.start, outer) || !is_invariant(guard.bound, outer)) return false;
    }
    const auto is_movable = [&](ValueId value) {
      const Op op = function_[value].op;
      return ir::has(op, ir::kPure) || op == Op::Phi || op == Op::Load || op == Op::Store;
    };
    const analysis::Shapes shapes(analyses_, outer);
    const auto dependences = analysis::find_dependences(analyses_, outer, shapes);
    return std::ranges::all_of(values, is_movable) && shapes.assumed_not_to_wrap().empty() && dependences &&
           std::ranges::all_of(*dependences, &analysis::Dependence::within_iteration);
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const analysis::Loops& loops_;
};

}  // namespace

std::optional<WrapAround> as_wrap_around(const analysis::Analyses& analyses, LoopId loop, ValueId phi) {
  constexpr int kLongestDelay = 4;
  const analysis::ScalarEvolution& evolution = analyses.evolution;
  if (evolution.carrier(phi) != loop || analyses.function[phi].type != ir::kI64 || evolution.induction(phi))
    return std::nullopt;
  const analysis::Polynomial counter = evolution.polynomial(evolution.guard(loop)->counter);
  for (int delay = 1; delay <= kLongestDelay && evolution.carrier(phi) == loop; ++delay) {
    phi = analyses.function[phi].args[1];
    if (auto offset = (evolution.polynomial(phi) - counter).add(-delay).as_constant())
      return WrapAround{delay, *offset};
  }
  return std::nullopt;
}

Reshapings choose_reshapings(const analysis::Analyses& analyses) {
  const Chooser chooser(analyses);
  Reshapings reshapings;
  for (LoopId loop : analyses.loops.all().ids()) {
    bool is_inside_one = false;
    for (LoopId outer = analyses.loops[loop].parent; outer != LoopId::none && reshapings.size() > 0;
         outer = analyses.loops[outer].parent) {
      is_inside_one |= reshapings[outer].kind != Kind::None;
    }
    const Reshaping reshaping = is_inside_one ? Reshaping{} : chooser.choose(loop);
    if (reshaping.kind == Kind::None) continue;
    reshapings.resize(analyses.loops.all().size());
    reshapings[loop] = reshaping;
  }
  return reshapings;
}

}  // namespace lanewise::opt
