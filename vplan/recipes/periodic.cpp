#include "vplan/recipes/periodic.h"

#include <bit>

#include "vplan/execute/step.h"
#include "vplan/recipes/behavior.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

NearbyElements::NearbyElements(ir::Type element, std::span<const int> offsets)
    : type_(element.with_lanes(static_cast<int>(offsets.size()))), lowest_(std::ranges::min(offsets)) {
  int span = 0;
  for (int offset : offsets) span = offset == kZero ? span : std::max(span, offset + 1 - lowest_);
  loaded_ =
      element.with_lanes(std::min<int>(type_.lanes, static_cast<int>(std::bit_floor(static_cast<unsigned>(span)))));
  second_ = lowest_ + span - loaded_.lanes;
  for (int offset : offsets) {
    if (offset == kZero) {
      pattern_.push_back(ir::kZeroLane);
      continue;
    }
    // Where either load would do, each half of the vector keeps to its own, which many targets shuffle more quickly.
    const bool prefers_second = second_ != lowest_ && offset >= second_ && 2 * pattern_.size() >= offsets.size();
    const bool is_in_first = offset < lowest_ + loaded_.lanes && !prefers_second;
    pattern_.push_back(static_cast<std::uint8_t>(is_in_first ? offset - lowest_ : loaded_.lanes + offset - second_));
  }
}

bool NearbyElements::needs_shuffle() const {
  for (int lane = 0; lane < type_.lanes; ++lane) {
    if (pattern_[lane] != lane || lane >= loaded_.lanes) return loaded_.is_vector();
  }
  return false;
}

float NearbyElements::price(Bill& bill) const {
  const bool has_two = second_ != lowest_;
  const float latency = bill.emit({Op::Load, loaded_}, has_two ? 2 : 1);
  return latency + bill.emit({Op::Shuffle, type_, has_two ? type_ : loaded_}, needs_shuffle() ? 1 : 0);
}

ValueId NearbyElements::load(Emitter& out, ir::ArrayId array, ValueId base, ValueId first) const {
  const auto load_from = [&](int offset) {
    return out.load(loaded_, array, base,
                    first == ValueId::none ? out.i64(offset) : out.binary(Op::Add, first, offset));
  };
  const ValueId low = load_from(lowest_);
  if (!loaded_.is_vector()) return out.broadcast(low, type_.lanes);
  const ValueId high = second_ == lowest_ ? low : load_from(second_);
  return needs_shuffle() ? out.shuffle(low, high, pattern_) : low;
}

// ShuffledLoad (base, the first lane's index): the other lanes' indices follow `Plan::patterns[imm]`. No lane is idle.
// With a `scale`, the array's elements have so many bytes, and each lane reads several as one word.
namespace {

std::span<const int> offsets_in_piece(const Plan& plan, const Recipe& recipe, int lanes, int index) {
  return std::span(plan.patterns[recipe.imm].offsets).subspan(static_cast<std::size_t>(index) * lanes, lanes);
}

NearbyElements elements_of_piece(const Plan& plan, const Recipe& recipe, int lanes, int index) {
  if (recipe.scale == 0) return {recipe.element, offsets_in_piece(plan, recipe, lanes, index)};
  ir::SmallVector<int, 64> offsets;
  for (int first : offsets_in_piece(plan, recipe, lanes, index)) {
    for (int k = 0; k < recipe.element.bytes() / recipe.scale; ++k) offsets.push_back(first + k);
  }
  return {ir::integer_type(8 * recipe.scale), offsets};
}

bool repeats_piece_before(const Plan& plan, const Recipe& recipe, int lanes, int index) {
  return index > 0 && std::ranges::equal(offsets_in_piece(plan, recipe, lanes, index),
                                         offsets_in_piece(plan, recipe, lanes, index - 1));
}

void price_shuffled_load(Bill& bill, const Recipe& recipe) {
  const int lanes = bill.lanes_of(recipe);
  for (int k = 0; k < bill.pieces_of(recipe); ++k) {
    if (repeats_piece_before(bill.plan, recipe, lanes, k)) continue;
    bill.latency = elements_of_piece(bill.plan, recipe, lanes, k).price(bill);
  }
}

void execute_shuffled_load(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const int lanes = step.lanes_of(recipe);
  ir::Values pieces;
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    if (repeats_piece_before(step.plan, recipe, lanes, k)) {
      pieces.push_back(pieces.back());
      continue;
    }
    const ValueId loaded = elements_of_piece(step.plan, recipe, lanes, k)
                               .load(step.out, recipe.array, step.scalar(recipe.base()), step.scalar(recipe.index()));
    pieces.push_back(step.out.builder.op(Op::Bitcast, step.type_of(recipe), {loaded}));
  }
  step.set_pieces(id, pieces);
}

}  // namespace
const Behavior behaviors::kShuffledLoad{"uu", price_shuffled_load, execute_shuffled_load};

}  // namespace lanewise::vplan
