// The reproducible float `sum` adds element j to partial sum j mod W, whatever the target. Neighbouring iterations have
// neighbouring partial sums, so a piece is added to a vector of them. The operands are (scratch, j, value).

#include "vplan/recipes/partial_sums.h"

#include "vplan/cost/bill.h"
#include "vplan/recipes/behavior.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// AddPartial: in the scratch array.
namespace {

void price_add_partial(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  bill.scalar(2 * static_cast<float>(pieces));
  bill.emit({Op::Load, type}, pieces);
  bill.emit({Op::Store, type}, pieces);
  if (bill.active(RecipeId::none, type.lanes)) bill.emit({Op::Select, type}, pieces);
  const float round_trip = bill.emit({Op::FAdd, type}, pieces) + bill.target.pipeline.forwarding;
  bill.carried_cycles = round_trip * static_cast<float>(bill.lanes) / static_cast<float>(partial_sums_of(recipe));
}

void execute_add_partial(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Type type = step.type_of(recipe);
  const ValueId base = step.scalar(recipe.operands[0]);
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    const ValueId addend = step.piece(recipe.operands[2], type.lanes, k);
    const ValueId position = out.binary(Op::Add, step.scalar(recipe.operands[1]), std::int64_t{k} * type.lanes);
    const ValueId slot = out.binary(Op::And, position, partial_sums_of(recipe) - 1);
    const ValueId old = out.load(type, recipe.array, base, slot);
    const ValueId sum = out.binary(Op::FAdd, old, addend);
    const ValueId active = step.active(RecipeId::none, type.lanes, k);
    out.store(recipe.array, base, slot, active == ValueId::none ? sum : out.select(active, sum, old));
  }
}

}  // namespace
const Behavior behaviors::kAddPartial{"usv", price_add_partial, execute_add_partial};

// AddPartialInRegisters: for steps that go round all the partial sums a whole number of times. They are its state.
namespace {

void price_in_registers(Bill& bill, const Recipe& recipe) {
  const int rounds = bill.lanes / partial_sums_of(recipe);
  bill.carried_cycles =
      static_cast<float>(rounds) * bill.emit({Op::FAdd, bill.type_of(recipe)}, bill.pieces_of(recipe));
}

void execute_in_registers(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const std::span<ValueId> partials = step.next_state(id);
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    ValueId& partial = partials[k % partials.size()];
    partial = step.out.binary(Op::FAdd, partial, step.piece(recipe.operands[2], step.lanes_of(id), k));
  }
}

/// Where the `vector`-th register's partial sums start, rounded down to a whole register.
ValueId slot_of(Step& step, const Recipe& recipe, int vector, ValueId skew) {
  const int lanes = step.lanes_of(recipe);
  const ValueId first = step.out.i64(std::int64_t{vector} * lanes);
  if (skew == ValueId::none) return first;
  return step.out.binary(Op::And, step.out.binary(Op::Add, skew, first), partial_sums_of(recipe) - lanes);
}

}  // namespace
const Behavior behaviors::kAddPartialInRegisters{"usv", price_in_registers, execute_in_registers};

Values load_partial_sums(Step& step, RecipeId id, ValueId skew) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Type type = step.type_of(recipe);
  const int vectors = partial_sums_of(recipe) / type.lanes;
  Values loaded;
  for (int k = 0; k < vectors; ++k) {
    loaded.push_back(out.load(type, recipe.array, step.scalar(recipe.operands[0]), slot_of(step, recipe, k, skew)));
  }
  if (skew == ValueId::none) return loaded;
  const ValueId start = out.binary(Op::And, skew, type.lanes - 1);
  Values rotated;
  for (int k = 0; k < vectors; ++k) rotated.push_back(window(out, loaded[k], loaded[(k + 1) % vectors], start));
  return rotated;
}

void store_partial_sums(Step& step, RecipeId id, std::span<const ValueId> partials, ValueId skew) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const int lanes = step.lanes_of(id);
  const auto vectors = static_cast<int>(partials.size());
  for (int k = 0; k < vectors; ++k) {
    ValueId vector = partials[k];
    if (skew != ValueId::none) {
      const ValueId start = out.binary(Op::Sub, out.i64(lanes), out.binary(Op::And, skew, lanes - 1));
      vector = window(out, partials[(k + vectors - 1) % vectors], vector, start);
    }
    out.store(recipe.array, step.scalar(recipe.operands[0]), slot_of(step, recipe, k, skew), vector);
  }
}

}  // namespace lanewise::vplan
