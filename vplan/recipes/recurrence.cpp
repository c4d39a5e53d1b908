// The simple values that go from one iteration to the next, and the way out of the loop for all of them.

#include "vplan/recipes/recurrence.h"

#include <bit>

#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

Values start_as_scalar(Step& /*step*/, RecipeId /*id*/, ValueId initial) { return {initial}; }
ValueId finish_as_scalar(Step& step, RecipeId id, ValueId /*so_far*/) { return step.state(id)[0]; }
float no_setup_cycles(const Bill& /*bill*/, const Recipe& /*recipe*/) { return 0; }

Values start_in_last_lane(Step& step, RecipeId id, ValueId initial) {
  return {step.out.broadcast(initial, step.lanes_of(id))};
}

ValueId finish_from_last_lane(Step& step, RecipeId id, ValueId /*so_far*/) {
  return last_lane_of(step.out, step.state(id)[0]);
}

float last_lane_setup_cycles(const Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  return bill.prices.cost({Op::Broadcast, type}).throughput + bill.prices.cost({Op::Extract, type}).throughput;
}

void carry_last_active_lane(Step& step, RecipeId id, RecipeId source) {
  if (step.is_masked()) step.next_state(id)[0] = step.out.broadcast(last_value(step, source), step.lanes_of(id));
}

// Unchanged: a phi that keeps its first value.
namespace {

ValueId unchanged(Step& step, RecipeId id, int lanes, int /*index*/) {
  return step.out.broadcast(step.initial[step.plan[id].phi], lanes);
}

}  // namespace
const Behavior behaviors::kUnchanged{"", costs_nothing, nullptr, unchanged};

// Induction ([stride, unless it is constant]): one scalar, which grows by the stride for each lane of a step.
namespace {

Values start_induction(Step& step, RecipeId id, ValueId initial) {
  for (RecipeId stride : step.plan[id].operands) step.set_stride(id, step.scalar(stride));
  return {initial};
}

void advance_induction(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const ValueId count = out.resize(step.plan[id].element, step.count(), false);
  step.next_state(id)[0] = out.binary(Op::Add, step.state(id)[0], out.binary(Op::Mul, count, step.stride(id)));
}

constexpr CarriedBehavior kCarriedInduction{start_induction, advance_induction, finish_as_scalar, no_setup_cycles};

}  // namespace
const Behavior behaviors::kInduction{"u*", [](Bill& bill, const Recipe&) { bill.scalar(1); },
                                     [](Step& step, RecipeId id) { step.set_scalar(id, step.state(id)[0]); }, nullptr,
                                     &kCarriedInduction};

// Splice (value): what the value was one iteration earlier, a first-order recurrence.
//
//     the step before   [a b c d]      this step   [e f g h]      splice   [d e f g]
namespace {

void price_splice(Bill& bill, const Recipe& recipe) {
  // One that only gives a live-out needs no more than its state.
  bill.latency =
      bill.emit({Op::Shuffle, bill.type_of(recipe)}, bill.pieces_of(recipe), recipe.is_read_as_vectors ? 1 : 0);
  if (bill.is_masked) price_last_value(bill, recipe.operands[0]);
}

void execute_splice(Step& step, RecipeId id) {
  ValueId previous = step.state(id)[0];
  Values shifted;
  for (ValueId piece : step.pieces(step.plan[id].operands[0], step.lanes_of(id))) {
    shifted.push_back(shift_in(step.out, previous, piece, 1));
    previous = piece;
  }
  step.set_pieces(id, shifted);
  step.next_state(id)[0] = previous;
}

void advance_splice(Step& step, RecipeId id) { carry_last_active_lane(step, id, step.plan[id].operands[0]); }

constexpr CarriedBehavior kCarriedSplice{start_in_last_lane, advance_splice, finish_from_last_lane,
                                         last_lane_setup_cycles};

}  // namespace
const Behavior behaviors::kSplice{"v", price_splice, execute_splice, nullptr, &kCarriedSplice};

// Counter (condition): grows by one in each iteration where the condition holds. Its state is one scalar. Most users
// want no more than that; a lane's own value adds the lanes before it that counted.
namespace {

void price_counter(Bill& bill, const Recipe& recipe) {
  const RecipeId condition = recipe.operands[0];
  bill.active(condition, bill.lanes_of(condition));
  price_words(bill, bill.lanes_of(condition));
  if (recipe.timing == Timing::InColdCode) return;

  const Type type = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  const int rounds = std::countr_zero(static_cast<unsigned>(type.lanes)) + 1;
  bill.emit({Op::MaskBits, bill.mask_type(type.lanes)}, pieces * (pieces - 1) / 2, 2 / static_cast<float>(pieces));
  bill.unlisted({Op::Broadcast, type}, static_cast<float>(pieces));
  bill.latency = bill.emit({Op::ZExt, type, bill.mask_type(type.lanes)}, pieces);
  const float round = bill.emit({Op::Shuffle, type}, rounds * pieces) + bill.emit({Op::Add, type}, rounds * pieces);
  bill.latency += static_cast<float>(rounds) * round;
}

ValueId counter_in_lanes(Step& step, RecipeId id, int lanes, int index) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const RecipeId condition = recipe.operands[0];
  ValueId start = step.state(id)[0];
  for (int earlier = 0; earlier < index; ++earlier) {
    const ValueId counted = population(out, std::array{step.piece(condition, lanes, earlier)});
    start = out.binary(Op::Add, start, out.resize(recipe.element, counted, false));
  }
  const ValueId zero = out.constant(recipe.element.with_lanes(lanes), 0);
  ValueId sums = shift_in(out, zero, out.convert(Op::ZExt, recipe.element, step.piece(condition, lanes, index)), 1);
  for (int distance = 1; distance < lanes; distance *= 2) {
    sums = out.binary(Op::Add, sums, shift_in(out, zero, sums, distance));
  }
  return out.binary(Op::Add, out.broadcast(start, lanes), sums);
}

void advance_counter(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  ValueId count = step.state(id)[0];
  // Piece by piece, which is how a compress or an expand counts too, so that the two share their sums.
  for (ValueId mask : step.active(recipe.operands[0])) {
    count = out.binary(Op::Add, count, out.resize(recipe.element, population(out, std::array{mask}), false));
  }
  step.next_state(id)[0] = count;
}

constexpr CarriedBehavior kCarriedCounter{start_as_scalar, advance_counter, finish_as_scalar, no_setup_cycles};

}  // namespace
const Behavior behaviors::kCounter{"c", price_counter, nullptr, counter_in_lanes, &kCarriedCounter};

// LiveOut (the recipes that carry it): the value of the scalar loop's `phi` after the last step.
namespace {

void execute_live_out(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  ValueId value = step.initial[recipe.phi];
  for (RecipeId carrier : recipe.operands)
    value = behavior_of(step.plan[carrier].kind).carried->finish(step, carrier, value);
  step.set_scalar(id, value);
}

}  // namespace
const Behavior behaviors::kLiveOut{"v*", costs_nothing, execute_live_out};

}  // namespace lanewise::vplan
