// Accesses in which the lanes of a mask take neighbouring elements, one after another from the index.

#include <numeric>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/masks.h"
#include "vplan/recipes/offers.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

namespace {

ValueId first_lanes(Emitter& out, Type type, ValueId count) {
  return out.op(Op::LanesBelow, type.with_element(ir::kBool), {count});
}

/// For so many pieces: counting the lanes of each, moving them, and a masked access of as many.
void price_masked_access(Bill& bill, const Recipe& recipe, int pieces) {
  const Type type = bill.type_of(recipe);
  bill.scalar(2 * static_cast<float>(pieces));
  bill.latency += bill.emit({Op::MaskBits, bill.mask_type(type.lanes)}, pieces) + 2;
  bill.latency += bill.emit({Op::LanesBelow, bill.mask_type(type.lanes)}, pieces);
  bill.latency += bill.emit({recipe.op, type, {}, true}, pieces);
  bill.latency += bill.emit({recipe.op == Op::Load ? Op::Expand : Op::Compress, type}, pieces);
}

}  // namespace

// ExpandLoad (base, index).
namespace {

void price_expand(Bill& bill, const Recipe& recipe) {
  bill.active(recipe.mask, bill.lanes_of(recipe));
  price_masked_access(bill, recipe, bill.pieces_of(recipe));
}

void execute_expand(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Type type = step.type_of(recipe);
  ValueId index = step.scalar(recipe.index());
  Values loaded;
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    const ValueId chosen = step.active(recipe.mask, type.lanes, k);
    const ValueId count = population(out, std::array{chosen});
    const ValueId packed =
        out.load(type, recipe.array, step.scalar(recipe.base()), index, first_lanes(out, type, count));
    loaded.push_back(out.op(Op::Expand, type, {packed, chosen}));
    index = out.binary(Op::Add, index, count);
  }
  step.set_pieces(id, loaded);
}

}  // namespace
const Behavior behaviors::kExpandLoad{"uu", price_expand, execute_expand};

// CompressStore (see offers.h): each offer is packed in its register, and stored under a mask.
namespace {

void price_compress(Bill& bill, const Recipe& store) {
  const int offers = price_offers(bill, store, /*with_masks=*/true);
  if (store.imm < 0) bill.emit({Op::Shuffle, bill.type_of(store)}, 2 * offers);
  price_masked_access(bill, store, offers);
}

void execute_compress(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& store = step.plan[id];
  const Type type = step.type_of(store);
  ShuffleMask backwards(type.lanes, 0);
  std::iota(std::make_reverse_iterator(backwards.end()), std::make_reverse_iterator(backwards.begin()), 0);
  ValueId index = step.scalar(store.index());
  for (auto [values, kept] : offers_of(step, store, /*with_masks=*/true)) {
    const ValueId count = population(out, std::array{kept});
    const ValueId next = out.binary(store.imm > 0 ? Op::Add : Op::Sub, index, count);
    if (store.imm < 0) {
      values = out.shuffle(values, values, backwards);
      kept = out.shuffle(kept, kept, backwards);
      index = out.binary(Op::Add, next, 1);
    }
    const ValueId mask = first_lanes(out, type, count);
    out.store(store.array, step.scalar(store.base()), index, out.op(Op::Compress, type, {values, kept}), mask);
    index = next;
  }
}

}  // namespace
const Behavior behaviors::kCompressStore{"uuuv*", price_compress, execute_compress};

}  // namespace lanewise::vplan
