#include "opt/loops/rewriter.h"

#include <bit>

#include "opt/polynomials.h"
#include "opt/scalar/prove_branches.h"
#include "opt/threads/iterations.h"

namespace lanewise::opt {

using ir::Op;

int size_of(const analysis::Analyses& analyses, LoopId loop) {
  int size = 0;
  for (BlockId block : analyses.loops[loop].blocks) {
    ++size;
    for ([[maybe_unused]] ValueId value : analyses.function.insts_of(block)) ++size;
  }
  return size;
}

std::optional<analysis::Guard> upward_guard(const analysis::Analyses& analyses, LoopId loop) {
  if (!analyses.trip_counts[loop]) return std::nullopt;
  const analysis::Guard guard = *analyses.evolution.guard(loop);
  const bool is_plain = guard.is_signed && !guard.inclusive && analyses.function[guard.counter].type == ir::kI64;
  return is_plain && guard.step > 0 ? std::optional(guard) : std::nullopt;
}

ir::Values as_select(const analysis::Analyses& analyses, ValueId value) {
  const ir::Function& function = analyses.function;
  const ir::Inst& inst = function[value];
  if (inst.op == Op::Select) return ir::Values(function.args(inst));
  if (inst.op != Op::Phi || inst.arg_count != 2 || analyses.evolution.carrier(value) != LoopId::none) return {};
  const BlockId fork = analyses.dominators.parent(inst.block);
  if (fork == BlockId::none || function[fork].terminator != ir::Terminator::Branch) return {};
  ir::Values operands{function[fork].condition, ValueId::none, ValueId::none};
  for (int side = 0; side < 2; ++side) {
    const BlockId from = function[inst.block].predecessors[side];
    const auto& before = function[from].predecessors;
    if (from != fork && (before.size() != 1 || before[0] != fork)) return {};
    operands[function[fork].targets[0] == (from == fork ? inst.block : from) ? 1 : 2] = inst.args[side];
  }
  const auto is_real = [&](ValueId operand) { return operand != ValueId::none && function[operand].op != Op::Poison; };
  return std::ranges::all_of(operands, is_real) ? operands : ir::Values{};
}

void LoopRewriter::copy_counting_from_zero(LoopId loop, ir::Values initial) {
  const analysis::Guard guard = *analyses_.evolution.guard(loop);
  const std::size_t counter = phi_index(guard.counter);
  const ValueId length = emit(analyses_.trip_counts[loop]->distance);
  initial[counter] = builder_.i64(0);
  const ir::Values phis = open_loop(loop, initial);
  builder_.function()[phis[counter]].imm = -1;  // It no longer holds the variable of that name.
  ir::Values values = phis;
  values[counter] = builder_.binary(guard.step > 0 ? Op::Add : Op::Sub, mapped(guard.start), phis[counter]);
  replace_test(loop, builder_.binary(Op::SLt, phis[counter], length));
  ir::Values next = copy_iteration(loop, values);
  if (builder_.reachable()) next[counter] = builder_.binary(Op::Add, phis[counter], std::abs(guard.step));
  close_loop(phis, next);
}

void LoopRewriter::copy_unless(ValueId condition, LoopId loop, const ir::Values& initial, bool is_rare) {
  if (builder_.outcome(condition) == true) return;
  ir::Join holds(builder_);
  holds.arrive_if(condition, {}, is_rare);
  if (builder_.reachable()) Copier::copy_loop(loop, initial);
  holds.start();
}

void LoopRewriter::copy_unless_within(const ir::Values& values, std::int64_t distance, LoopId loop,
                                      const ir::Values& initial) {
  const analysis::Interval interval{-distance, distance};
  ValueId all = builder_.boolean(true);
  for (ValueId value : values) {
    if (!analyses_.ranges[value].within(interval))
      all = builder_.binary(Op::And, all, is_within(mapped(value), interval));
  }
  copy_unless(all, loop, initial, /*is_rare=*/true);
}

void LoopRewriter::leave(LoopId loop, const ir::Values& values) {
  if (builder_.reachable()) copy_iteration(loop, values, Test::Leave);
}

ValueId LoopRewriter::emit(const analysis::Polynomial& polynomial, ir::Type type) {
  return emit_polynomial(builder_, polynomial, type, [&](ValueId atom) { return mapped(atom); });
}

ValueId LoopRewriter::emit_trips(LoopId loop) {
  const analysis::Guard guard = *analyses_.evolution.guard(loop);
  const bool is_plain = guard.step == 1 && source_.constant(guard.start) == 0 && analyses_.ranges[guard.bound].low >= 0;
  return is_plain && !guard.inclusive ? mapped(guard.bound) : threads::emit_trip_count(builder_, *this, guard);
}

ValueId LoopRewriter::emit_groups(LoopId loop) {
  const analysis::TripCount& count = *analyses_.trip_counts[loop];
  if (count.stride > kModerate) return emit_trips(loop);
  const ValueId padded = emit(analysis::Polynomial(count.distance).add(count.stride - 1));
  const auto stride = static_cast<std::uint64_t>(count.stride);
  return std::has_single_bit(stride) ? builder_.binary(Op::AShr, padded, std::countr_zero(stride))
                                     : builder_.binary(Op::SDiv, padded, count.stride);
}

ValueId LoopRewriter::is_within(ValueId value, analysis::Interval interval) {
  return builder_.binary(Op::ULe, builder_.binary(Op::Sub, value, interval.low), interval.high - interval.low);
}

ir::Values LoopRewriter::with_inductions_after(LoopId loop, const ir::Values& initial, ValueId iterations,
                                               ir::Values values) {
  const ir::Values phis = phis_of(source_, analyses_.loops[loop].header);
  for (std::size_t k = 0; k < phis.size(); ++k) {
    const std::optional<analysis::Induction> induction = analyses_.evolution.induction(phis[k]);
    if (!induction) continue;
    const ir::Type type = source_[phis[k]].type;
    const ValueId steps = builder_.resize(type, iterations, /*is_signed=*/false);
    values[k] = builder_.binary(Op::Add, initial[k], builder_.binary(Op::Mul, steps, emit(induction->step, type)));
  }
  return values;
}

std::size_t LoopRewriter::phi_index(ValueId phi) const {
  const ir::Values phis = phis_of(source_, source_[phi].block);
  return std::ranges::find(phis, phi) - phis.begin();
}

void LoopRewriter::replace_test(LoopId loop, ValueId stays) {
  const ir::Block& header = source_[analyses_.loops[loop].header];
  replace(header.condition, analyses_.loops.contains(loop, header.targets[0]) ? stays : builder_.unary(Op::Not, stays));
}

ValueId LoopRewriter::translate(ValueId value) {
  const auto found = replacements_.find(value);
  return found != replacements_.end() ? found->second : Copier::translate(value);
}

void LoopRewriter::note(LoopId loop, Rewrite rewrite) {
  const RewrittenLoop entry{source_[analyses_.loops[loop].header].source_loop, rewrite};
  if (entry.source_loop >= 0 && std::ranges::count(history_.rewritten, entry) == 0) history_.rewritten.push_back(entry);
}

void settle_branches(Kernel& kernel) {
  prove_branches(kernel);
  ir::Function copy = empty_like(kernel.function());
  ir::Builder builder(copy);
  Copier(kernel.analyses(), builder).copy_function();
  kernel.replace(std::move(copy));
}

}  // namespace lanewise::opt
