// Accesses whose lanes lie side by side, or all at one element. Their operands are (base, index) and, for a store, the
// value. The index is the first lane's.

#include <numeric>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/masks.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// Load, Store and StreamingStore: one access for each piece. A streaming store is aligned, and bypasses the cache.
namespace {

void price_contiguous(Bill& bill, const Recipe& recipe) {
  const bool is_masked = bill.active(recipe.mask, bill.lanes_of(recipe));
  bill.latency = bill.emit({recipe.op, bill.type_of(recipe), {}, is_masked}, bill.pieces_of(recipe));
}

ValueId index_at(Step& step, const Recipe& recipe, int offset) {
  return step.out.binary(Op::Add, step.scalar(recipe.index()), offset);
}

ValueId load_from(Step& step, const Recipe& recipe, int offset, int lanes, int index) {
  const ValueId first = index_at(step, recipe, offset + index * lanes);
  return step.out.load(recipe.element.with_lanes(lanes), recipe.array, step.scalar(recipe.base()), first,
                       step.active(recipe.mask, lanes, index));
}

ValueId load(Step& step, RecipeId id, int lanes, int index) { return load_from(step, step.plan[id], 0, lanes, index); }

void store_from(Step& step, RecipeId id, int offset) {
  const Recipe& recipe = step.plan[id];
  const int lanes = step.lanes_of(id);
  const std::uint8_t flags = step.kind_of(id) == RecipeKind::StreamingStore ? ir::kStreaming : 0;
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    const ValueId first = index_at(step, recipe, offset + k * lanes);
    const ValueId mask = step.active(recipe.mask, lanes, k);
    const ValueId value = step.piece(recipe.stored(), lanes, k);
    step.out.store(recipe.array, step.scalar(recipe.base()), first, value, mask, flags);
  }
}

void execute_store(Step& step, RecipeId id) { store_from(step, id, 0); }

}  // namespace
const Behavior behaviors::kLoad{"us", price_contiguous, nullptr, load};
const Behavior behaviors::kStore{"usv", price_contiguous, execute_store};
const Behavior behaviors::kStreamingStore{"usv", price_contiguous, execute_store};

// ReverseLoad and ReverseStore: the same from the last lane's element up, with the data and the mask reversed. A
// whole step of a plan that mirrors its lanes needs no shuffles.
namespace {

bool is_mirrored(const Step& step) { return step.plan.mirrors_lanes && !step.is_masked(); }

void price_reversed(Bill& bill, const Recipe& recipe) {
  if (bill.plan.mirrors_lanes && !bill.is_masked) return price_contiguous(bill, recipe);
  const Type type = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  const bool is_masked = bill.active(recipe.mask, type.lanes);
  if (is_masked) bill.emit({Op::Shuffle, bill.mask_type(type.lanes)}, pieces);
  bill.latency = bill.emit({recipe.op, type, {}, is_masked}, pieces) + bill.emit({Op::Shuffle, type}, pieces);
}

ValueId reversed(Emitter& out, ValueId vector) {
  if (vector == ValueId::none) return vector;
  ShuffleMask backwards(out.type_of(vector).lanes, 0);
  std::iota(std::make_reverse_iterator(backwards.end()), std::make_reverse_iterator(backwards.begin()), 0);
  return out.shuffle(vector, vector, backwards);
}

ValueId load_reversed(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  if (is_mirrored(step)) return load_from(step, recipe, 1 - step.lanes, lanes, index);
  const ValueId lowest = index_at(step, recipe, 1 - (index + 1) * lanes);
  const ValueId mask = reversed(step.out, step.active(recipe.mask, lanes, index));
  const ValueId base = step.scalar(recipe.base());
  return reversed(step.out, step.out.load(recipe.element.with_lanes(lanes), recipe.array, base, lowest, mask));
}

void execute_reverse_store(Step& step, RecipeId id) {
  if (is_mirrored(step)) return store_from(step, id, 1 - step.lanes);
  const Recipe& recipe = step.plan[id];
  const int lanes = step.lanes_of(id);
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    const ValueId lowest = index_at(step, recipe, 1 - (k + 1) * lanes);
    const ValueId mask = reversed(step.out, step.active(recipe.mask, lanes, k));
    const ValueId value = reversed(step.out, step.piece(recipe.stored(), lanes, k));
    step.out.store(recipe.array, step.scalar(recipe.base()), lowest, value, mask);
  }
}

}  // namespace
const Behavior behaviors::kReverseLoad{"us", price_reversed, nullptr, load_reversed};
const Behavior behaviors::kReverseStore{"usv", price_reversed, execute_reverse_store};

/// ForwardedLoad: what the step before stored, which the delay-line version keeps in its state.
const Behavior behaviors::kForwardedLoad{"us", costs_nothing,
                                         [](Step& step, RecipeId id) { step.set_pieces(id, step.state(id)); }};

// UniformLoad and UniformStore: all lanes name one element, which is touched only if some lane is in the mask. The
// last such lane's value is stored.
namespace {

void price_uniform(Bill& bill, const Recipe& recipe) {
  if (recipe.is_masked()) {
    price_any_active(bill, recipe.mask);
    bill.branch();
  }
  bill.latency = bill.emit({recipe.op, recipe.element}, 1);
  if (recipe.op == Op::Load) return;
  if (recipe.is_masked() && bill.plan[recipe.mask].varies()) {
    price_words(bill, bill.lanes_of(recipe.mask));
    price_value_in_lane(bill, recipe.stored());
  } else {
    price_last_value(bill, recipe.stored());
  }
}

/// Runs `access` unless no lane is in the mask. It gives values that take the place of `skipped`.
Values if_any_active(Step& step, RecipeId mask, const Values& skipped, const std::function<Values()>& access) {
  if (mask == RecipeId::none) return access();
  ir::Join done(step.out.builder);
  done.arrive_if(step.out.unary(Op::Not, any_active(step, mask)), skipped);
  done.arrive(access());
  return done.start();
}

void execute_uniform_load(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const Values loaded = if_any_active(step, recipe.mask, {step.out.constant(recipe.element, 0)}, [&] {
    const ValueId base = step.scalar(recipe.base());
    return Values{step.out.load(recipe.element, recipe.array, base, step.scalar(recipe.index()))};
  });
  step.set_scalar(id, loaded[0]);
  // It counts as varying if the loop writes the array, though no lane of a step can have written this element.
  if (!recipe.varies()) return;
  step.set_pieces(id, Values(step.pieces_of(recipe), step.out.broadcast(loaded[0], step.lanes_of(id))));
}

void execute_uniform_store(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const RecipeId stored = recipe.stored();
  if_any_active(step, recipe.mask, {}, [&] {
    const bool has_own_lanes = recipe.is_masked() && step.plan[recipe.mask].varies();
    const ValueId value = has_own_lanes ? value_in_lane(step, stored, last_lane(step.out, step.active(recipe.mask)))
                                        : last_value(step, stored);
    step.out.store(recipe.array, step.scalar(recipe.base()), step.scalar(recipe.index()), value);
    return Values{};
  });
}

}  // namespace
const Behavior behaviors::kUniformLoad{"uu", price_uniform, execute_uniform_load};
const Behavior behaviors::kUniformStore{"uuv", price_uniform, execute_uniform_store};

}  // namespace lanewise::vplan
