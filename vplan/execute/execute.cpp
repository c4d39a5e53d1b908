// Emits the loops of a skeleton, as drawn in plan/skeleton.h. They pass the state from one to the next, and its first
// entry, the position, tells each how many iterations are left.

#include "vplan/execute/execute.h"

#include <bit>

#include "vplan/execute/runtime_checks.h"
#include "vplan/execute/walk.h"
#include "vplan/recipes/arithmetic.h"
#include "vplan/recipes/partial_sums.h"
#include "vplan/recipes/reduction.h"

namespace lanewise::vplan {
namespace {

using ir::kNoValue;
using ir::Op;
using ir::ValueId;
using ir::Values;
using Role = Version::Role;

class SkeletonWriter {
 public:
  SkeletonWriter(Step& step, const Limits& limits)
      : step_(step),
        plan_(step.plan),
        skeleton_(step.plan.skeleton),
        out_(step.out),
        builder_(step.out.builder),
        limits_(limits),
        start_(step.layout.first_state()[0]),
        end_(builder_.binary(Op::Add, start_, limits.iterations)) {
    for (RecipeId id : plan_.recipes_in(RegionId::loop)) {
      if (plan_[id].kind == RecipeKind::AddPartial) sums_.push_back(id);
    }
  }

  /// Gives the state after the last step.
  Values run() {
    Values state = step_.layout.first_state();
    if (const Version* once = skeleton_.find(Role::Once)) {
      ir::Join never(builder_);
      return execute_step(step_, *once, state, kNoValue, never);
    }
    const Version* delay_line = skeleton_.find(Role::DelayLine);
    if (delay_line != nullptr && limits_.lanes != kNoValue) state = delay_line_loop(*delay_line, state);
    if (skeleton_.starts_with_epilogue()) return epilogue_and_main_in_turn(state);

    if (const Version* main = skeleton_.find(Role::Main)) state = whole_loop(*main, state);
    const Version* epilogue = skeleton_.find(Role::Epilogue);
    if (epilogue == nullptr) return state;
    if (!epilogue->stops_anywhere()) return whole_loop(*epilogue, state);
    ir::Join finished(builder_);
    return epilogue_loop(*epilogue, state, end_, finished, finished);
  }

 private:
  ValueId remaining(const Values& state) { return builder_.binary(Op::Sub, end_, state[0]); }

  Values begin_loop(const Values& initial) {
    builder_.begin_loop(plan_[RegionId::loop].source_loop);
    Values phis;
    for (ValueId value : initial) phis.push_back(builder_.loop_phi(value));
    return phis;
  }

  void end_loop(const Values& phis, const Values& next) {
    for (std::size_t k = 0; k < phis.size(); ++k) builder_.set_next(phis[k], next[k]);
    builder_.end_loop();
  }

  /// Iteration k adds to partial sum k modulo their number, so after a head a step starts somewhere among them, and
  /// this tells where. None if there is no head or no `sum`: a step then starts at the first.
  ValueId iterations_run(const Values& state) {
    return skeleton_.head && !sums_.empty() ? builder_.binary(Op::Sub, state[0], start_) : kNoValue;
  }

  /// A masked step ends at `stop`, and before any `sum` wraps round to its first partial sum.
  ValueId lanes_of_masked_step(const Version& version, const Values& state, ValueId stop) {
    ValueId count = builder_.binary(Op::UMin, builder_.binary(Op::Sub, stop, state[0]), version.lanes());
    if (limits_.lanes != kNoValue) count = builder_.binary(Op::UMin, count, limits_.lanes);
    for (RecipeId sum : skeleton_.head ? sums_ : Recipes{}) {
      const int period = partial_sums_of(plan_[sum]);
      const ValueId phase = builder_.binary(Op::And, iterations_run(state), period - 1);
      count = builder_.binary(Op::UMin, count, builder_.binary(Op::Sub, builder_.i64(period), phase));
    }
    return count;
  }

  /// Runs steps up to the position `stop` and goes on in `stopped`, or goes to `finished` if a lane leaves.
  Values epilogue_loop(const Version& version, const Values& state, ValueId stop, ir::Join& stopped,
                       ir::Join& finished) {
    stopped.arrive_if(builder_.binary(Op::Eq, state[0], stop), state);
    if (!builder_.reachable()) return stopped.start();
    const Values phis = begin_loop(state);
    end_loop(phis, version.overlaps ? overlapping_step(version, phis, stop, stopped, finished)
                                    : masked_step(version, phis, stop, stopped, finished));
    return stopped.start();
  }

  /// A whole step, which starts early if it would pass the end. If it passes `stop`, the position goes back to there.
  Values overlapping_step(const Version& version, const Values& phis, ValueId stop, ir::Join& stopped,
                          ir::Join& finished) {
    const ValueId fresh = builder_.binary(Op::UMin, remaining(phis), version.lanes());
    const Values start = step_.moved(phis, builder_.binary(Op::Add, fresh, -version.lanes()));
    Values next = execute_step(step_, version, start, kNoValue, finished);
    const ValueId wanted = builder_.binary(Op::Sub, stop, phis[0]);
    Values at_stop = stop == end_ ? next : step_.moved(next, builder_.binary(Op::Sub, stop, next[0]));
    at_stop[0] = stop;
    stopped.arrive_if(builder_.binary(Op::ULe, wanted, version.lanes()), at_stop);
    // The same number in every step but the last, and it need not wait for `start`.
    next[0] = builder_.binary(Op::Add, phis[0], version.lanes());
    return next;
  }

  Values masked_step(const Version& version, const Values& phis, ValueId stop, ir::Join& stopped, ir::Join& finished) {
    const ValueId count = lanes_of_masked_step(version, phis, stop);
    Values next = execute_step(step_, version, phis, count, finished);
    if (skeleton_.head) rotate_parts(step_, next);
    finished.arrive_if(builder_.binary(Op::Ne, step_.count(), count), next);
    // The same number, but the next step need not wait for this one's exit test to compute it.
    next[0] = builder_.binary(Op::Add, phis[0], count);
    stopped.arrive_if(builder_.binary(Op::Eq, next[0], stop), next);
    return next;
  }

  /// Runs steps without masks, for as long as they are whole and none is abandoned.
  Values whole_loop(const Version& version, const Values& state) {
    ir::Join done(builder_);
    const ValueId count = remaining(state);
    done.arrive_if(builder_.binary(Op::ULt, count, version.lanes()), state);
    if (limits_.lanes != kNoValue) done.arrive_if(builder_.binary(Op::ULt, limits_.lanes, version.lanes()), state);
    if (!builder_.reachable()) return done.start();

    const ValueId stop = builder_.binary(Op::Sub, end_, out_.binary(Op::URem, count, version.lanes()));
    const Recipes held = version.uses(RecipeKind::AddPartialInRegisters) ? sums_ : Recipes{};
    const StateLayout usual_layout = step_.layout;
    Values first = state;
    for (RecipeId sum : held) add_to_state(sum, load_partial_sums(step_, sum, iterations_run(state)), first);

    ir::Join ended(builder_);
    const Values phis = begin_loop(first);
    Values next = execute_step(step_, version, phis, kNoValue, ended);
    if (skeleton_.head && version.uf < skeleton_.uf) rotate_parts(step_, next);
    ended.arrive_if(builder_.binary(Op::Eq, next[0], stop), next);
    end_loop(phis, next);

    const Values last = ended.start();
    for (RecipeId sum : held)
      store_partial_sums(step_, sum, step_.layout.slice_of(std::span(last), sum), iterations_run(state));
    step_.layout = usual_layout;
    done.arrive(std::span(last).first(state.size()));
    return done.start();
  }

  /// For a recipe that has state in one version only.
  void add_to_state(RecipeId id, const Values& values, Values& state) {
    step_.layout.add(id, values);
    state.append(values);
  }

  /// One copy of the epilogue serves for the head, the tail, and the stretches in which cold code is needed:
  ///
  ///     stop = the end of the head
  ///     loop:
  ///       its steps up to stop; finish if that is the end
  ///       whole steps, until too few iterations are left or one is abandoned
  ///       stop = the end, or a stretch further on
  Values epilogue_and_main_in_turn(const Values& state) {
    const ValueId first_head = skeleton_.head ? head_length(*skeleton_.head) : builder_.i64(0);
    Values first = state;
    first.append(std::array{first_head, builder_.binary(Op::Add, state[0], first_head)});
    const Values phis = begin_loop(first);
    const ValueId head = phis[state.size()];
    const ValueId stop = phis[state.size() + 1];

    ir::Join finished(builder_);
    ir::Join stopped(builder_);
    const Values now{std::span(phis).first(state.size())};
    Values next = epilogue_loop(*skeleton_.find(Role::Epilogue), now, stop, stopped, finished);
    finished.arrive_if(builder_.binary(Op::Eq, next[0], end_), next);
    if (skeleton_.head) rotate_lanes(step_, next, head);
    if (skeleton_.streaming) next = streaming_loop(*skeleton_.streaming, next);
    next = whole_loop(*skeleton_.find(Role::Main), next);

    ValueId next_stop = end_;
    if (const auto stretch = skeleton_.iterations_after_restart) {
      next_stop = builder_.binary(Op::Add, next[0], builder_.binary(Op::UMin, remaining(next), *stretch));
    }
    next.append(std::array{builder_.i64(0), next_stop});
    end_loop(phis, next);
    return finished.start();
  }

  ValueId address_at_start(const Recipe& access) {
    const ValueId index = value_in_iteration(step_, access.index(), [&](RecipeId induction) {
      return step_.layout.slice_of(std::span(step_.layout.first_state()), induction)[0];
    });
    return out_.address(step_.scalar(access.base()), index, access.element.bytes());
  }

  /// Solves element + fields * n = 0 for n, modulo the lanes of a register. Records with an even number of fields may
  /// never meet a boundary, and then any answer will do.
  ValueId iterations_to_boundary(ValueId element, int fields, int lanes) {
    const int twos = std::countr_zero(static_cast<unsigned>(fields));
    int inverse = 1;
    while (inverse * (fields >> twos) % lanes != 1) inverse += 2;
    const ValueId gap = builder_.binary(Op::LShr, builder_.binary(Op::Sub, builder_.i64(0), element), twos);
    return builder_.binary(Op::And, builder_.binary(Op::Mul, gap, inverse), (lanes - 1) >> twos);
  }

  ValueId head_length(const Head& head) {
    const Recipe& access = plan_[head.access];
    const int shift = std::countr_zero(static_cast<unsigned>(access.element.bytes()));
    const ValueId element = builder_.binary(Op::LShr, address_at_start(access), shift);
    const ValueId length = iterations_to_boundary(element, access.fields, step_.lanes_at(access.element.bits()));
    const ValueId is_short = builder_.binary(Op::ULt, limits_.iterations, head.fewest_iterations);
    return builder_.select(is_short, builder_.i64(0), length);
  }

  Values streaming_loop(const Streaming& streaming, const Values& state) {
    ValueId fewest = builder_.i64(streaming.cache_elements);
    if (streaming.chunks_slot) {
      fewest = builder_.binary(Op::UDiv, fewest, builder_.argument(ir::kI64, *streaming.chunks_slot));
    }
    // Its stores must be aligned, so the head must have run.
    fewest = builder_.binary(Op::UMax, fewest, skeleton_.head->fewest_iterations);
    ir::Join done(builder_);
    done.arrive_if(builder_.binary(Op::ULt, limits_.iterations, fewest), state);
    if (builder_.reachable()) {
      const Values after = whole_loop(*skeleton_.find(Role::Streaming), state);
      builder_.op(Op::StoreFence, ir::kVoid, {});
      done.arrive(after);
    }
    return done.start();
  }

  /// The first `count` elements that a load reads.
  Values first_elements(const Recipe& load, ValueId count) {
    const ir::Type type = step_.type_of(load);
    const ValueId address = address_at_start(load);
    Values pieces;
    for (int first = 0; first < skeleton_.lanes(); first += type.lanes) {
      const ValueId mask = builder_.op(Op::LanesBelow, type.with_element(ir::kBool), {count}, first);
      pieces.push_back(out_.load(type, load.array, address, builder_.i64(first), mask));
    }
    return pieces;
  }

  /// Each step is exactly as long as the distance, so it reads what the last one stored, which is still in registers.
  Values delay_line_loop(const Version& version, const Values& state) {
    const ValueId count = limits_.lanes;
    ir::Join done(builder_);
    done.arrive_if(builder_.binary(Op::ULt, builder_.binary(Op::UMin, remaining(state), version.lanes()), count),
                   state);
    if (!builder_.reachable()) return done.start();

    const StateLayout usual_layout = step_.layout;
    Values first = state;
    for (const auto [load, store] : plan_.delay_lines) add_to_state(load, first_elements(plan_[load], count), first);
    const Values phis = begin_loop(first);
    ir::Join never(builder_);
    Values next = execute_step(step_, version, phis, count, never);
    for (const auto [load, store] : plan_.delay_lines) {
      const Values stored = step_.pieces(plan_[store].stored(), step_.lanes_of(load));
      std::ranges::copy(stored, step_.layout.slice_of(std::span(next), load).begin());
    }
    done.arrive_if(builder_.binary(Op::ULt, remaining(next), count), std::span(next).first(state.size()));
    end_loop(phis, next);
    step_.layout = usual_layout;
    return done.start();
  }

  Step& step_;
  const Plan& plan_;
  const Skeleton& skeleton_;
  Emitter& out_;
  ir::Builder& builder_;
  Limits limits_;
  ValueId start_;  // Positions.
  ValueId end_;
  Recipes sums_;  // The `AddPartial` recipes.
};

void lay_out_state(Step& step) {
  const auto add = [&](RecipeId id) {
    const Recipe& recipe = step.plan[id];
    const ValueId initial = recipe.phi < 0 ? step.out.i64(0) : step.initial[recipe.phi];
    step.layout.add(id, behavior_of(recipe.kind).carried->start(step, id, initial));
  };
  add(step.plan.position);
  for (RecipeId id : step.plan.recipes_in(RegionId::loop)) {
    if (id != step.plan.position && behavior_of(step.plan[id].kind).carried != nullptr) add(id);
  }
}

}  // namespace

Values execute(const Plan& plan, const SourceLoop& source, Emitter& out, const Values& initial,
               const std::function<ValueId(ValueId)>& live_in, const std::function<Values()>& if_refused) {
  ir::Builder& builder = out.builder;
  // All refusals meet first, so that the phis after the vector code have one input for them and not one for each.
  ir::Join refused(builder);
  const Limits limits = emit_runtime_checks(plan, source, out, initial, live_in, refused);
  if (!builder.reachable()) {
    refused.start();
    return if_refused();
  }

  Step step(plan, out, live_in);
  step.initial = initial;
  step.must_run_again = builder.boolean(false);
  execute_block(step, plan.preheader());
  lay_out_state(step);
  step.end(SkeletonWriter(step, limits).run());
  execute_block(step, plan[RegionId::top].exit);

  Values after;
  for (RecipeId live_out : plan.live_outs) after.push_back(step.scalar(live_out));
  refused.arrive_if(step.must_run_again, {});
  ir::Join done(builder);
  done.arrive(after);
  refused.start();
  done.arrive(if_refused());
  return done.start();
}

}  // namespace lanewise::vplan
