#include "vplan/widen/lanes.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::Values;

namespace {
constexpr ValueId kNone = ValueId::none;
}

Lanes::Lanes(const Widening& widening)
    : widening_(widening),
      recipes_(widening.recipes),
      builder_(widening.builder),
      lowering_(widening.lowering),
      slots_(recipes_.body.function.insts.size()) {
  pieces_.reserve(slots_.size() * widening.unroll);
}

void Lanes::begin_step(int total, ValueId count) {
  total_ = total;
  count_ = count;
  pieces_.clear();
  for (Slot& slot : slots_) slot.lanes = 0;
}

ValueId Lanes::scalar(ValueId value) const {
  return ir::has(recipes_[value].op, ir::kFloating) ? builder_.emit(recipes_[value]) : slots_[value].scalar;
}

ValueId Lanes::stride(ValueId value) const {
  const auto constant = recipes_.shape(value).stride;
  return constant ? builder_.constant(recipes_[value].type, *constant) : slots_[value].stride;
}

void Lanes::compute_scalar(ValueId value) {
  ir::Inst inst = recipes_[value];
  const analysis::Ranges& ranges = recipes_.analyses->ranges;
  const analysis::Interval first = inst.arg_count == 2 ? ranges[inst.args[0]] : analysis::Interval{};
  const analysis::Interval second = inst.arg_count == 2 ? ranges[inst.args[1]] : analysis::Interval{};
  for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = scalar(inst.args[k]);
  inst.flags &= ~ir::kNoWrap;
  slots_[value].scalar = lowering_.emit(inst, first, second);
  if (!recipes_.shape(value).stride) slots_[value].stride = derive_stride(value);
}

ValueId Lanes::derive_stride(ValueId value) {
  const ir::Inst& inst = recipes_[value];
  const auto product = [&](ValueId a, ValueId b) {
    if (recipes_.shape(a).is_uniform()) std::swap(a, b);
    return builder_.binary(Op::Mul, stride(a), scalar(b));
  };
  switch (inst.op) {
    case Op::Mul: return product(inst.args[0], inst.args[1]);
    case Op::Shl: return builder_.binary(Op::Shl, stride(inst.args[0]), scalar(inst.args[1]));
    case Op::Narrow: return builder_.convert(Op::Narrow, inst.type, stride(inst.args[0]));
    case Op::Subscript: return builder_.binary(Op::Add, stride(inst.args[0]), product(inst.args[1], inst.args[2]));
    default: return builder_.binary(inst.op, stride(inst.args[0]), stride(inst.args[1]));
  }
}

int Lanes::lanes_of(ValueId value) const {
  const int width = recipes_.width[value];
  const Type type = recipes_[value].type;
  return widening_.lanes_at(width != 0 ? width : type.is_bool() ? 32 : type.bits());
}

void Lanes::set_pieces(ValueId value, std::span<const ValueId> pieces) {
  slots_[value].first_piece = static_cast<std::uint32_t>(pieces_.size());
  slots_[value].lanes = builder_.type_of(pieces[0]).lanes;
  pieces_.insert(pieces_.end(), pieces.begin(), pieces.end());
}

ValueId Lanes::piece(ValueId value, int lanes, int index) {
  if (slots_[value].lanes != 0) return stored_piece(slots_[value], lanes, index);
  const analysis::Shape shape = recipes_.shape(value);
  if (shape.is_uniform()) return broadcast(scalar(value), lanes);
  if (!shape.is_varying()) return strided_piece(value, lanes, index);
  if (const Carried* carried = recipes_.carried_by(value)) {
    return carried->kind == Carried::Kind::Counter ? counter_piece(*carried, lanes, index)
                                                   : broadcast(scalar(value), lanes);
  }
  if (lanes <= lanes_of(value)) return compute_piece(value, lanes, index);
  const ValueId low = piece(value, lanes / 2, 2 * index);
  return join(low, piece(value, lanes / 2, 2 * index + 1));
}

Values Lanes::pieces(ValueId value, int lanes) {
  Values row;
  for (int index = 0; index * lanes < total_; ++index) row.push_back(piece(value, lanes, index));
  return row;
}

ValueId Lanes::stored_piece(const Slot& slot, int lanes, int index) {
  if (lanes <= slot.lanes) {
    const int first = index * lanes;
    return lowering_.slice(pieces_[slot.first_piece + first / slot.lanes], first % slot.lanes, lanes);
  }
  const ValueId low = stored_piece(slot, lanes / 2, 2 * index);
  return join(low, stored_piece(slot, lanes / 2, 2 * index + 1));
}

ValueId Lanes::resized_piece(ValueId value, Type type, bool is_signed, int index) {
  if (!recipes_.varies(value) && recipes_.shape(value).is_uniform()) {
    return broadcast(builder_.resize(type.element(), scalar(value), is_signed), type.lanes);
  }
  if (type.lanes <= widening_.lanes_at(recipes_[value].type.bits())) {
    return builder_.resize(type.element(), piece(value, type.lanes, index), is_signed);
  }
  const Type half = type.with_lanes(type.lanes / 2);
  const ValueId low = resized_piece(value, half, is_signed, 2 * index);
  return join(low, resized_piece(value, half, is_signed, 2 * index + 1));
}

ValueId Lanes::strided_piece(ValueId value, int lanes, int index) {
  const Type type = recipes_[value].type.with_lanes(lanes);
  const std::int64_t first = std::int64_t{index} * lanes;
  const auto constant = recipes_.shape(value).stride;
  const ValueId offsets =
      constant ? ramp(type, static_cast<std::int64_t>(static_cast<std::uint64_t>(*constant) * first), *constant)
               : builder_.binary(Op::Mul, ramp(type, first, 1), broadcast(stride(value), lanes));
  return builder_.binary(Op::Add, broadcast(scalar(value), lanes), offsets);
}

/// The counter as the step began, plus the lanes before each one that counted.
ValueId Lanes::counter_piece(const Carried& counter, int lanes, int index) {
  const Type type = recipes_[counter.phi].type.with_lanes(lanes);
  ValueId start = scalar(counter.phi);
  for (int earlier = 0; earlier < index; ++earlier) {
    const ValueId counted = population(std::array{piece(counter.value, lanes, earlier)});
    start = builder_.binary(Op::Add, start, builder_.resize(type.element(), counted, false));
  }
  const ValueId zero = builder_.constant(type, 0);
  ValueId sums = shift_in(zero, builder_.convert(Op::ZExt, type, piece(counter.value, lanes, index)), 1);
  for (int distance = 1; distance < lanes; distance *= 2) {
    sums = builder_.binary(Op::Add, sums, shift_in(zero, sums, distance));
  }
  return builder_.binary(Op::Add, broadcast(start, lanes), sums);
}

ValueId Lanes::compute_piece(ValueId value, int lanes, int index) {
  const ir::Inst& source = recipes_[value];
  ir::Inst inst = source;
  inst.type = source.type.with_lanes(lanes);
  inst.flags &= ~ir::kNoWrap;
  for (int k = 0; k < inst.arg_count; ++k) {
    const bool stays_scalar = k == 0 && inst.op == Op::Select && recipes_.shape(source.args[0]).is_uniform();
    inst.args[k] = stays_scalar ? scalar(source.args[k]) : piece(source.args[k], lanes, index);
  }
  if (ir::info(inst.op).signature != ir::Signature::IntBinary) return lowering_.emit(inst);
  return lowering_.emit(inst, recipes_.analyses->ranges[source.args[0]], recipes_.analyses->ranges[source.args[1]]);
}

bool Lanes::excludes_idle_lanes(ValueId mask) const {
  while (recipes_[mask].op == Op::And) mask = recipes_[mask].args[0];
  const ir::Inst& inst = recipes_[mask];
  // An exit can idle more lanes after a mask was made.
  return !recipes_.has_leaves && (inst.op == Op::Active || (inst.op == Op::Phi && inst.imm == kLiveLanes));
}

ValueId Lanes::effective(ValueId mask, int lanes, int index) {
  if (mask != kNone && recipes_.body.function.constant(mask) == 1) mask = kNone;
  const ValueId own = mask == kNone ? kNone : piece(mask, lanes, index);
  if (!is_masked() || (mask != kNone && excludes_idle_lanes(mask))) return own;
  const ValueId active =
      builder_.op(Op::LanesBelow, ir::kBool.with_lanes(lanes), {count_}, std::int64_t{index} * lanes);
  return own == kNone ? active : builder_.binary(Op::And, active, own);
}

Values Lanes::effective(ValueId mask) {
  const int lanes = mask == kNone ? widening_.lanes_at(8) : lanes_of(mask);
  Values row;
  for (int index = 0; index * lanes < total_; ++index) {
    const ValueId lanes_on = effective(mask, lanes, index);
    row.push_back(lanes_on == kNone ? builder_.constant(ir::kBool.with_lanes(lanes), 1) : lanes_on);
  }
  return row;
}

ValueId Lanes::any(std::span<const ValueId> masks) {
  if (masks.size() == 1) return builder_.op(Op::Any, ir::kBool, {masks[0]});
  Values halved;
  for (std::size_t k = 0; k < masks.size(); k += 2) {
    halved.push_back(k + 1 < masks.size() ? builder_.binary(Op::Or, masks[k], masks[k + 1]) : masks[k]);
  }
  return any(halved);
}

/// Two comparisons with one bound are a comparison of the extremum, which spares an instruction and a mask.
ValueId Lanes::any_effective(ValueId mask) {
  if (mask == kNone) return builder_.boolean(true);
  return recipes_.shape(mask).is_uniform() ? scalar(mask) : any(effective(mask));
}

Values Lanes::words(std::span<const ValueId> masks) {
  Values result;
  int lane = 0;
  for (ValueId mask : masks) {
    const ValueId bits = builder_.binary(Op::Shl, builder_.op(Op::MaskBits, ir::kI64, {mask}), lane % kLanesInWord);
    if (lane % kLanesInWord == 0)
      result.push_back(bits);
    else
      result.back() = builder_.binary(Op::Or, result.back(), bits);
    lane += builder_.type_of(mask).lanes;
  }
  return result;
}

ValueId Lanes::population(std::span<const ValueId> masks) {
  ValueId sum = builder_.i64(0);
  for (ValueId mask : masks) {
    sum = builder_.binary(Op::Add, sum, builder_.unary(Op::Popcount, builder_.op(Op::MaskBits, ir::kI64, {mask})));
  }
  return sum;
}

ValueId Lanes::first_lane(std::span<const ValueId> masks) {
  const Values bits = words(masks);
  ValueId lane = kNone;
  for (std::size_t k = bits.size(); k-- > 0;) {
    const ValueId here = builder_.binary(Op::Add, builder_.unary(Op::Ctz, bits[k]), static_cast<int>(k) * kLanesInWord);
    lane = lane == kNone ? here : builder_.select(builder_.binary(Op::Ne, bits[k], 0), here, lane);
  }
  return lane;
}

ValueId Lanes::last_lane(std::span<const ValueId> masks) {
  ValueId lane = kNone;
  int highest = kLanesInWord - 1;
  for (ValueId word : words(masks)) {
    const ValueId here = builder_.binary(Op::Sub, builder_.i64(highest), builder_.unary(Op::Clz, word));
    lane = lane == kNone ? here : builder_.select(builder_.binary(Op::Ne, word, 0), here, lane);
    highest += kLanesInWord;
  }
  return lane;
}

ValueId Lanes::lane_value(ValueId value, ValueId lane) {
  const analysis::Shape shape = recipes_.shape(value);
  if (shape.is_varying()) return lane_of(pieces(value, lanes_of(value)), lane);
  if (shape.is_uniform()) return scalar(value);
  const ValueId steps = builder_.resize(recipes_[value].type, lane, false);
  return builder_.binary(Op::Add, scalar(value), lowering_.binary(Op::Mul, steps, stride(value)));
}

ValueId Lanes::lane_of(std::span<const ValueId> pieces, ValueId lane) {
  const Type type = builder_.type_of(pieces[0]);
  if (type.is_bool()) {
    Values bytes;
    for (ValueId mask : pieces) bytes.push_back(builder_.convert(Op::SExt, ir::kI8, mask));
    return builder_.binary(Op::Ne, lane_of(bytes, lane), 0);
  }
  if (const auto known = builder_.function().constant(lane);
      known && *known >= 0 && *known < type.lanes * std::ssize(pieces)) {
    return lowering_.slice(pieces[*known / type.lanes], static_cast<int>(*known % type.lanes), 1);
  }
  if (pieces.size() == 1) return builder_.op(Op::Extract, type.element(), {pieces[0], lane});
  // Where no lane was found the value is not wanted, but the load must stay within the copy.
  const ValueId inside = builder_.binary(Op::UMin, lane, type.lanes * std::ssize(pieces) - 1);
  return lowering_.load(type.element(), ir::ArrayId::none, spill(pieces), inside);
}

ValueId Lanes::spill(std::span<const ValueId> pieces) {
  const Type type = builder_.type_of(pieces[0]);
  const ValueId address = builder_.op(Op::Scratch, ir::kI64, {}, type.bytes() * std::ssize(pieces));
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    lowering_.store(ir::ArrayId::none, address, builder_.i64(static_cast<std::int64_t>(k) * type.lanes), pieces[k]);
  }
  return address;
}

}  // namespace lanewise::vplan
