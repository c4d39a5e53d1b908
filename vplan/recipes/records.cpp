// Records whose fields all get the same work are computed as they lie in memory, and never taken apart:
//
//     y[i, c] = gain[c] * x[i, c] + bias[i]      for c in 0..3, with four lanes to a register
//
//     InterleavedLoad   x00 x01 x02 x10 | x11 x12 x20 x21 | ...
//     Pattern           g0  g1  g2  g0  | g1  g2  g0  g1  | ...
//     Spread            b0  b0  b0  b1  | b1  b1  b2  b2  | ...
//
// Such a value has `fields` elements for each lane, and `Widen` serves for its arithmetic.

#include "vplan/recipes/records.h"

#include <bit>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/interleave.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// RecordStore (base, index, records).
namespace {

void execute_record_store(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const int lanes = step.lanes_of(id);
  for (int vector = 0; vector < step.pieces_of(recipe); ++vector) {
    const ValueId index = step.out.binary(Op::Add, step.scalar(recipe.operands[1]), std::int64_t{vector} * lanes);
    const ValueId value = step.piece(recipe.operands[2], lanes, vector);
    step.out.store(recipe.array, step.scalar(recipe.operands[0]), index, value, covered(step, recipe, vector));
  }
}

void price_one_shuffle(Bill& bill, const Recipe& recipe) {
  bill.latency = bill.emit({Op::Shuffle, bill.type_of(recipe)}, bill.pieces_of(recipe));
}

}  // namespace
const Behavior behaviors::kRecordStore{"usv", price_whole_vectors, execute_record_store};

// Spread (value): each lane's value in all the fields of its record.
namespace {

ValueId spread(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  ShuffleMask pattern;
  for (int element = index * lanes; element < (index + 1) * lanes; ++element) {
    pattern.push_back(static_cast<std::uint8_t>(element / recipe.fields % lanes));
  }
  const ValueId source = step.piece(recipe.operands[0], lanes, index / recipe.fields);
  return step.out.shuffle(source, source, pattern);
}

}  // namespace
const Behavior behaviors::kSpread{"v", price_one_shuffle, nullptr, spread};

// Pattern (a uniform value for each field): the same record in every lane.
namespace {

void price_pattern(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  const auto is_invariant = [&](RecipeId operand) { return bill.plan.is_invariant(operand); };
  // Equal pieces are merged, and those of invariants are hoisted.
  const float repeats = std::ranges::all_of(recipe.operands, is_invariant) ? 0 : 1 / static_cast<float>(pieces);
  bill.emit({Op::Insert, type}, pieces * (std::min<int>(recipe.fields, type.lanes) - 1), repeats);
  bill.emit({Op::Shuffle, type}, pieces, repeats * static_cast<float>(recipe.fields));
}

ValueId repeat_pattern(Step& step, RecipeId id, int lanes, int index) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const int distinct = std::min<int>(recipe.fields, lanes);
  // A register that holds a whole record has its fields in their own lanes, and so serves every piece.
  const int first = recipe.fields <= lanes ? 0 : index * lanes;
  const auto field = [&](int k) { return step.scalar(recipe.operands[(first + k) % recipe.fields]); };
  ValueId record = out.broadcast(field(0), lanes);
  for (int k = 1; k < distinct; ++k) record = out.op(Op::Insert, out.type_of(record), {record, field(k)}, k);
  ShuffleMask pattern;
  for (int element = index * lanes; element < (index + 1) * lanes; ++element) {
    pattern.push_back(static_cast<std::uint8_t>((element - first) % recipe.fields));
  }
  return out.shuffle(record, record, pattern);
}

}  // namespace
const Behavior behaviors::kPattern{"uu*", price_pattern, nullptr, repeat_pattern};

// PermuteFields (records): their fields in another order, or some of them more than once.
namespace {

/// For each lane of a piece, the element that it takes. A record may straddle pieces.
ir::SmallVector<int, 64> taken_elements(const Recipe& recipe, int lanes, int index) {
  ir::SmallVector<int, 64> elements;
  for (int element = index * lanes; element < (index + 1) * lanes; ++element) {
    const int field = element % recipe.fields;
    elements.push_back(element - field +
                       static_cast<int>(recipe.imm >> (kBitsPerField * field)) % (1 << kBitsPerField));
  }
  return elements;
}

void price_permute_fields(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  if (type.lanes % recipe.fields == 0) {
    // Within 16 bytes, a shuffle is a cheap one.
    const int block = std::max<int>(recipe.fields, 16 / type.lane_bytes());
    bill.latency = bill.emit({Op::Shuffle, type.with_lanes(std::min<int>(type.lanes, block))}, bill.pieces_of(recipe));
    return;
  }
  for (int index = 0; index < recipe.fields; ++index) {
    std::uint32_t sources = 0;
    for (int element : taken_elements(recipe, type.lanes, index)) sources |= 1U << (element / type.lanes);
    const int shuffles = shuffles_to_permute(std::popcount(sources)) * bill.pieces_of(recipe) / recipe.fields;
    bill.latency = bill.emit({Op::Shuffle, type}, shuffles);
  }
}

ValueId permute_fields(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  ir::SmallVector<int, 64> from = taken_elements(recipe, lanes, index);
  const auto [lowest, highest] = std::ranges::minmax(from);
  Values sources;
  for (int k = lowest / lanes; k <= highest / lanes; ++k) sources.push_back(step.piece(recipe.operands[0], lanes, k));
  for (int& element : from) element -= lowest / lanes * lanes;
  return permute(step.out, sources, from);
}

}  // namespace
const Behavior behaviors::kPermuteFields{"v", price_permute_fields, nullptr, permute_fields};

// BlendFields (a, b): b in the fields whose bits `imm` has, and a in the others.
namespace {

/// A bit for each lane of a piece, from one for each field.
std::uint64_t lanes_of_fields(const Recipe& recipe, int lanes, int index) {
  std::uint64_t bits = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    bits |= static_cast<std::uint64_t>(recipe.imm >> (index * lanes + lane) % recipe.fields & 1) << lane;
  }
  return bits;
}

ValueId blend(Emitter& out, ValueId a, ValueId b, std::uint64_t lanes_of_b) {
  const int lanes = out.type_of(a).lanes;
  ShuffleMask pattern;
  for (int lane = 0; lane < lanes; ++lane) {
    pattern.push_back(static_cast<std::uint8_t>((lanes_of_b >> lane & 1) != 0 ? lanes + lane : lane));
  }
  return out.shuffle(a, b, pattern);
}

void price_blend_fields(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  bill.emit({Op::Shuffle, type}, bill.pieces_of(recipe), /*repeats=*/0);
  bill.latency = bill.unlisted({Op::Select, type}, static_cast<float>(bill.pieces_of(recipe)));
}

ValueId blend_fields(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  const ValueId a = step.piece(recipe.operands[0], lanes, index);
  return blend(step.out, a, step.piece(recipe.operands[1], lanes, index), lanes_of_fields(recipe, lanes, index));
}

}  // namespace
const Behavior behaviors::kBlendFields{"vv", price_blend_fields, nullptr, blend_fields};

// Alternate (a, b): the operation `other_op` in the fields whose bits `imm` has, and `op` in the others.
ValueId emit_alternation(Emitter& out, const Alternation& alternation, ValueId a, ValueId b) {
  const Type type = out.type_of(a);
  const auto takes_other = [&](int lane) { return (alternation.other_lanes >> lane & 1) != 0; };
  if (alternation.is_signed_sum()) {
    ir::SmallVector<std::int64_t, 16> factors;
    for (int lane = 0; lane < type.lanes; ++lane) {
      const bool subtracts = (takes_other(lane) ? alternation.other : alternation.op) == Op::FSub;
      factors.push_back(out.builder[out.builder.float_constant(type.element(), subtracts ? -1 : 1)].imm);
    }
    return out.op(Op::Fma, type, {b, out.builder.vector_constant(type, factors), a});
  }
  const ValueId first = out.binary(alternation.op, a, b);
  return blend(out, first, out.binary(alternation.other, a, b), alternation.other_lanes);
}

namespace {

void price_alternate(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  const Alternation alternation{recipe.op, recipe.other_op};
  if (alternation.is_signed_sum()) {
    bill.latency = bill.emit({Op::Fma, type}, pieces);
    return;
  }
  bill.latency = std::max(bill.emit({alternation.op, type}, pieces), bill.emit({alternation.other, type}, pieces));
  bill.latency += bill.emit({Op::Shuffle, type}, pieces);
}

ValueId alternate(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  const Alternation alternation{recipe.op, recipe.other_op, lanes_of_fields(recipe, lanes, index)};
  const ValueId a = step.piece(recipe.operands[0], lanes, index);
  return emit_alternation(step.out, alternation, a, step.piece(recipe.operands[1], lanes, index));
}

}  // namespace
const Behavior behaviors::kAlternate{"vv", price_alternate, nullptr, alternate};

}  // namespace lanewise::vplan
