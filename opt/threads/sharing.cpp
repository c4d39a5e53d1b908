#include "opt/threads/sharing.h"

#include "ir/frame.h"
#include "opt/copier.h"
#include "opt/outer_values.h"
#include "opt/threads/iterations.h"

namespace lanewise::opt::threads {
namespace {

using ir::Op;
using ir::Values;

class OfferWriter : public Copier {
 public:
  OfferWriter(Kernel& kernel, ir::Builder& builder, std::span<const SharedLoop> shared, const Protocol& protocol)
      : Copier(kernel.analyses(), builder), shared_(shared), protocol_(protocol) {}

 private:
  void copy_loop(LoopId id, Values initial) override {
    const auto found = std::ranges::find(shared_, id, [](const SharedLoop& shared) { return shared.loop.id; });
    if (found == shared_.end()) {
      Copier::copy_loop(id, initial);
      return;
    }
    const IndependentLoop& loop = found->loop;
    const Values phis = phis_of(source_, analyses_.loops[id].header);
    ir::Join declined(builder_);
    ir::Join finished(builder_);
    offer(*found, declined);
    if (builder_.reachable()) finished.arrive(copies_of(phis));

    declined.start();
    Copier::copy_loop(id, initial);
    meet(loop.exit);
    if (builder_.reachable()) finished.arrive(copies_of(phis));

    const Values final_values = finished.start();
    if (!builder_.reachable()) return;
    for (std::size_t k = 0; k < phis.size(); ++k) set_copy(phis[k], final_values[k]);
    set_copy(source_[analyses_.loops[id].header].condition, builder_.boolean(false));
    Values exit_inputs;
    for (ValueId phi : phis_of(source_, loop.exit)) exit_inputs.push_back(mapped(source_[phi].args[0]));
    go_to(loop.exit, exit_inputs);
  }

  /// Goes on where the threads have run the loop, with the header's phis standing for their final values.
  void offer(const SharedLoop& shared, ir::Join& declined) {
    const IndependentLoop& loop = shared.loop;
    builder_.set_line(source_[loop.guard.counter].line);
    const ValueId iterations = emit_trip_count(builder_, *this, loop.guard);
    const ValueId work = emit_work_estimate(builder_, *this, analyses_, loop.id);
    const ValueId capped = builder_.binary(Op::UMin, iterations, protocol_.least_work);
    const ValueId is_small = builder_.binary(Op::ULt, builder_.binary(Op::Mul, capped, work), protocol_.least_work);
    const ValueId is_indivisible = builder_.binary(Op::ULt, iterations, protocol_.least_work > 1 ? 2 : 0);
    declined.arrive_if(builder_.binary(Op::Or, is_small, is_indivisible), {}, /*rest_is_cold=*/true);
    if (!builder_.reachable()) return;

    for (const Reduction& reduction : loop.reductions) pass(source_[reduction.phi].args[0]);
    for (ValueId input : shared.inputs) pass(input);
    const ValueId index = builder_.i64(&shared - shared_.data());
    const ValueId outcome = call(protocol_.share_slot, ir::kI64, {index, iterations, work});
    const auto is = [&](Outcome which) { return builder_.binary(Op::Eq, outcome, static_cast<std::int64_t>(which)); };
    declined.arrive_if(is(Outcome::Declined), {});
    builder_.check(is(Outcome::Done), protocol_.failure_site, {});

    for (const Counter& counter : loop.counters) {
      set_copy(counter.phi, counter_after(builder_, *this, source_, counter, iterations));
    }
    std::int64_t taken = 0;
    for (const Reduction& reduction : loop.reductions) set_copy(reduction.phi, take(taken++, reduction.type));
  }

  ValueId call(int slot, ir::Type result, std::initializer_list<ValueId> args) {
    Values operands{builder_.argument(ir::kI64, slot), builder_.argument(ir::kI64, ir::frame::kContext)};
    operands.append(args);
    return builder_.call(result, operands);
  }

  void pass(ValueId source) {
    ValueId value = mapped(source);
    const ir::Type type = builder_.type_of(value);
    if (type.is_float()) value = builder_.op(Op::Bitcast, ir::integer_type(type.bits()), {value});
    call(protocol_.pass_slot, ir::kVoid, {builder_.resize(ir::kI64, value, /*is_signed=*/false)});
  }

  ValueId take(std::int64_t index, ir::Type type) {
    const ValueId bits = call(protocol_.take_slot, ir::integer_type(type.bits()), {builder_.i64(index)});
    if (type.is_bool()) return builder_.binary(Op::Ne, bits, 0);
    return builder_.op(Op::Bitcast, type, {bits});
  }

  Values copies_of(const Values& values) {
    Values copies;
    for (ValueId value : values) copies.push_back(mapped(value));
    return copies;
  }

  std::span<const SharedLoop> shared_;
  const Protocol& protocol_;
};

/// A hidden loop, such as that over the blocks of a `sum`, counts as the user's loop inside it.
std::int32_t source_loop_of(const analysis::Analyses& analyses, LoopId id) {
  const analysis::Loop& loop = analyses.loops[id];
  const std::int32_t own = analyses.function[loop.header].source_loop;
  return own >= 0 || loop.children.empty() ? own : source_loop_of(analyses, loop.children[0]);
}

}  // namespace

std::vector<SharedLoop> share_loops(Kernel& kernel, const Protocol& protocol) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<SharedLoop> shared;
  for (IndependentLoop& loop : find_independent_loops(analyses)) {
    std::vector<ValueId> inputs = outer_values_of(analyses, loop.id).inputs;
    if (inputs.size() + loop.reductions.size() > kMostPassed) continue;
    const std::int32_t source_loop = source_loop_of(analyses, loop.id);
    shared.push_back({.loop = std::move(loop), .inputs = std::move(inputs), .source_loop = source_loop});
  }
  if (shared.empty()) return shared;

  const auto original = std::make_shared<const ir::Function>(kernel.function());
  for (SharedLoop& loop : shared) loop.kernel = original;
  kernel.replace(copy_with<OfferWriter>(kernel, shared, protocol));
  return shared;
}

}  // namespace lanewise::opt::threads
