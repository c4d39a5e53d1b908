#include "vplan/recipes/masks.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

ValueId any(Emitter& out, std::span<const ValueId> masks) {
  if (masks.size() == 1) return out.op(Op::Any, ir::kBool, {masks[0]});
  Values halved;
  for (std::size_t k = 0; k < masks.size(); k += 2) {
    halved.push_back(k + 1 < masks.size() ? out.binary(Op::Or, masks[k], masks[k + 1]) : masks[k]);
  }
  return any(out, halved);
}

float price_any(Bill& bill, int piece_lanes, int pieces) {
  const float joining = bill.emit({Op::Or, bill.mask_type(piece_lanes)}, pieces - 1);
  return joining + bill.emit({Op::Any, bill.mask_type(piece_lanes)}, 1);
}

ValueId any_active(Step& step, RecipeId mask) {
  // Every step has an active lane.
  return step.plan[mask].shape.is_uniform() ? step.scalar(mask) : any(step.out, step.active(mask));
}

void price_any_active(Bill& bill, RecipeId mask) {
  if (bill.plan[mask].shape.is_uniform()) return;
  bill.active(mask, bill.lanes_of(mask));
  price_any(bill, bill.lanes_of(mask), bill.pieces_of(bill.plan[mask]));
}

Values words(Emitter& out, std::span<const ValueId> masks) {
  Values result;
  int lane = 0;
  for (ValueId mask : masks) {
    const ValueId bits = out.binary(Op::Shl, out.op(Op::MaskBits, ir::kI64, {mask}), lane % kLanesInWord);
    if (lane % kLanesInWord == 0) {
      result.push_back(bits);
    } else {
      result.back() = out.binary(Op::Or, result.back(), bits);
    }
    lane += out.type_of(mask).lanes;
  }
  return result;
}

ValueId population(Emitter& out, std::span<const ValueId> masks) {
  ValueId sum = out.i64(0);
  for (ValueId mask : masks) {
    sum = out.binary(Op::Add, sum, out.unary(Op::Popcount, out.op(Op::MaskBits, ir::kI64, {mask})));
  }
  return sum;
}

ValueId first_lane(Emitter& out, std::span<const ValueId> masks) {
  const Values bits = words(out, masks);
  ValueId lane = ValueId::none;
  for (std::size_t k = bits.size(); k-- > 0;) {
    const ValueId here = out.binary(Op::Add, out.unary(Op::Ctz, bits[k]), static_cast<int>(k) * kLanesInWord);
    lane = lane == ValueId::none ? here : out.select(out.binary(Op::Ne, bits[k], 0), here, lane);
  }
  return lane;
}

ValueId last_lane(Emitter& out, std::span<const ValueId> masks) {
  ValueId lane = ValueId::none;
  int highest = kLanesInWord - 1;
  for (ValueId word : words(out, masks)) {
    const ValueId here = out.binary(Op::Sub, out.i64(highest), out.unary(Op::Clz, word));
    lane = lane == ValueId::none ? here : out.select(out.binary(Op::Ne, word, 0), here, lane);
    highest += kLanesInWord;
  }
  return lane;
}

float price_words(Bill& bill, int piece_lanes) {
  const int pieces = bill.lanes / piece_lanes;
  bill.scalar(2 * static_cast<float>(pieces));
  return bill.emit({Op::MaskBits, bill.mask_type(piece_lanes)}, pieces) + 2;
}

ValueId spill(Emitter& out, std::span<const ValueId> pieces) {
  const Type type = out.type_of(pieces[0]);
  const ValueId address = out.op(Op::Scratch, ir::kI64, {}, type.bytes() * std::ssize(pieces));
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    out.store(ir::ArrayId::none, address, out.i64(static_cast<std::int64_t>(k) * type.lanes), pieces[k]);
  }
  return address;
}

ValueId lane_of(Emitter& out, std::span<const ValueId> pieces, ValueId lane) {
  const Type type = out.type_of(pieces[0]);
  if (type.is_bool()) {
    Values bytes;
    for (ValueId mask : pieces) bytes.push_back(out.convert(Op::SExt, ir::kI8, mask));
    return out.binary(Op::Ne, lane_of(out, bytes, lane), 0);
  }
  if (pieces.size() == 1) return out.op(Op::Extract, type.element(), {pieces[0], lane});
  // Where no lane was found the value is not wanted, but the load must stay within the copy.
  const ValueId inside = out.binary(Op::UMin, lane, type.lanes * std::ssize(pieces) - 1);
  return out.load(type.element(), ir::ArrayId::none, spill(out, pieces), inside);
}

ValueId last_lane_of(Emitter& out, ValueId vector) {
  return lane_of(out, std::array{vector}, out.i64(out.type_of(vector).lanes - 1));
}

float price_lane_of(Bill& bill, Type type, int pieces) {
  float latency = 0;
  if (type.is_bool()) {
    latency += bill.emit({Op::SExt, type.with_element(ir::kI8), type}, pieces);
    type = type.with_element(ir::kI8);
  }
  if (pieces == 1) return latency + bill.emit({Op::Extract, type}, 1);
  bill.emit({Op::Store, type}, pieces);
  bill.emit({Op::Load, type.element()}, 1);
  return latency + bill.target.pipeline.forwarding;
}

ValueId value_in_lane(Step& step, RecipeId id, ValueId lane) {
  const Recipe& recipe = step.plan[id];
  Emitter& out = step.out;
  if (recipe.varies()) return lane_of(out, step.pieces(id), lane);
  if (recipe.shape.is_uniform()) return step.scalar(id);
  const ValueId distance = out.binary(Op::Mul, out.resize(recipe.element, lane, false), step.stride(id));
  return out.binary(Op::Add, step.scalar(id), distance);
}

float price_value_in_lane(Bill& bill, RecipeId id) {
  const Recipe& recipe = bill.plan[id];
  return recipe.varies() ? price_lane_of(bill, bill.type_of(recipe), bill.pieces_of(recipe)) : 0;
}

ValueId last_value(Step& step, RecipeId id) {
  if (step.is_masked() || !step.plan[id].varies()) {
    return value_in_lane(step, id, step.out.binary(Op::Add, step.count(), -1));
  }
  return last_lane_of(step.out, step.piece(id, step.lanes_of(id), step.pieces_of(step.plan[id]) - 1));
}

float price_last_value(Bill& bill, RecipeId id) {
  const Recipe& recipe = bill.plan[id];
  return bill.is_masked || !recipe.varies() ? price_value_in_lane(bill, id)
                                            : price_lane_of(bill, bill.type_of(recipe), 1);
}

}  // namespace lanewise::vplan
