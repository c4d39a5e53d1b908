#include "vplan/scalar/writer.h"

#include <cstdlib>

#include "analysis/recurrences.h"

namespace lanewise::vplan {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;
using ir::Values;

bool ScalarWriter::is_settled(ValueId condition) const {
  return unrolling_ != nullptr &&
         std::ranges::count(unrolling_->checks, condition, &Unrolling::LinearCheck::condition) != 0;
}

ir::Inst ScalarWriter::with_mask(ValueId value) {
  ir::Inst inst = with_mapped_args(value);
  const bool is_access = inst.op == Op::Load || inst.op == Op::Store;
  if (is_access && arm_runs_ != ValueId::none) inst.args[inst.arg_count++] = arm_runs_;
  return inst;
}

// Flattening.

void ScalarWriter::copy_branch(BlockId block) {
  const Hammock* hammock = hammock_at(block);
  if (hammock == nullptr || builder_.outcome(mapped(source_[block].condition))) return Copier::copy_branch(block);
  flatten(*hammock);
}

void ScalarWriter::flatten(const Hammock& hammock) {
  Values runs(hammock.arms.size(), builder_.boolean(false));  // For each arm, whether the branches lead to it.
  const auto pass_on = [&](BlockId from, ValueId from_runs) {
    for (BlockId target : ir::live_successors(source_, from)) {
      const auto arm = static_cast<std::size_t>(std::ranges::find(hammock.arms, target) - hammock.arms.begin());
      if (arm < runs.size()) {
        runs[arm] =
            builder_.binary(Op::Or, runs[arm], builder_.binary(Op::And, from_runs, edge_condition(from, target)));
      } else if (target != hammock.join) {
        check_if_reached(from, target);
      }
    }
  };
  pass_on(hammock.head, builder_.boolean(true));
  for (std::size_t k = 0; k < hammock.arms.size() && builder_.reachable(); ++k) {
    const BlockId arm = hammock.arms[k];
    arm_runs_ = runs[k];
    copy_instructions(arm, select_inputs(hammock, arm, analyses_.dominators.parent(arm)));
    pass_on(arm, runs[k]);
  }
  arm_runs_ = ValueId::none;
  if (builder_.reachable()) go_to(hammock.join, select_inputs(hammock, hammock.join, hammock.head));
}

/// Whether control goes to `to`, given that it is in `from` and does not fail there.
ValueId ScalarWriter::edge_condition(BlockId from, BlockId to) {
  const ir::Block& block = source_[from];
  if (block.terminator != ir::Terminator::Branch) return builder_.boolean(true);
  const bool if_true = block.targets[0] == to;
  if (fails_at_once(source_, block.targets[if_true ? 1 : 0])) return builder_.boolean(true);
  return if_true ? mapped(block.condition) : builder_.unary(Op::Not, mapped(block.condition));
}

Values ScalarWriter::select_inputs(const Hammock& hammock, BlockId block, BlockId from) {
  Values inputs;
  for (ValueId phi : phis_of(source_, block)) {
    builder_.set_line(source_[phi].line);
    const ValueId input = input_by_way_of(hammock, phi, from);
    inputs.push_back(input != ValueId::none ? input : builder_.poison(source_[phi].type));
  }
  return inputs;
}

/// What `phi` receives if control is in `from`, or none if no path leads from there to it. The selects nest as the
/// branches do, so each reads one comparison and no conditions need combining.
ValueId ScalarWriter::input_by_way_of(const Hammock& hammock, ValueId phi, BlockId from) {
  const BlockId goal = source_[phi].block;
  const auto arms_before = std::span(hammock.arms.begin(), std::ranges::find(hammock.arms, goal));
  Values inputs;
  for (BlockId target : ir::live_successors(source_, from)) {
    if (target == goal) {
      const auto& predecessors = source_[goal].predecessors;
      inputs.push_back(mapped(source_.args(phi)[std::ranges::find(predecessors, from) - predecessors.begin()]));
    } else if (std::ranges::count(arms_before, target) != 0) {
      if (const ValueId input = input_by_way_of(hammock, phi, target); input != ValueId::none) inputs.push_back(input);
    }
  }
  if (inputs.size() < 2) return inputs.empty() ? ValueId::none : inputs[0];
  return builder_.select(mapped(source_[from].condition), inputs[0], inputs[1]);
}

/// A check nearly always holds even where its arm does not run, so only a cold block asks whether it does.
void ScalarWriter::check_if_reached(BlockId block, BlockId failure) {
  const ir::Block& check = source_[block];
  ir::Join passed(builder_);
  if (check.terminator == ir::Terminator::Branch) {
    const ValueId condition = mapped(check.condition);
    passed.arrive_if(check.targets[1] == failure ? condition : builder_.unary(Op::Not, condition), {}, true);
  }
  passed.arrive_if(builder_.unary(Op::Not, arm_runs_), {}, true);
  if (builder_.reachable()) copy_instructions(failure, {});
  passed.start();
}

// Unrolling.

ValueId ScalarWriter::value_at_start(LoopId loop, ValueId value, const Values& initial) {
  if (analyses_.evolution.is_invariant(value, loop)) return mapped(value);
  const ir::Inst& inst = source_[value];
  if (inst.op == Op::Phi) {
    const Values phis = phis_of(source_, inst.block);
    return initial[std::ranges::find(phis, value) - phis.begin()];
  }
  const ValueId left = value_at_start(loop, inst.args[0], initial);
  return builder_.binary(inst.op, left, value_at_start(loop, inst.args[1], initial));
}

ValueId ScalarWriter::whole_steps(ValueId distance, std::int64_t step) {
  return builder_.binary(Op::UDiv, distance, std::abs(step));
}

/// A number of iterations that the loop is sure to start, and in which its linear checks all hold.
ValueId ScalarWriter::safe_trips(LoopId loop, const Unrolling& unrolling, const Values& initial) {
  const analysis::Guard guard = *analyses_.evolution.guard(loop);
  ValueId low = value_at_start(loop, guard.counter, initial);
  ValueId high = mapped(guard.bound);
  if (guard.step < 0) std::swap(low, high);
  high = builder_.binary(guard.is_signed ? Op::SMax : Op::UMax, low, high);
  ValueId trips = whole_steps(builder_.resize(ir::kI64, builder_.binary(Op::Sub, high, low), false), guard.step);

  for (const auto [condition, slope] : unrolling.checks) {
    const ValueId first = value_at_start(loop, source_[condition].args[0], initial);
    const ValueId limit = mapped(source_[condition].args[1]);
    const ValueId room = slope > 0 ? builder_.binary(Op::Sub, limit, first) : builder_.binary(Op::Add, first, 1);
    const ValueId distance = builder_.select(builder_.binary(Op::ULt, first, limit), room, builder_.i64(0));
    trips = builder_.binary(Op::UMin, trips, whole_steps(distance, slope));
  }
  return trips;
}

Values ScalarWriter::write_unrolled(LoopId loop, const Unrolling& unrolling, const Values& initial) {
  const analysis::Guard guard = *analyses_.evolution.guard(loop);
  const Values originals = phis_of(source_, analyses_.loops[loop].header);
  const auto slot_of = [&](ValueId phi) { return std::ranges::find(originals, phi) - originals.begin(); };
  builder_.set_line(source_[guard.counter].line);
  const ValueId trips = builder_.binary(Op::And, safe_trips(loop, unrolling, initial), -unrolling.factor);
  const ValueId span = builder_.resize(source_[guard.counter].type, builder_.binary(Op::Mul, trips, guard.step), false);
  const ValueId end = builder_.binary(Op::Add, initial[slot_of(guard.counter)], span);

  const Values phis = open_loop(loop, initial);
  Values state = phis;  // And then the sums of each copy but the first.
  for (int copy = 1; copy < unrolling.factor; ++copy) {
    for (ValueId sum : unrolling.sums) {
      const ir::Type type = source_[sum].type;
      state.push_back(builder_.loop_phi(builder_.constant(type, analysis::identity_of(Op::FAdd, type))));
    }
  }
  ir::Join done(builder_);
  done.arrive_if(builder_.binary(Op::Eq, phis[slot_of(guard.counter)], end), state);

  unrolling_ = &unrolling;
  Values next = phis;
  Values others{std::span(state).subspan(phis.size())};
  for (int copy = 0; copy < unrolling.factor && builder_.reachable(); ++copy) {
    const auto exchange_sums = [&] {
      for (std::size_t k = 0; k < unrolling.sums.size() && copy > 0; ++k) {
        std::swap(next[slot_of(unrolling.sums[k])], others[(copy - 1) * unrolling.sums.size() + k]);
      }
    };
    exchange_sums();
    next = copy_iteration(loop, next, Test::Stay);
    if (builder_.reachable()) exchange_sums();
  }
  unrolling_ = nullptr;
  for (std::size_t k = 0; k < others.size(); ++k) builder_.set_next(state[phis.size() + k], others[k]);
  close_loop(phis, next);

  Values last = done.start();
  for (std::size_t k = 0; k < others.size(); ++k) {
    ValueId& total = last[slot_of(unrolling.sums[k % unrolling.sums.size()])];
    total = builder_.binary(Op::FAdd, total, last[phis.size() + k]);
  }
  last.resize(phis.size());
  return last;
}

}  // namespace lanewise::vplan
