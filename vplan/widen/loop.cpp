#include "vplan/widen/loop.h"

#include <bit>

#include "vplan/widen/bounds.h"
#include "vplan/widen/evaluate.h"
#include "vplan/widen/partials.h"
#include "vplan/widen/step.h"

namespace lanewise::vplan {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr ValueId kNone = ValueId::none;
/// Fewer lanes than this in a step are not worth the masks.
constexpr int kShortestStep = 4;
/// Aligning costs a step, which a loop of fewer vectors than this does not win back.
constexpr int kVectorsWorthAligning = 8;
/// A load gains less than a store, and a `sum` must rotate its partial sums as well.
constexpr int kVectorsWorthAligningLoads = 32;
/// Once the main loop has met cold code, masked code runs as many of its steps before it is tried again.
constexpr std::int64_t kStepsAfterColdCode = 8;

class LoopWriter {
 public:
  LoopWriter(const Widening& widening, const Schedule& schedule, Lanes& lanes, const Values& initial, Bounds bounds)
      : widening_(widening),
        recipes_(widening.recipes),
        builder_(widening.builder),
        lowering_(widening.lowering),
        schedule_(schedule),
        initial_(initial),
        total_(widening.lanes * widening.unroll),
        is_skewed_(schedule.aligned != kNone && recipes_.has_limit(Limit::Kind::Phase)),
        bounds_(bounds),
        lanes_(lanes),
        carried_(widening, lanes, initial),
        memory_(widening, lanes),
        partials_(widening, lanes),
        steps_(widening, lanes, carried_, memory_) {
    steps_.uses_reciprocals = schedule.uses_reciprocals;
  }

  CarriedValues::Result run() {
    if (const auto capacity = carried_.capacity())
      bounds_.iterations = builder_.binary(Op::UMin, bounds_.iterations, *capacity);
    Values state = carried_.first_state();
    start_ = state[0];
    end_ = builder_.binary(Op::Add, start_, bounds_.iterations);
    ir::Join finished(builder_);
    if (builder_.function().constant(bounds_.iterations) == total_ && bounds_.step == kNone && !recipes_.has_leaves) {
      return carried_.finish(steps_.emit(state, total_, kNone, finished));
    }
    if (schedule_.tail != Schedule::Tail::SingleVectors) {
      if (schedule_.tail == Schedule::Tail::WholeStep) state = whole_loop(state, total_, "main loop");
      return carried_.finish(masked_tail(state, total_, finished));
    }

    if (recipes_.feedback && bounds_.step != kNone) state = feedback_loop(state);
    if (schedule_.aligned != kNone || (recipes_.has_masked_tail && has_cold_code()))
      return carried_.finish(alternate(state, finished));
    state = whole_loop(state, total_, "main loop");
    if (recipes_.has_masked_tail) return carried_.finish(masked_tail(state, widening_.lanes, finished));
    if (widening_.unroll > 1) state = whole_loop(state, widening_.lanes, "single vectors");
    return carried_.finish(state);
  }

 private:
  ValueId remaining(const Values& state) { return builder_.binary(Op::Sub, end_, state[0]); }

  Values loop_phis(const Values& initial) {
    Values phis;
    for (ValueId value : initial) phis.push_back(builder_.loop_phi(value));
    return phis;
  }

  void set_next(const Values& phis, const Values& next) {
    for (std::size_t k = 0; k < phis.size(); ++k) builder_.set_next(phis[k], next[k]);
  }

  ValueId skew(const Values& state) { return is_skewed_ ? builder_.binary(Op::Sub, state[0], start_) : kNone; }

  /// Runs masked steps up to the position `stop` and goes on in `stopped`, or goes to `finished` if a lane leaves.
  Values masked_loop(const Values& state, int total, ValueId stop, ir::Join& stopped, ir::Join& finished) {
    stopped.arrive_if(builder_.binary(Op::Eq, state[0], stop), state);
    if (!builder_.reachable()) return stopped.start();
    builder_.begin_loop();
    const Values phis = loop_phis(state);
    ValueId count = builder_.binary(Op::UMin, builder_.binary(Op::Sub, stop, phis[0]), total);
    if (bounds_.step != kNone) count = builder_.binary(Op::UMin, count, bounds_.step);
    if (is_skewed_) count = builder_.binary(Op::UMin, count, partials_.room(skew(phis)));
    Values next = steps_.emit(phis, total, count, finished);
    if (schedule_.aligned != kNone) carried_.rotate_vectors(next);
    finished.arrive_if(builder_.binary(Op::Ne, lanes_.count(), count), next);
    // The same number, but the next step need not wait for this one's exit test to compute it.
    next[0] = builder_.binary(Op::Add, phis[0], count);
    stopped.arrive_if(builder_.binary(Op::Eq, next[0], stop), next);
    set_next(phis, next);
    builder_.end_loop();
    return stopped.start();
  }

  Values masked_tail(const Values& state, int total, ir::Join& finished) {
    return masked_loop(state, total, end_, finished, finished);
  }

  ValueId address_at_start(ValueId access) {
    const auto at_start = [&](ValueId value) {
      if (recipes_.analyses->evolution.is_invariant(value, Recipes::kLoop)) return lanes_.scalar(value);
      const auto* phi = std::ranges::find(recipes_.body.phis, value);
      return phi == recipes_.body.phis.end() ? kNone : initial_[phi - recipes_.body.phis.begin()];
    };
    const ValueId index = evaluate(recipes_.body.function, recipes_[access].args[1], lowering_, at_start);
    return lowering_.address(lanes_.scalar(recipes_[access].args[0]), index, recipes_.element_of(access).bytes());
  }

  /// Records with an even number of fields may never meet a boundary, and then any answer will do.
  ValueId iterations_to_boundary(ValueId element, int lanes) {
    int stride = 1;
    int offset = 0;
    if (recipes_.recipe[schedule_.aligned] == Recipe::Interleaved) {
      const AccessGroup& group = recipes_.group_of(schedule_.aligned);
      stride = group.stride;
      offset = std::ranges::find(group.members, schedule_.aligned, &AccessGroup::Member::access)->offset;
    }
    const int twos = std::countr_zero(static_cast<unsigned>(stride));
    int inverse = 1;
    while (inverse * (stride >> twos) % lanes != 1) inverse += 2;
    const ValueId gap = builder_.binary(Op::LShr, builder_.binary(Op::Sub, builder_.i64(offset), element), twos);
    return builder_.binary(Op::And, builder_.binary(Op::Mul, gap, inverse), (lanes - 1) >> twos);
  }

  /// How many iterations bring the aligned access to a boundary; none at all in a short loop.
  ValueId head_length() {
    if (schedule_.aligned == kNone) return builder_.i64(0);
    const int bytes = recipes_.element_of(schedule_.aligned).bytes();
    const ValueId elements =
        builder_.binary(Op::LShr, address_at_start(schedule_.aligned), std::countr_zero(static_cast<unsigned>(bytes)));
    const ValueId head = iterations_to_boundary(elements, widening_.lanes_at(bytes * 8));
    const std::int64_t vectors =
        recipes_[schedule_.aligned].op == Op::Store ? kVectorsWorthAligning : kVectorsWorthAligningLoads;
    const ValueId is_short = builder_.binary(Op::ULt, bounds_.iterations, vectors * widening_.lanes);
    return builder_.select(is_short, builder_.i64(0), head);
  }

  /// One copy of the masked code serves for the head, the tail, and the stretches in which cold code is needed.
  Values alternate(const Values& state, ir::Join& finished) {
    const ValueId first_head = head_length();
    const ValueId first_stop = builder_.binary(Op::Add, state[0], first_head);
    builder_.begin_loop();
    const ValueId stop = builder_.loop_phi(first_stop);
    const ValueId head = builder_.loop_phi(first_head);
    const Values phis = loop_phis(state);
    ir::Join stopped(builder_);
    Values next = masked_loop(phis, widening_.lanes, stop, stopped, finished);
    finished.arrive_if(builder_.binary(Op::Eq, next[0], end_), next);
    if (schedule_.aligned != kNone) carried_.rotate_lanes(next, head);
    if (schedule_.streams) next = streaming_loop(next);
    next = whole_loop(next, total_, "main loop");
    const ValueId stretch = builder_.binary(Op::UMin, remaining(next), kStepsAfterColdCode * total_);
    set_next(phis, next);
    builder_.set_next(head, builder_.i64(0));
    builder_.set_next(stop, has_cold_code() ? builder_.binary(Op::Add, next[0], stretch) : end_);
    builder_.end_loop();
    return finished.start();
  }

  bool has_cold_code() const {
    const ir::Function& function = recipes_.body.function;
    const auto is_cold = [&](BlockId block) { return function[block].cold; };
    return widening_.unroll > 1 && std::ranges::any_of(recipes_.analyses->loops[Recipes::kLoop].blocks, is_cold);
  }

  /// An output that the cache could not hold anyway is written past it, which saves reading it first.
  Values streaming_loop(const Values& state) {
    const int bytes = recipes_.element_of(schedule_.aligned).bytes();
    ValueId fewest = builder_.i64(widening_.target.cache_bytes / bytes);
    if (schedule_.chunks_slot) {
      // All the chunks of a shared loop go through the one cache.
      fewest = builder_.binary(Op::UDiv, fewest, builder_.argument(ir::kI64, *schedule_.chunks_slot));
    }
    fewest = builder_.binary(Op::UMax, fewest, std::int64_t{kVectorsWorthAligning} * widening_.lanes);
    ir::Join done(builder_);
    done.arrive_if(builder_.binary(Op::ULt, bounds_.iterations, fewest), state);
    if (builder_.reachable()) {
      memory_.stream(schedule_.aligned);
      const Values after = whole_loop(state, widening_.lanes, "streaming loop");
      memory_.stream(kNone);
      builder_.op(Op::StoreFence, ir::kVoid, {});
      done.arrive(after);
    }
    return done.start();
  }

  /// A load that straddles recent stores must wait for them to retire. If each step is exactly as long as the distance,
  /// it reads what the last one stored, which is still in registers.
  Values feedback_loop(const Values& state) {
    const auto [load, store] = *recipes_.feedback;
    const ValueId count = bounds_.step;
    widening_.regions.open(RegionKind::Loop, "delay line in registers", widening_.lanes, widening_.unroll);
    ir::Join done(builder_);
    done.arrive_if(builder_.binary(Op::ULt, builder_.binary(Op::UMin, remaining(state), total_), count), state);
    if (builder_.reachable()) {
      const ir::Type type = recipes_[load].type.with_lanes(lanes_.lanes_of(load));
      const ValueId address = address_at_start(load);
      Values line;
      for (int first = 0; first < total_; first += type.lanes) {
        const ValueId mask = builder_.op(Op::LanesBelow, type.with_element(ir::kBool), {count}, first);
        line.push_back(lowering_.load(type, recipes_[load].array, address, builder_.i64(first), mask));
      }
      builder_.begin_loop();
      const Values phis = loop_phis(state);
      line = loop_phis(line);
      memory_.feed_back(line);
      const Values next = steps_.emit(phis, total_, count, done);
      memory_.feed_back({});
      set_next(phis, next);
      set_next(line, lanes_.pieces(recipes_[store].args[2], type.lanes));
      done.arrive_if(builder_.binary(Op::ULt, remaining(next), count), next);
      builder_.end_loop();
    }
    const Values after = done.start();
    widening_.regions.close();
    return after;
  }

  /// Runs unmasked steps for as long as they are whole and no lane leaves.
  Values whole_loop(const Values& state, int total, std::string_view role) {
    widening_.regions.open(RegionKind::Loop, role, widening_.lanes, total / widening_.lanes);
    ir::Join done(builder_);
    const ValueId count = remaining(state);
    done.arrive_if(builder_.binary(Op::ULt, count, total), state);
    if (bounds_.step != kNone) done.arrive_if(builder_.binary(Op::ULt, bounds_.step, total), state);
    if (builder_.reachable()) {
      const ValueId stop = builder_.binary(Op::Sub, end_, lowering_.binary(Op::URem, count, builder_.i64(total)));
      const bool holds_partials = total == total_ && keeps_partials_in_registers(recipes_, total);
      const Values partials = holds_partials ? partials_.load(skew(state)) : Values{};
      ir::Join ended(builder_);
      builder_.begin_loop();
      const Values phis = loop_phis(state);
      const Values partial_phis = steps_.partials = loop_phis(partials);
      steps_.stops_at_cold_code = total > widening_.lanes;
      Values next = steps_.emit(phis, total, kNone, ended);
      steps_.stops_at_cold_code = false;
      if (schedule_.aligned != kNone && total < total_) carried_.rotate_vectors(next);
      set_next(phis, next);
      set_next(partial_phis, steps_.partials);
      next.append(std::exchange(steps_.partials, {}));
      ended.arrive_if(builder_.binary(Op::Eq, next[0], stop), next);
      builder_.end_loop();
      const Values last = ended.start();
      partials_.store(std::span(last).subspan(state.size()), skew(state));
      done.arrive(std::span(last).first(state.size()));
    }
    const Values after = done.start();
    widening_.regions.close();
    return after;
  }

  const Widening& widening_;
  const Recipes& recipes_;
  ir::Builder& builder_;
  Lowering& lowering_;
  const Schedule& schedule_;
  const Values& initial_;
  int total_;
  bool is_skewed_;  // Whether a head may leave the partial sums between two steps.
  Bounds bounds_;
  ValueId start_ = kNone;
  ValueId end_ = kNone;
  Lanes& lanes_;
  CarriedValues carried_;
  Memory memory_;
  PartialSums partials_;
  StepWriter steps_;
};

void compute_invariants(const Recipes& recipes, Lanes& lanes, const std::function<ValueId(ValueId)>& mapped) {
  for (ValueId value : recipes.body.function.insts_of(BlockId::entry)) {
    const ir::Inst& inst = recipes[value];
    if (inst.op == Op::Argument)
      lanes.set_scalar(value, mapped(recipes.body.inputs[inst.imm]));
    else
      lanes.compute_scalar(value);
  }
}

}  // namespace

Remainder remainder_of(const Recipes& recipes, const SourceLoop& source, const Schedule& schedule) {
  if (std::ranges::any_of(recipes.carried, &Carried::may_be_doubtful)) return Remainder::Once;
  const ir::Function& function = source.analyses.function;
  const auto may_wrap = [&](const Limit& limit) {
    return limit.kind == Limit::Kind::Fits && function[limit.first].type.bits() == limit.bits;
  };
  const Limits& limits = recipes.body.limits;
  if (!recipes.selections.empty() || recipes.has_limit(Limit::Kind::Apart) || std::ranges::any_of(limits, may_wrap))
    return Remainder::Between;

  if (schedule.fewest_iterations > 1) return Remainder::Once;
  const auto guard = source.analyses.evolution.guard(source.loop);
  const auto& trips = source.analyses.trip_counts[source.loop];
  if (!guard || guard->inclusive || !trips || limits.size() != 1 || recipes.has_leaves) return Remainder::Once;
  const bool has_no_tail = trips->constant && *trips->constant % schedule.lanes == 0;
  return recipes.has_masked_tail || has_no_tail ? Remainder::None : Remainder::Once;
}

Values widen_loop(const Widening& widening, const SourceLoop& source, const Schedule& schedule, const Values& initial,
                  const std::function<ValueId(ValueId)>& mapped) {
  ir::Builder& builder = widening.builder;
  const Recipes& recipes = widening.recipes;
  const Values phis = phis_of(source.analyses.function, source.analyses.loops[source.loop].header);
  const auto at_start = [&](ValueId value) {
    if (source.analyses.evolution.is_invariant(value, source.loop)) return mapped(value);
    const auto* phi = std::ranges::find(phis, value);
    return phi == phis.end() ? kNone : initial[phi - phis.begin()];
  };
  widening.regions.open(RegionKind::Loop, "vector code", widening.lanes, widening.unroll);
  const Bounds bounds = emit_bounds(widening, source, at_start);
  ir::Join done(builder);
  const int fewest = std::max(schedule.fewest_iterations, recipes.has_masked_tail ? 1 : widening.lanes);
  done.arrive_if(builder.binary(Op::ULt, bounds.iterations, fewest), initial);
  if (bounds.step != kNone) {
    // A float sum keeps its phase only if steps are whole.
    const int shortest = recipes.has_limit(Limit::Kind::Phase) ? widening.lanes * widening.unroll : kShortestStep;
    done.arrive_if(builder.binary(Op::ULt, bounds.step, shortest), initial);
  }
  if (builder.reachable()) {
    Lanes lanes(widening);
    compute_invariants(recipes, lanes, mapped);
    const CarriedValues::Result result = LoopWriter(widening, schedule, lanes, initial, bounds).run();
    done.arrive_if(result.is_doubtful, initial);
    done.arrive(result.scalars);
  }
  const Values after = done.start();
  widening.regions.close();
  return after;
}

}  // namespace lanewise::vplan
