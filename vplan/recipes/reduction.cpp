// Values that nothing reads until the loop ends. Each lane folds its own iterations into an accumulator, and the
// accumulators are folded together once, afterwards. Each part has its own, so that parts do not wait for each other.

#include "vplan/recipes/reduction.h"

#include <bit>

#include "analysis/recurrences.h"
#include "vplan/recipes/behavior.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

bool may_run_again(const Recipe& recipe) {
  if (recipe.kind != RecipeKind::Reduction) return false;
  return recipe.op == Op::FMul || static_cast<ZeroSign>(recipe.imm) == ZeroSign::MayDiffer;
}

bool is_regrouped(const Recipe& recipe) {
  const bool rounds = recipe.op == Op::FAdd || recipe.op == Op::FMul || recipe.op == Op::Fma;
  const bool is_scan = recipe.kind == RecipeKind::Scan || recipe.kind == RecipeKind::LinearScan;
  return rounds && (recipe.kind == RecipeKind::Reduction || is_scan);
}

std::int64_t neutral_element(Op op, Type type) {
  return op == Op::FAdd ? 0 : analysis::identity_of(op, type.element());
}

namespace {

ValueId fold_pieces(Emitter& out, Op op, std::span<const ValueId> pieces) {
  Values rest(pieces);
  for (std::size_t count = rest.size(); count > 1; count = (count + 1) / 2) {
    for (std::size_t k = 0; k < count / 2; ++k) rest[k] = out.binary(op, rest[k], rest[k + (count + 1) / 2]);
  }
  return rest[0];
}

}  // namespace

ValueId reduce(Emitter& out, Op op, std::span<const ValueId> pieces) {
  const ValueId vector = fold_pieces(out, op, pieces);
  if (!out.type_of(vector).is_mask()) return out.reduce(op, vector);
  if (op == Op::Or) return any(out, std::array{vector});
  if (op == Op::And) return out.unary(Op::Not, any(out, std::array{out.unary(Op::Not, vector)}));
  return out.binary(Op::Ne, out.binary(Op::And, population(out, std::array{vector}), 1), 0);
}

float cycles_to_reduce(const Bill& bill, Op op, Type type, int pieces) {
  // What follows the loop overlaps the rest of this chain.
  constexpr float kShareExposed = 0.6F;
  const auto rounds = [](int count) { return static_cast<float>(std::bit_width(static_cast<unsigned>(count - 1))); };
  const float fold = bill.prices.cost({op, type}).latency;
  if (type.is_bool()) return kShareExposed * bill.prices.cost({Op::Any, type}).latency;
  const float move = bill.prices.cost({Op::Shuffle, ir::kI32.with_lanes(4)}).latency;
  return kShareExposed * (rounds(pieces) * fold + rounds(type.lanes) * (fold + move));
}

void rotate_parts(const Step& step, Values& state) {
  for (const StateLayout::Place& place : step.layout.places()) {
    if (!is_regrouped(step.plan[place.recipe])) continue;
    const std::span<ValueId> ring = step.layout.slice_of(std::span(state), place.recipe);
    std::ranges::rotate(ring, ring.begin() + 1);
  }
}

void rotate_lanes(Step& step, Values& state, ValueId count) {
  for (const StateLayout::Place& place : step.layout.places()) {
    if (!is_regrouped(step.plan[place.recipe])) continue;
    // The head's terms are in the lowest lanes of the last vector, and nothing else has been added yet.
    ValueId& last = step.layout.slice_of(std::span(state), place.recipe).back();
    last = window(step.out, last, last, count);
  }
}

// Reduction (next): the accumulators, which `op` folds. Ordinary recipes compute the next ones from them. If it has
// several `fields`, it stands for one phi in each, and `FieldTotal` recipes give their results.
namespace {

/// A step of a `bool` reduction is too quick to wait for, so more accumulators would only take up registers.
bool has_one_accumulator(const Recipe& recipe) { return recipe.element.is_bool(); }

void price_reduction(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  if (bill.is_masked && recipe.fields > 1)
    bill.emit({Op::LanesBelow, bill.mask_type(type.lanes)}, bill.pieces_of(recipe));
  if (bill.active(RecipeId::none, type.lanes)) bill.latency = bill.emit({Op::Select, type}, bill.pieces_of(recipe));
  // This only takes the place of the folds from the identity, which the builder drops.
  if (has_one_accumulator(recipe)) bill.emit({recipe.op, type}, bill.pieces_of(recipe) - 1, /*repeats=*/0);
}

/// Otherwise the first value is folded in at the end.
bool starts_from_first_value(const Recipe& recipe) { return analysis::is_idempotent(recipe.op) && recipe.fields == 1; }

/// The lanes of a piece that belong to active iterations. None if all do.
ValueId active_elements(Step& step, const Recipe& recipe, int index) {
  const int lanes = step.lanes_of(recipe);
  if (recipe.fields == 1 || !step.is_masked()) return step.active(RecipeId::none, lanes, index);
  const ValueId elements = step.out.binary(Op::Mul, step.count(), recipe.fields);
  return step.out.op(Op::LanesBelow, ir::kBool.with_lanes(lanes), {elements}, std::int64_t{index} * lanes);
}

Values start_reduction(Step& step, RecipeId id, ValueId initial) {
  const Recipe& recipe = step.plan[id];
  const ValueId first = starts_from_first_value(recipe)
                            ? initial
                            : step.out.constant(recipe.element, neutral_element(recipe.op, recipe.element));
  return Values(has_one_accumulator(recipe) ? 1 : step.pieces_of(recipe), step.out.broadcast(first, step.lanes_of(id)));
}

/// What each piece of this step folds into. Pieces that have no accumulator of their own start from the identity.
Values accumulators(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const int pieces = step.pieces_of(recipe);
  if (!has_one_accumulator(recipe)) return Values(step.state(id).first(pieces));
  Values row(pieces, step.out.constant(step.type_of(recipe), neutral_element(recipe.op, recipe.element)));
  row.back() = step.state(id)[0];
  return row;
}

void advance_reduction(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const int lanes = step.lanes_of(id);
  Values pieces = accumulators(step, id);
  for (int k = 0; k < std::ssize(pieces); ++k) {
    const ValueId active = active_elements(step, recipe, k);
    const ValueId next = step.piece(recipe.operands[0], lanes, k);
    pieces[k] = active == ValueId::none ? next : step.out.select(active, next, pieces[k]);
  }
  if (has_one_accumulator(recipe)) pieces = {fold_pieces(step.out, recipe.op, pieces)};
  std::ranges::copy(pieces, step.next_state(id).begin());
}

/// Each lane kept its own first zero, so the order matters only if the result is a zero and some lane holds the other.
ValueId has_both_zeros(Emitter& out, std::span<const ValueId> pieces, ValueId folded) {
  const Type type = out.type_of(pieces[0]);
  const Type bits = type.with_element(ir::integer_type(type.bits()));
  const ValueId other_zero = out.op(Op::Bitcast, bits, {out.broadcast(out.unary(Op::FNeg, folded), type.lanes)});
  Values matches;
  for (ValueId piece : pieces) matches.push_back(out.binary(Op::Eq, out.op(Op::Bitcast, bits, {piece}), other_zero));
  const ValueId is_zero = out.binary(Op::FEq, folded, 0);
  return out.binary(Op::And, is_zero, any(out, matches));
}

ValueId finish_from(Step& step, RecipeId id, std::span<const ValueId> pieces, ValueId initial) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const auto run_again_if = [&](ValueId doubt) {
    step.must_run_again = out.binary(Op::Or, step.must_run_again, doubt);
  };
  ValueId result = reduce(out, recipe.op, pieces);
  switch (static_cast<ZeroSign>(recipe.imm)) {
    case ZeroSign::Same: break;
    case ZeroSign::MayDiffer: run_again_if(has_both_zeros(out, step.state(id), result)); break;
    case ZeroSign::Ignored: result = out.binary(Op::FAdd, result, 0); break;
  }
  if (!starts_from_first_value(recipe)) result = out.binary(recipe.op, initial, result);
  if (recipe.op == Op::FMul) run_again_if(out.binary(Op::FNe, result, result));
  return result;
}

ValueId finish_reduction(Step& step, RecipeId id, ValueId initial) {
  return finish_from(step, id, step.state(id), initial);
}

float reduction_setup_cycles(const Bill& bill, const Recipe& recipe) {
  return cycles_to_reduce(bill, recipe.op, bill.type_of(recipe), bill.pieces_of(recipe));
}

constexpr CarriedBehavior kCarriedReduction{start_reduction, advance_reduction, finish_reduction,
                                            reduction_setup_cycles};

}  // namespace
const Behavior behaviors::kReduction{"v", price_reduction,
                                     [](Step& step, RecipeId id) { step.set_pieces(id, accumulators(step, id)); },
                                     nullptr, &kCarriedReduction};

// FieldTotal (reduction of whole records): the result for field `imm`.
namespace {

ValueId finish_field(Step& step, RecipeId id, ValueId initial) {
  const RecipeId group = step.plan[id].operands[0];
  const Recipe& reduction = step.plan[group];
  const std::span<const ValueId> accumulators = step.state(group);
  // Pieces that lie `fields` apart have their fields in the same lanes.
  Values folded;
  for (std::size_t first = 0; first < reduction.fields; ++first) {
    Values alike;
    for (std::size_t k = first; k < accumulators.size(); k += reduction.fields) alike.push_back(accumulators[k]);
    folded.push_back(fold_pieces(step.out, reduction.op, alike));
  }
  ir::SmallVector<int, 64> from;
  for (int lane = 0; lane < step.lanes_of(group); ++lane) {
    from.push_back(lane * reduction.fields + static_cast<int>(step.plan[id].imm));
  }
  return finish_from(step, group, std::array{permute(step.out, folded, from)}, initial);
}

float field_setup_cycles(const Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const auto shuffles = static_cast<float>(shuffles_to_permute(bill.plan[recipe.operands[0]].fields));
  return shuffles * bill.prices.cost({Op::Shuffle, type}).throughput + cycles_to_reduce(bill, recipe.op, type, 1);
}

constexpr CarriedBehavior kCarriedField{[](Step&, RecipeId, ValueId) { return Values{}; }, nullptr, finish_field,
                                        field_setup_cycles};

}  // namespace
const Behavior behaviors::kFieldTotal{"v", costs_nothing, emits_nothing, nullptr, &kCarriedField};

// Accumulate: one addend of an integer sum, with accumulators of its own. They are added to the sum afterwards, or
// subtracted if `imm` is negative. Since only the total matters, `op` may add neighbouring lanes on the way:
//
//     add (value)     popcount (condition)     sum_abs_diff, mul_add_pairs and dot_bytes (a, b)
namespace {

Type accumulator_type(const Geometry& geometry, const Recipe& recipe) {
  const int lanes = geometry.lanes_of(recipe);
  switch (recipe.op) {
    case Op::Popcount: return ir::kI64;
    case Op::SumAbsDiff: return ir::kI64.with_lanes(lanes / 8);
    case Op::MulAddPairs: return ir::kI32.with_lanes(lanes / 2);
    case Op::DotBytes: return ir::kI32.with_lanes(lanes / 4);
    default: return recipe.element.with_lanes(lanes);
  }
}

void price_accumulate(Bill& bill, const Recipe& recipe) {
  if (recipe.op == Op::Popcount) {
    const RecipeId mask = recipe.operands[0];
    bill.active(mask, bill.lanes_of(mask));
    price_words(bill, bill.lanes_of(mask));
    return;
  }
  const int lanes = bill.lanes_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  const Type total = accumulator_type(bill, recipe);
  if (bill.active(RecipeId::none, lanes))
    bill.emit({Op::Select, bill.plan[recipe.operands[0]].element.with_lanes(lanes)}, pieces);
  bill.carried_cycles = bill.emit({recipe.op, total}, pieces);
  if (recipe.op == Op::SumAbsDiff || recipe.op == Op::MulAddPairs)
    bill.carried_cycles = bill.emit({Op::Add, total}, pieces);
}

ValueId accumulate_piece(Step& step, const Recipe& recipe, ValueId total, int index) {
  Emitter& out = step.out;
  const int lanes = step.lanes_of(recipe);
  const Type type = out.type_of(total);
  ValueId first = step.piece(recipe.operands[0], lanes, index);
  const ValueId second = step.piece(recipe.operands.back(), lanes, index);
  if (const ValueId active = step.active(RecipeId::none, lanes, index); active != ValueId::none) {
    const ValueId adds_nothing = recipe.op == Op::SumAbsDiff ? second : out.constant(out.type_of(first), 0);
    first = out.select(active, first, adds_nothing);
  }
  if (recipe.op == Op::DotBytes) return out.op(Op::DotBytes, type, {total, first, second});
  return out.binary(Op::Add, total, recipe.op == Op::Add ? first : out.op(recipe.op, type, {first, second}));
}

void execute_accumulate(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const std::span<ValueId> totals = step.next_state(id);
  if (recipe.op == Op::Popcount) {
    totals[0] = step.out.binary(Op::Add, totals[0], population(step.out, step.active(recipe.operands[0])));
    return;
  }
  for (int k = 0; k < step.pieces_of(recipe); ++k) totals[k] = accumulate_piece(step, recipe, totals[k], k);
}

Values start_accumulate(Step& step, RecipeId id, ValueId /*initial*/) {
  const Recipe& recipe = step.plan[id];
  const int count = recipe.op == Op::Popcount ? 1 : step.pieces_of(recipe);
  return Values(count, step.out.constant(accumulator_type(step, recipe), 0));
}

ValueId finish_accumulate(Step& step, RecipeId id, ValueId so_far) {
  const Recipe& recipe = step.plan[id];
  const ValueId total = step.out.resize(recipe.element, reduce(step.out, Op::Add, step.state(id)), false);
  return step.out.binary(recipe.imm > 0 ? Op::Add : Op::Sub, so_far, total);
}

float accumulate_setup_cycles(const Bill& bill, const Recipe& recipe) {
  if (recipe.op == Op::Popcount) return 0;
  return cycles_to_reduce(bill, Op::Add, accumulator_type(bill, recipe), bill.pieces_of(recipe));
}

constexpr CarriedBehavior kCarriedAddend{start_accumulate, nullptr, finish_accumulate, accumulate_setup_cycles};

}  // namespace
const Behavior behaviors::kAccumulate{"vv*", price_accumulate, execute_accumulate, nullptr, &kCarriedAddend};

}  // namespace lanewise::vplan
