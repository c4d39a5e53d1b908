#include "opt/loops/normalize_counters.h"

#include "opt/loops/exit_tests.h"
#include "opt/loops/rewriter.h"
#include "opt/loops/wide_uses.h"

namespace lanewise::opt {
namespace {

using analysis::Interval;
using ir::Op;
using ir::Values;

constexpr int kLargestCopied = 1000;  // Instructions.

/// An outermost loop. What its tests take is checked once, before it.
struct Nest {
  LoopId loop;
  std::vector<ExitTest> tests;
  std::vector<ExitTest> unproved;  // Some of those.
};

/// Later passes know clamps and tests with a sign, which makes no difference to operands that were extended with zeros.
Op with_sign(Op op) {
  switch (op) {
    case Op::UMin: return Op::SMin;
    case Op::UMax: return Op::SMax;
    case Op::ULt: return Op::SLt;
    case Op::ULe: return Op::SLe;
    default: return op;
  }
}

class Normalizer : public RewriterOf<Nest> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Nest& nest, Values initial) override {
    ValueId all_hold = builder_.boolean(true);
    for (const ExitTest& test : nest.unproved) all_hold = builder_.binary(Op::And, all_hold, emit_conditions(test));
    copy_unless(all_hold, nest.loop, initial, /*is_rare=*/true);
    if (!builder_.reachable()) return;
    tests_ = nest.tests;
    copy_unchanged(nest.loop, initial);
    tests_ = {};
  }

  ValueId widened(const ExitTest& test, ValueId value) { return builder_.resize(ir::kI64, value, test.is_signed); }
  ValueId end_of(const ExitTest& test) {
    return builder_.binary(Op::Add, widened(test, mapped(test.bound)), test.offset);
  }

  ValueId emit_conditions(const ExitTest& test) {
    const ValueId start = widened(test, mapped(source_[test.counter].args[0]));
    const ValueId bound_fits = is_within(widened(test, mapped(test.bound)), test.bounds);
    const ValueId both_fit = builder_.binary(Op::And, is_within(start, test.starts), bound_fits);
    if (!test.must_not_start_past_end) return both_fit;
    const ValueId end = end_of(test);
    const ValueId is_ahead =
        test.step > 0 ? builder_.binary(Op::SLe, start, end) : builder_.binary(Op::SLe, end, start);
    return builder_.binary(Op::And, both_fit, is_ahead);
  }

  void copy_unchanged(LoopId loop, Values initial) override {
    const auto test = std::ranges::find(tests_, loop, &ExitTest::loop);
    if (test == tests_.end()) {
      RewriterOf::copy_unchanged(loop, initial);
      return;
    }
    const std::size_t index = phi_index(test->counter);
    const ValueId end = end_of(*test);
    initial[index] = widened(*test, initial[index]);
    const Values phis = open_loop(loop, initial);
    const ValueId counter = phis[index];
    Values values = phis;
    values[index] = builder_.resize(source_[test->counter].type, counter, /*is_signed=*/true);

    replace_test(loop,
                 test->step > 0 ? builder_.binary(Op::SLt, counter, end) : builder_.binary(Op::SLt, end, counter));
    open_counters_.push_back({&*test, counter});
    Values next = copy_iteration(loop, values);
    open_counters_.pop_back();
    if (builder_.reachable()) next[index] = builder_.binary(Op::Add, counter, test->step);
    close_loop(phis, next);
  }

  struct WideCounter {
    const ExitTest* test;
    ValueId value;
  };

  ValueId translate(ValueId value) override {
    const auto is_used = [&](const WideCounter& counter) { return counter.test->wide_uses.contains(value); };
    const WideCounter* counter = std::ranges::find_if(open_counters_, is_used);
    if (counter == open_counters_.end()) return RewriterOf::translate(value);
    const ir::Inst& inst = source_[value];
    if (ir::is_extension(inst.op)) return from_wide_counter(*counter, inst.args[0]);
    const ValueId wide = from_wide_counter(*counter, value);
    return inst.type.is_bool() ? wide : builder_.convert(Op::Narrow, inst.type, wide);
  }

  ValueId from_wide_counter(const WideCounter& counter, ValueId value) {
    const ExitTest& test = *counter.test;
    if (analyses_.evolution.is_invariant(value, test.loop)) return widened(test, mapped(value));
    ValueId operand = value;
    if (const std::int64_t offset = strip_offset(source_, operand); operand == test.counter)
      return builder_.binary(Op::Add, counter.value, offset);
    const ir::Inst& inst = source_[value];
    const ValueId left = from_wide_counter(counter, inst.args[inst.arg_count - 2]);
    const ValueId right = from_wide_counter(counter, inst.args[inst.arg_count - 1]);
    return inst.op == Op::Select ? builder_.select(mapped(inst.args[0]), left, right)
                                 : builder_.binary(with_sign(inst.op), left, right);
  }

  std::span<const ExitTest> tests_;
  ir::SmallVector<WideCounter> open_counters_;
};

bool is_proved(Kernel& kernel, const ExitTest& test) {
  const analysis::Analyses& analyses = kernel.analyses();
  const auto range_of = [&](ValueId value) {
    const Interval range = analyses.ranges[value];
    const bool is_narrow = analyses.function[value].type != ir::kI64;
    return is_narrow && !test.is_signed && range.low < 0 ? Interval{0, UINT32_MAX} : range;
  };
  const Interval start = range_of(analyses.function[test.counter].args[0]);
  const Interval bound = range_of(test.bound);
  if (!start.within(test.starts) || !bound.within(test.bounds)) return false;
  if (!test.must_not_start_past_end) return true;
  return test.step > 0 ? start.high <= bound.low + test.offset : bound.high + test.offset <= start.low;
}

std::vector<Nest> find_nests(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Nest> nests;
  LoopId outermost = LoopId::none;
  for (LoopId loop : analyses.loops.all().ids()) {
    if (analyses.loops[loop].parent == LoopId::none) outermost = loop;
    const BlockId header = analyses.loops[loop].header;
    if (analyses.function[header].cold || !analyses.dominators.reachable(header)) continue;
    const std::optional<ExitTest> test = find_unusual_exit_test(analyses, loop);
    if (!test || !analyses.loops.contains(outermost, header)) continue;
    const bool is_fixed = analyses.evolution.is_invariant(test->bound, outermost) &&
                          analyses.evolution.is_invariant(analyses.function[test->counter].args[0], outermost);
    const bool needs_check = !is_proved(kernel, *test);
    // A narrow counter that differs between the lanes of an outer loop is better left narrow.
    if (!is_fixed && (needs_check || analyses.function[test->counter].type != ir::kI64)) continue;
    if (needs_check &&
        (analyses.loops[outermost].blocks.size() > kLargestCopied || size_of(analyses, outermost) > kLargestCopied))
      continue;
    if (nests.empty() || nests.back().loop != outermost) nests.push_back({outermost});
    nests.back().tests.push_back(*test);
    if (needs_check) nests.back().unproved.push_back(*test);
  }
  return nests;
}

}  // namespace

void normalize_counters(Kernel& kernel) { rewrite_loops<Normalizer>(kernel, find_nests); }

}  // namespace lanewise::opt
