// Recipes that speak of the lanes themselves: how many there are, which are active, and what one of them holds.

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/masks.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

/// LaneCount: the lanes in a step, idle ones included.
const Behavior behaviors::kLaneCount{"", costs_nothing, [](Step& step, RecipeId id) {
                                       step.set_scalar(id, step.out.constant(step.plan[id].element, step.lanes));
                                     }};

/// LaneNumber: 0, 1, 2 and so on, in every step.
const Behavior behaviors::kLaneNumber{"", costs_nothing, [](Step& step, RecipeId id) {
                                        step.set_scalar(id, step.out.constant(step.plan[id].element, 0));
                                      }};

// LaneOffsets (strided): how far each lane's value lies from the first's. They are the same in every step.
namespace {

void price_lane_offsets(Bill& bill, const Recipe& recipe) {
  bill.emit({Op::Mul, bill.type_of(recipe)}, bill.pieces_of(recipe), /*repeats=*/0);
}

ValueId lane_offsets(Step& step, RecipeId id, int lanes, int index) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const ValueId stride = out.resize(recipe.element, step.stride(recipe.operands[0]), true);
  const ValueId numbers = out.ramp(recipe.element.with_lanes(lanes), std::int64_t{index} * lanes, 1);
  return out.binary(Op::Mul, numbers, out.broadcast(stride, lanes));
}

}  // namespace
const Behavior behaviors::kLaneOffsets{"s", price_lane_offsets, nullptr, lane_offsets};

// PrivateScratch: the address of `imm` bytes for each lane. The lanes' copies of each element lie side by side.
namespace {

void execute_private_scratch(Step& step, RecipeId id) {
  step.set_scalar(id, step.out.op(Op::Scratch, ir::kI64, {}, step.plan[id].imm * step.lanes));
}

}  // namespace
const Behavior behaviors::kPrivateScratch{"", costs_nothing, execute_private_scratch};

// ActiveLanes: the recipe's mask, but false in idle lanes.
namespace {

void price_active_lanes(Bill& bill, const Recipe& recipe) { bill.active(recipe.mask, bill.lanes_of(recipe)); }

ValueId active_lanes(Step& step, RecipeId id, int lanes, int index) {
  const ValueId mask = step.active(step.plan[id].mask, lanes, index);
  return mask == ValueId::none ? step.out.constant(ir::kBool.with_lanes(lanes), 1) : mask;
}

}  // namespace
const Behavior behaviors::kActiveLanes{"", price_active_lanes, nullptr, active_lanes};

// AnyLane (mask that is false in idle lanes): whether it holds in some lane.
namespace {

void price_any_lane(Bill& bill, const Recipe& recipe) {
  const Recipe& mask = bill.plan[recipe.operands[0]];
  price_any(bill, bill.lanes_of(mask), bill.pieces_of(mask));
}

void execute_any_lane(Step& step, RecipeId id) {
  step.set_scalar(id, any(step.out, step.pieces(step.plan[id].operands[0])));
}

}  // namespace
const Behavior behaviors::kAnyLane{"c", price_any_lane, execute_any_lane};

// FirstActiveLane (value, mask that is false in idle lanes): the value in the first lane of the mask.
namespace {

void price_first_active_lane(Bill& bill, const Recipe& recipe) {
  bill.latency = price_words(bill, bill.lanes_of(recipe.operands[1])) + price_value_in_lane(bill, recipe.operands[0]);
}

void execute_first_active_lane(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const ValueId lane = first_lane(step.out, step.pieces(recipe.operands[1]));
  step.set_scalar(id, value_in_lane(step, recipe.operands[0], lane));
}

}  // namespace
const Behavior behaviors::kFirstActiveLane{"vc", price_first_active_lane, execute_first_active_lane};

// FirstValue (strided value or counter): its value in the step's first lane.
namespace {

void execute_first_value(Step& step, RecipeId id) {
  const RecipeId source = step.plan[id].operands[0];
  step.set_scalar(id, step.plan[source].kind == RecipeKind::Counter ? step.state(source)[0] : step.scalar(source));
}

}  // namespace
const Behavior behaviors::kFirstValue{"v", costs_nothing, execute_first_value};

// LastValue (strided value): its value in the last active lane.
namespace {

void execute_last_value(Step& step, RecipeId id) { step.set_scalar(id, last_value(step, step.plan[id].operands[0])); }

}  // namespace
const Behavior behaviors::kLastValue{"s", [](Bill& bill, const Recipe&) { bill.scalar(1); }, execute_last_value};

// CountLanes (mask): in how many active lanes it holds.
namespace {

void price_count_lanes(Bill& bill, const Recipe& recipe) {
  // The counter that goes with it has counted them already.
  const Recipe& mask = bill.plan[recipe.operands[0]];
  bill.emit({Op::MaskBits, bill.mask_type(bill.lanes_of(mask))}, bill.pieces_of(mask), /*repeats=*/0);
}

void execute_count_lanes(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  step.set_scalar(id, step.out.resize(recipe.element, population(step.out, step.active(recipe.operands[0])), false));
}

}  // namespace
const Behavior behaviors::kCountLanes{"c", price_count_lanes, execute_count_lanes};

// LastLane: true in the last active lane. It may be in idle ones too.
namespace {

void price_last_lane(Bill& bill, const Recipe& recipe) {
  if (!bill.is_masked) {
    bill.emit({Op::MaskFromBits, bill.type_of(recipe)}, 1, /*repeats=*/0);
    return;
  }
  bill.emit({Op::LanesBelow, bill.type_of(recipe)}, bill.pieces_of(recipe));
  bill.emit({Op::Not, bill.type_of(recipe)}, bill.pieces_of(recipe));
}

ValueId mark_last_lane(Step& step, RecipeId /*id*/, int lanes, int index) {
  Emitter& out = step.out;
  const ir::Type type = ir::kBool.with_lanes(lanes);
  if (step.is_masked()) {
    return out.unary(Op::Not, out.op(Op::LanesBelow, type, {step.count()}, std::int64_t{index} * lanes + 1));
  }
  if ((index + 1) * lanes < step.lanes) return out.constant(type, 0);
  return out.op(Op::MaskFromBits, type, {out.i64(static_cast<std::int64_t>(std::uint64_t{1} << (lanes - 1)))});
}

}  // namespace
const Behavior behaviors::kLastLane{"", price_last_lane, nullptr, mark_last_lane};

}  // namespace lanewise::vplan
