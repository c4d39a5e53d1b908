#include "opt/loops/exit_tests.h"

#include "opt/loops/wide_uses.h"

namespace lanewise::opt {
namespace {

using analysis::Interval;
using analysis::LoopId;
using ir::Op;

constexpr std::int64_t kLargestStep = 1 << 20;
constexpr std::int64_t kLargestWide = std::int64_t{1} << 60;

bool is_small(std::optional<std::int64_t> value) { return value && -kLargestStep <= *value && *value <= kLargestStep; }

/// Narrows the starts and bounds to those at which the counter never wraps, nor does with any of `offsets` added.
void rule_out_wrapping(ExitTest& test, ir::Type type, Interval offsets) {
  Interval values{test.is_signed ? -kLargestWide : 0, kLargestWide};
  if (type != ir::kI64) values = test.is_signed ? Interval::of(type) : Interval{0, UINT32_MAX};
  test.starts = {values.low - offsets.low, values.high - offsets.high};
  if (test.step > 0) {
    test.bounds.high = test.starts.high - (test.step - 1) - test.offset;
  } else {
    test.bounds.low = std::max(test.bounds.low, test.starts.low - (test.step + 1) - test.offset);
  }
}

}  // namespace

std::optional<ExitTest> find_unusual_exit_test(const analysis::Analyses& analyses, LoopId loop) {
  const ir::Function& function = analyses.function;
  const ir::Block& header = function[analyses.loops[loop].header];
  if (header.terminator != ir::Terminator::Branch) return std::nullopt;
  const ir::Inst& comparison = function[header.condition];
  const bool stays_if_true = analyses.loops.contains(loop, header.targets[0]);
  if (ir::info(comparison.op).signature != ir::Signature::IntCompare) return std::nullopt;
  if (stays_if_true == analyses.loops.contains(loop, header.targets[1])) return std::nullopt;
  const bool left_moves = analyses.evolution.is_invariant(comparison.args[1], loop);
  const bool is_equality = comparison.op == Op::Eq || comparison.op == Op::Ne;
  const bool is_unsigned = comparison.op == Op::ULt || comparison.op == Op::ULe;
  const bool is_inclusive = !is_equality && (comparison.op == Op::SLe || comparison.op == Op::ULe) == stays_if_true;

  ExitTest test{.loop = loop, .is_signed = !is_unsigned, .bound = comparison.args[left_moves ? 1 : 0]};
  test.counter = comparison.args[left_moves ? 0 : 1];
  const std::int64_t outer_offset = strip_offset(function, test.counter);
  std::int64_t inner_offset = outer_offset;
  std::int64_t offset = outer_offset;
  if (const ir::Inst& inst = function[test.counter]; ir::is_extension(inst.op)) {
    if (is_unsigned || inst.type != ir::kI64) return std::nullopt;
    test.is_signed = inst.op == Op::SExt;
    test.counter = inst.args[0];
    inner_offset = strip_offset(function, test.counter);
    offset += inner_offset;
  }
  const ir::Type type = function[test.counter].type;
  const bool is_usual = type == ir::kI64 && offset == 0 && !is_equality && !is_inclusive;
  if (is_usual || type.bits() < 32 || !analyses.evolution.is_invariant(test.bound, loop)) return std::nullopt;
  if (analyses.evolution.carrier(test.counter) != loop) return std::nullopt;
  const auto induction = analyses.evolution.induction(test.counter);
  if (!induction || !is_small(induction->step.as_constant()) || induction->step.constant == 0) return std::nullopt;

  test.step = induction->step.constant;
  const bool approaches = is_equality ? std::abs(test.step) == 1 && (comparison.op == Op::Ne) == stays_if_true
                                      : (test.step > 0) == (left_moves == stays_if_true);
  if (!approaches) return std::nullopt;
  test.must_not_start_past_end = is_equality;
  test.offset = -offset;
  if (is_inclusive) test.offset += test.step > 0 ? 1 : -1;

  Interval offsets = analysis::hull({0, 0}, {inner_offset, inner_offset});
  if (type != ir::kI64) {
    WideUses uses = find_wide_uses(analyses, test.counter, test.step, test.is_signed);
    // An equality does not say whether its operands have a sign.
    if (!uses.has_extension && is_equality && function[test.bound].type == type) {
      test.is_signed = false;
      uses = find_wide_uses(analyses, test.counter, test.step, test.is_signed);
    }
    // A narrow counter that is no subscript is better left narrow.
    if (!uses.has_extension) return std::nullopt;
    test.wide_uses = uses.values;
    offsets = hull(offsets, uses.offsets);
  }
  test.bounds = {is_unsigned ? 0 : -kLargestWide, kLargestWide};
  rule_out_wrapping(test, type, offsets);
  return test;
}

}  // namespace lanewise::opt
