#include "opt/nests/propose.h"

#include "opt/accesses.h"
#include "opt/loops/rewriter.h"
#include "opt/nests/collapse.h"
#include "opt/nests/reshape.h"
#include "opt/nests/running_totals.h"

namespace lanewise::opt {
namespace {

using ir::Op;

/// Sizes in instructions: of a loop that is copied, of all its copies in a row, and of a nest that is priced.
constexpr std::size_t kLargestCopied = 120;
constexpr std::size_t kLargestUnrolled = 400;
constexpr std::size_t kLargestPriced = 1000;
constexpr int kMostCopies = 8;
/// Accesses up to this far apart are shuffled as records.
constexpr std::int64_t kWidestRecord = 8;

class Proposer {
 public:
  Proposer(const analysis::Analyses& analyses, int vector_bytes)
      : analyses_(analyses), function_(analyses.function), loops_(analyses.loops), vector_bytes_(vector_bytes) {}

  /// One with no alternatives if nothing would help.
  Proposal propose(LoopId id) const {
    const analysis::Loop& loop = loops_[id];
    const ir::Block& header = function_[loop.header];
    if (header.cold || header.hints.is_arranged) return {};
    if (loop.blocks.size() > kLargestCopied || loop.children.size() > 1 || !is_counted(id)) return {};
    const ir::Values values = values_of(id);
    if (loop.children.size() == 1 && is_counted(loop.children[0]) && can_collapse(analyses_, id, values)) {
      return only(
          id, {.kind = Reshaping::Kind::Collapse, .absorbed = function_[loops_[loop.children[0]].header].source_loop});
    }
    if (values.size() > kLargestCopied) return {};
    return loop.children.empty() ? for_innermost(id, values) : for_nest(id);
  }

 private:
  /// How the accesses of a loop step through memory in one of the loops around them.
  struct Steps {
    int unit = 0;
    int far = 0;
  };

  static Proposal only(LoopId loop, const Reshaping& reshaping) { return {loop, loop, {reshaping}}; }

  /// The loop as it is, and with each number of copies that is not too large.
  static Proposal by_factors(LoopId loop, LoopId nest, std::size_t size) {
    Proposal proposal{loop, nest, {Reshaping{}}};
    for (int copies = 2; copies <= kMostCopies && copies * size <= kLargestUnrolled; copies *= 2) {
      proposal.alternatives.push_back({Reshaping::Kind::Unroll, copies});
    }
    return proposal;
  }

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
    if (!trips || !trips->exact || !sole_exit(analyses_, loop)) return false;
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
           bound.low > INT64_MIN + kMostCopies * 2;
  }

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

  /// Whether the loop adds up a row in order, so that only the loop around it, over the rows, can give the lanes.
  bool sums_rows_in_order(LoopId id, const ir::Values& values) const {
    const LoopId parent = loops_[id].parent;
    if (parent == LoopId::none || !has_strict_sum(id) || !counts_plainly(id)) return false;
    if (loops_[parent].blocks.size() > kLargestPriced || !is_counted(parent)) return false;
    const analysis::Guard guard = *analyses_.evolution.guard(id);
    const bool is_rectangle = is_invariant(guard.start, parent) && is_invariant(guard.bound, parent);
    const Steps along = steps_in(id, values, id);
    const Steps across = steps_in(parent, values, id);
    return is_rectangle && along.far <= across.unit && along.unit > 0 && across.far > 0 &&
           values_of(parent).size() <= kLargestPriced;
  }

  Proposal for_innermost(LoopId id, const ir::Values& values) const {
    if (sums_rows_in_order(id, values)) return by_factors(id, loops_[id].parent, values.size());
    for (BlockId block : loops_[id].blocks) {
      const bool branches = function_[block].terminator == ir::Terminator::Branch && !is_check(block);
      const ValueId condition = function_[block].condition;
      if (branches && !function_[block].cold && is_invariant(condition, id))
        return only(id, {Reshaping::Kind::Unswitch, 1, condition});
    }
    if (const int delay = longest_wrap_around(id, values); delay > 0) return only(id, {Reshaping::Kind::Peel, delay});
    for (ValueId value : values) {
      if (function_[value].op != Op::Subscript) continue;
      if (const ValueId stride = stride_in(function_[value].args[1], id); stride != ValueId::none)
        return only(id, {Reshaping::Kind::Version, 1, stride});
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

  Proposal for_nest(LoopId outer) const {
    constexpr std::int64_t kLongestWholeRow = 64;
    constexpr int kVectors = 4;
    const LoopId inner = loops_[outer].children[0];
    if (!loops_[inner].children.empty() || !is_counted(inner) || !counts_plainly(outer) || !counts_plainly(inner))
      return {};
    const analysis::Guard guard = *analyses_.evolution.guard(inner);
    const analysis::Interval moderate{-kModerate, kModerate};
    if (!analyses_.ranges[guard.start].within(moderate) || !analyses_.ranges[guard.bound].within(moderate)) return {};
    const ir::Values phis = phis_of(function_, loops_[outer].header);
    const Steps along = steps_in(inner, values_of(inner), inner);
    if (phis.size() == 1 || along.unit == 0 || along.far > 0 || !only_adds_inner_terms(analyses_, outer)) return {};

    int widest = 1;
    for (ValueId phi : phis) {
      if (phi != analyses_.evolution.guard(outer)->counter) widest = std::max(widest, function_[phi].type.bytes());
    }
    Reshaping interchange{Reshaping::Kind::Interchange,
                          static_cast<int>(analyses_.trip_counts[inner]->constant.value_or(0))};
    if (analyses_.trip_counts[inner]->constant.value_or(INT64_MAX) > kLongestWholeRow) {
      interchange.lanes = vector_bytes_ / widest;
      interchange.copies = interchange.lanes * (phis.size() > 3 ? kVectors / 2 : kVectors);
    }
    return interchange.copies > 1 ? Proposal{outer, outer, {Reshaping{}, interchange}} : Proposal{};
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const analysis::Loops& loops_;
  int vector_bytes_;
};

}  // namespace

std::vector<Proposal> propose_reshapings(Kernel& kernel, int vector_bytes) {
  const analysis::Loops& loops = kernel.analyses().loops;
  const Proposer proposer(kernel.analyses(), vector_bytes);
  std::vector<Proposal> proposals;
  ir::Table<LoopId, std::uint8_t> is_taken(loops.all().size());  // It has a proposal, or lies in a loop that has.
  for (LoopId loop : loops.all().ids()) {
    is_taken[loop] = loops[loop].parent == LoopId::none ? 0 : is_taken[loops[loop].parent];
    if (is_taken[loop] != 0) continue;
    Proposal proposal = proposer.propose(loop);
    if (proposal.alternatives.empty()) continue;
    is_taken[loop] = 1;
    proposals.push_back(std::move(proposal));
  }
  return proposals;
}

}  // namespace lanewise::opt
