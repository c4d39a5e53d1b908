#include "vplan/cost/sequences.h"

#include <tuple>

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

namespace {

auto key_of(const Division& division) {
  return std::tuple(division.op, division.type, division.divisor, division.dividends.low, division.dividends.high,
                    division.divisors.low, division.divisors.high);
}

/// Emits the division in a loop, so that the builder takes out whatever depends on the divisor alone.
ir::BlockId emit_on_trial(ir::Builder& builder, const LoweringRules& rules, const Division& division) {
  const ValueId scalar = division.divisor == Division::Divisor::Constant
                             ? builder.constant(division.type.element(), division.divisors.low)
                             : builder.argument(division.type.element(), 0);
  ValueId divisor = division.type.is_vector() ? builder.op(Op::Broadcast, division.type, {scalar}) : scalar;
  builder.begin_loop();
  const ValueId dividend = builder.loop_phi(divisor);
  if (division.divisor == Division::Divisor::Varying) divisor = builder.loop_phi(divisor);
  ir::Inst inst{.op = division.op, .type = division.type};
  builder.function().set_args(inst, std::array{dividend, divisor});
  Lowering(builder, rules).emit(inst, division.dividends, division.divisors);
  return builder.current();
}

}  // namespace

Operation operation_of(Op op, ir::Type type, ir::Type operand) {
  const bool names_operand = ir::is_comparison(op) || ir::info(op).signature == ir::Signature::Conversion;
  return {op, type, names_operand ? operand.with_lanes(type.lanes) : ir::Type{}};
}

Cost Prices::cost(const Operation& operation) const {
  if (operation.op != Op::Shuffle || !operation.type.is_mask()) return target.cost(operation);
  // As `Lowering::shuffle` does it.
  const ir::Type numbers = rules.lanes_for_mask(operation.type);
  Cost total;
  for (const Operation& step : {Operation{Op::SExt, numbers, operation.type}, Operation{Op::Shuffle, numbers},
                                Operation{Op::SLt, operation.type, numbers}}) {
    total.throughput += target.cost(step).throughput;
    total.latency += target.cost(step).latency;
  }
  return total;
}

Sequence Prices::of(const Division& division) {
  constexpr std::size_t kMostRemembered = 32;
  for (const auto& [known, sequence] : divisions_) {
    if (key_of(known) == key_of(division)) return sequence;
  }
  ir::Function trial;
  ir::Builder builder(trial);
  const ir::BlockId loop = emit_on_trial(builder, rules, division);

  Sequence sequence;
  ir::Table<ValueId, float> ready(trial.insts.size());
  for (ValueId value : trial.insts_of(loop)) {
    const ir::Inst& inst = trial[value];
    if (inst.op == Op::Phi) continue;
    const Cost one = cost(operation_of(inst.op, inst.type, trial[inst.args[0]].type));
    sequence.work.add(inst.op, one, 1);
    for (ValueId arg : trial.args(inst)) ready[value] = std::max(ready[value], ready[arg]);
    ready[value] += one.latency;
    sequence.latency = std::max(sequence.latency, ready[value]);
  }
  if (divisions_.size() < kMostRemembered) divisions_.emplace_back(division, sequence);
  return sequence;
}

}  // namespace lanewise::vplan
