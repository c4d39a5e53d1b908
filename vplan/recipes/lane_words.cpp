// A row of conditions as one uniform `I64`, in which bit l stands for lane l. The bits past the step's lanes may be
// anything. A plan with these recipes has at most `kLanesInWord` lanes.

#include "vplan/recipes/lane_words.h"

#include "vplan/recipes/recurrence.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

ValueId active_bits(Step& step) {
  Emitter& out = step.out;
  return out.binary(Op::LShr, out.i64(-1), out.binary(Op::Sub, out.i64(kLanesInWord), step.count()));
}

// MaskFromWord (word). Where masks are vectors, several pieces share one broadcast of the word, and each lane tests its
// own bit of that.
namespace {

/// Narrower lanes hold the bits of just one piece.
bool shares_broadcast(const Recipe& recipe) { return recipe.imm == kTestsInVectors && recipe.width >= 32; }

void price_mask_from_word(Bill& bill, const Recipe& recipe) {
  const Type mask = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  if (!shares_broadcast(recipe)) {
    bill.scalar(static_cast<float>(pieces - 1));
    bill.latency = bill.emit({Op::MaskFromBits, mask}, pieces);
    return;
  }
  const Type copies = mask.with_element(ir::integer_type(recipe.width));
  bill.latency = bill.unlisted({Op::Broadcast, copies}, static_cast<float>(std::max(1, bill.lanes / recipe.width)));
  bill.latency += bill.emit({Op::And, copies}, pieces) + bill.emit({Op::Eq, mask, copies}, pieces);
}

ValueId mask_from_word(Step& step, RecipeId id, int lanes, int index) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const ValueId word = step.scalar(recipe.operands[0]);
  const int first = index * lanes;
  if (!shares_broadcast(recipe)) {
    return out.op(Op::MaskFromBits, ir::kBool.with_lanes(lanes), {out.binary(Op::LShr, word, first)});
  }
  const Type element = ir::integer_type(recipe.width);
  const int first_bit = first % recipe.width;
  const ValueId copies =
      out.broadcast(out.resize(element, out.binary(Op::LShr, word, first - first_bit), false), lanes);
  ir::SmallVector<std::int64_t, 16> bits;
  for (int lane = 0; lane < lanes; ++lane) {
    bits.push_back(ir::canonical(element, static_cast<std::int64_t>(std::uint64_t{1} << (first_bit + lane))));
  }
  const ValueId own_bits = out.builder.vector_constant(element.with_lanes(lanes), bits);
  return out.binary(Op::Eq, out.binary(Op::And, copies, own_bits), own_bits);
}

}  // namespace
const Behavior behaviors::kMaskFromWord{"u", price_mask_from_word, nullptr, mask_from_word};

// WordFromMask (condition).
namespace {

void price_word_from_mask(Bill& bill, const Recipe& recipe) {
  bill.latency = price_words(bill, bill.lanes_of(recipe.operands[0]));
}

void execute_word_from_mask(Step& step, RecipeId id) {
  step.set_scalar(id, words(step.out, step.pieces(step.plan[id].operands[0]))[0]);
}

}  // namespace
const Behavior behaviors::kWordFromMask{"c", price_word_from_mask, execute_word_from_mask};

// ActiveBits (word): the same, but 0 in every bit that is not an active lane's.
namespace {

void price_active_bits(Bill& bill, const Recipe& /*recipe*/) { bill.scalar(bill.is_masked ? 3 : 1); }

void execute_active_bits(Step& step, RecipeId id) {
  step.set_scalar(id, step.out.binary(Op::And, step.scalar(step.plan[id].operands[0]), active_bits(step)));
}

}  // namespace
const Behavior behaviors::kActiveBits{"u", price_active_bits, execute_active_bits};

// AccumulateScalar (value): what all the lanes of a step bring to a sum, or to an `or`, as one scalar. If it is
// all that its phi gets, its own value is the phi's as the step begins.
namespace {

void price_accumulate_scalar(Bill& bill, const Recipe& /*recipe*/) {
  bill.scalar(1);
  bill.carried_cycles = 1;
}

void execute_accumulate_scalar(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  step.set_scalar(id, step.out.binary(recipe.op, step.initial[recipe.phi], step.state(id)[0]));
  step.next_state(id)[0] = step.out.binary(recipe.op, step.state(id)[0], step.scalar(recipe.operands[0]));
}

Values start_at_zero(Step& step, RecipeId id, ValueId /*initial*/) {
  return {step.out.constant(step.plan[id].element, 0)};
}

ValueId finish_accumulate_scalar(Step& step, RecipeId id, ValueId so_far) {
  return step.out.binary(step.plan[id].op, so_far, step.state(id)[0]);
}

constexpr CarriedBehavior kCarriedScalar{start_at_zero, nullptr, finish_accumulate_scalar, no_setup_cycles};

}  // namespace
const Behavior behaviors::kAccumulateScalar{"u", price_accumulate_scalar, execute_accumulate_scalar, nullptr,
                                            &kCarriedScalar};

}  // namespace lanewise::vplan
