#include "opt/loops/divide_counters.h"

#include <bit>

#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using analysis::Polynomial;
using ir::Op;
using ir::Values;

constexpr int kLargestShift = 20;
constexpr std::int64_t kLargestDivisor = 1 << kLargestShift;

struct Division {
  ValueId value;
  Polynomial first_dividend;
  std::int64_t step;  // Of the result.
};

struct Divisions {
  LoopId loop;
  std::vector<Division> divisions;
};

class Divider : public RewriterOf<Divisions> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Divisions& change, Values initial) override {
    Values results;
    for (const Division& division : change.divisions) {
      const ir::Inst& inst = source_[division.value];
      results.push_back(builder_.binary(inst.op, emit(division.first_dividend), mapped(inst.args[1])));
    }
    const Values phis = open_loop(change.loop, initial);
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (change.divisions[k].step != 0) results[k] = builder_.loop_phi(results[k]);
      replace(change.divisions[k].value, results[k]);
    }
    const Values next = copy_iteration(change.loop, phis);
    for (std::size_t k = 0; k < results.size(); ++k) {
      const std::int64_t step = change.divisions[k].step;
      if (step != 0) builder_.set_next(results[k], builder_.binary(Op::Add, results[k], step));
    }
    close_loop(phis, next);
  }
};

/// What the operation divides by, or 0.
std::int64_t divisor_of(const ir::Function& function, const ir::Inst& inst) {
  const bool is_shift = inst.op == Op::AShr || inst.op == Op::LShr;
  if (inst.type != ir::kI64 || (!ir::is_division(inst.op) && !is_shift && inst.op != Op::And)) return 0;
  const std::int64_t constant = function.constant(inst.args[1]).value_or(0);
  if (constant <= 0 || constant > kLargestDivisor) return 0;
  if (is_shift) return constant <= kLargestShift ? std::int64_t{1} << constant : 0;
  if (inst.op == Op::And) return std::has_single_bit(static_cast<std::uint64_t>(constant) + 1) ? constant + 1 : 0;
  return constant;
}

std::optional<Division> as_division(const analysis::Analyses& analyses, LoopId loop, ValueId value) {
  const ir::Inst& inst = analyses.function[value];
  const std::int64_t divisor = divisor_of(analyses.function, inst);
  const std::optional<analysis::Guard> guard = divisor > 1 ? analyses.evolution.guard(loop) : std::nullopt;
  if (!guard) return std::nullopt;
  const Polynomial dividend = analyses.evolution.polynomial(inst.args[0]);
  const Polynomial counter = Polynomial::atom(guard->counter);
  const std::int64_t scale = dividend.coefficient_of(guard->counter);
  std::int64_t stride = 0;
  if (scale == 0 || __builtin_mul_overflow(scale, guard->step, &stride) || stride % divisor != 0) return std::nullopt;
  const Polynomial first = Polynomial(dividend).add(Polynomial::atom(guard->start) - counter, scale);
  if (!analyses.evolution.is_invariant(first, loop) || !analyses.ranges.never_wraps(*guard)) return std::nullopt;

  // The dividend must neither overflow nor, where that changes the rounding, be negative.
  const std::optional<analysis::Interval> range = analyses.ranges.of(dividend);
  const bool rounds_down = inst.op == Op::AShr || inst.op == Op::And;
  if (!range || (range->low < 0 && !rounds_down)) return std::nullopt;
  const bool is_remainder = inst.op == Op::SRem || inst.op == Op::URem || inst.op == Op::And;
  return Division{value, first, is_remainder ? 0 : stride / divisor};
}

}  // namespace

void divide_counters(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Divisions> changes;
  for (LoopId loop : analyses.loops.all().ids()) {
    Divisions change{loop};
    for (BlockId block : analyses.loops[loop].blocks) {
      if (analyses.loops.innermost(block) != loop || !analyses.dominators.reachable(block)) continue;
      for (ValueId value : analyses.function.insts_of(block)) {
        if (auto division = as_division(analyses, loop, value)) change.divisions.push_back(std::move(*division));
      }
    }
    // Each takes a register through the loop.
    constexpr std::size_t kMostQuotients = 16;
    if (!change.divisions.empty() && change.divisions.size() <= kMostQuotients) changes.push_back(std::move(change));
  }
  if (!changes.empty()) kernel.replace(copy_with<Divider>(kernel, changes));
}

}  // namespace lanewise::opt
