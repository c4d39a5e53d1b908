#include "vplan/recipes/lane_reader.h"

#include <numeric>

#include "vplan/recipes/arithmetic.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;

namespace {

constexpr int kWordBits = 64;

/// The operations that lead from one source to a value. Their other operands are uniform.
struct Way {
  RecipeId source;  // A strided value, or a load that may be repeated.
  int operations = 0;
};

bool is_free(const Plan& plan, const Recipe& recipe) {
  return ir::is_resizing(recipe.op) || (recipe.op == Op::Subscript && plan.constant(recipe.operands[2]) == 1);
}

bool is_one_instruction(Op op) {
  constexpr Op kOps[] = {Op::Add, Op::Sub, Op::Mul,  Op::And,  Op::Or,
                         Op::Xor, Op::Shl, Op::LShr, Op::AShr, Op::Subscript};
  return std::ranges::count(kOps, op) != 0;
}

/// Nothing if taking the lanes out of the vectors is quicker.
std::optional<Way> short_way_to(const Plan& plan, RecipeId id) {
  // Wide lanes come out of a vector one by one.
  const int most_operations = plan[id].element.bits() == kWordBits ? 3 : 2;
  Way way{id};
  while (way.operations <= most_operations && plan[way.source].element.is_integer()) {
    const Recipe& recipe = plan[way.source];
    if (recipe.kind == RecipeKind::LaneOffsets) return way;
    if (!recipe.varies() || (recipe.kind == RecipeKind::Load && recipe.is_repeatable && !recipe.is_masked()))
      return way;
    if (recipe.kind != RecipeKind::Widen || !(ir::is_resizing(recipe.op) || is_one_instruction(recipe.op))) break;
    Recipes differing = recipe.operands;
    differing.erase_if([&](RecipeId operand) { return plan[operand].shape.is_uniform(); });
    if (differing.size() != 1) break;
    way = {differing[0], way.operations + (is_free(plan, recipe) ? 0 : 1)};
  }
  return std::nullopt;
}

/// For `lanes` of an element that lie side by side.
int lanes_in_word(Type element, int lanes) { return std::gcd(lanes, kWordBits / element.bits()); }

/// Each lane of a word is shifted down and extended.
float price_unpacking(Bill& bill, Type element) {
  const float instructions = element.bits() == kWordBits ? 0 : element.bits() == 32 ? 1 : 2;
  bill.scalar(instructions * static_cast<float>(bill.lanes));
  return instructions;
}

}  // namespace

LaneReader::LaneReader(Step& step, RecipeId id) : step_(step) {
  if (short_way_to(step.plan, id)) {
    root_ = id;
  } else {
    pieces_ = step.pieces(id);
  }
}

ValueId LaneReader::next() {
  const ir::Builder& builder = step_.out.builder;
  const ValueId value =
      root_ != RecipeId::none ? compute(root_) : unpack(builder.type_of(pieces_[0]).element(), RecipeId::none);
  ++lane_;
  return extend(value);
}

ValueId LaneReader::extend(ValueId value) {
  ir::Builder& builder = step_.out.builder;
  // The shift that brings the last lane of a word down has extended it too.
  if (const ir::Inst inst = builder[value]; inst.op == Op::Narrow && builder.type_of(inst.args[0]) == ir::kI64) {
    const ir::Inst& shift = builder[inst.args[0]];
    if (shift.op == Op::AShr && builder.function().constant(shift.args[1]) == kWordBits - inst.type.bits())
      return inst.args[0];
  }
  // A shift that cannot overflow is left for last, where an address can do it.
  if (const ir::Inst shift = builder[value]; shift.op == Op::Shl && builder[shift.args[0]].op == Op::ZExt) {
    const ValueId narrow = builder[shift.args[0]].args[0];
    const std::int64_t count = builder.function().constant(shift.args[1]).value_or(-1);
    if (count >= 0 && count < shift.type.bits() - builder.type_of(narrow).bits())
      return builder.binary(Op::Shl, builder.resize(ir::kI64, narrow, false), count);
  }
  // Extending by zeros is often free.
  const bool may_be_negative = root_ == RecipeId::none || step_.plan[root_].range.low < 0;
  return builder.resize(ir::kI64, value, may_be_negative);
}

ValueId LaneReader::compute(RecipeId id) {
  const Recipe& recipe = step_.plan[id];
  ir::Builder& builder = step_.out.builder;
  if (recipe.shape.is_uniform()) return step_.scalar(id);
  if (recipe.kind == RecipeKind::Load) return unpack(recipe.element, id);
  if (recipe.kind == RecipeKind::LaneOffsets) {
    const ValueId stride = builder.resize(recipe.element, step_.stride(recipe.operands[0]), true);
    return builder.binary(Op::Mul, stride, lane_);
  }
  if (!recipe.varies()) {
    return strided_ = lane_ == 0 ? step_.scalar(id) : builder.binary(Op::Add, strided_, step_.stride(id));
  }
  ir::Values operands;
  for (RecipeId operand : recipe.operands) operands.push_back(compute(operand));
  return emit_operation(step_, recipe, 1, operands);
}

/// From the pieces, if `load` is none.
ValueId LaneReader::unpack(Type element, RecipeId load) {
  Emitter& out = step_.out;
  const int count = lanes_in_word(element, load == RecipeId::none ? out.type_of(pieces_[0]).lanes : step_.lanes);
  const int place = lane_ % count;
  if (place == 0 && load == RecipeId::none) {
    word_ = extract_word();
  } else if (place == 0) {
    const Recipe& recipe = step_.plan[load];
    const ValueId first = out.address(step_.scalar(recipe.base()), step_.scalar(recipe.index()), element.bytes());
    word_ = out.load(ir::integer_type(count * element.bits()), recipe.array, first, out.i64(lane_ / count));
  }
  return out.builder.resize(element, out.builder.binary(Op::AShr, word_, place * element.bits()), true);
}

ValueId LaneReader::extract_word() {
  Emitter& out = step_.out;
  const Type type = out.type_of(pieces_[0]);
  const ValueId piece = pieces_[lane_ / type.lanes];
  if (8 * type.bytes() <= kWordBits) return out.builder.op(Op::Bitcast, ir::integer_type(8 * type.bytes()), {piece});
  const int lanes_in_block = kBlockBits / type.bits();
  const bool is_first = lane_ % lanes_in_block == 0;
  if (is_first) {
    const ValueId block = out.slice(piece, lane_ % type.lanes, lanes_in_block);
    block_ = out.builder.op(Op::Bitcast, ir::kI64.with_lanes(kBlockBits / kWordBits), {block});
  }
  return out.op(Op::Extract, ir::kI64, {block_, out.i64(is_first ? 0 : 1)});
}

float price_lanes_of(Bill& bill, Type piece) {
  const int bits = bill.lanes * piece.bits();
  const Type block = ir::kI64.with_lanes(kBlockBits / kWordBits);
  float latency = price_unpacking(bill, piece.element());
  if (8 * piece.bytes() <= kWordBits) {
    const int pieces = bill.lanes / piece.lanes;
    return latency + bill.unlisted({Op::Extract, block}, static_cast<float>(pieces));
  }
  if (8 * piece.bytes() > kBlockBits) {
    // The first block of each piece is there already.
    const float moved = 1 - kBlockBits / static_cast<float>(8 * piece.bytes());
    latency += bill.emit({Op::Shuffle, block, piece}, bits / kBlockBits, moved);
  }
  return latency + bill.emit({Op::Extract, block}, bits / kWordBits);
}

float price_lanes_of(Bill& bill, RecipeId id) {
  const std::optional<Way> way = short_way_to(bill.plan, id);
  if (!way) return price_lanes_of(bill, bill.type_of(bill.plan[id]));
  const Recipe& source = bill.plan[way->source];
  const auto lanes = static_cast<float>(bill.lanes);
  bill.scalar(static_cast<float>(way->operations) * lanes);
  if (source.kind == RecipeKind::LaneOffsets) {
    // Multiples of a run-time stride are made before the loop, and only a few stay in registers.
    constexpr float kMultiplesInRegisters = 4;
    const float reloaded = std::max(0.0F, lanes - kMultiplesInRegisters);
    if (!bill.plan[source.operands[0]].shape.stride) bill.unlisted({Op::Load, ir::kI64}, reloaded);
  } else if (source.kind == RecipeKind::Load) {
    bill.emit({Op::Load, ir::kI64}, bill.lanes / lanes_in_word(source.element, bill.lanes));
    price_unpacking(bill, source.element);
  } else {
    bill.scalar(2 * lanes);  // An addition, and an extension.
  }
  return 0;
}

}  // namespace lanewise::vplan
