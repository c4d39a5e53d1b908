// Contiguous accesses under a mask, for elements that the target cannot mask. Without them a loop over a short string
// would run in scalar code. Their operands are those of `Load` and `Store`.

#include <bit>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/masks.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// PartialLoad: reads the elements of all lanes, wanted or not, if they lie within the array, which has one dimension.
// Near its ends it goes lane by lane.
namespace {

void price_partial_load(Bill& bill, const Recipe& recipe) {
  bill.scalar(2);
  bill.branch();
  bill.latency = bill.emit({Op::Load, bill.type_of(recipe)}, bill.pieces_of(recipe));
}

void execute_partial_load(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  Emitter& out = step.out;
  const ValueId first = step.scalar(recipe.index());
  const ValueId extent = step.scalar(step.plan[recipe.index()].operands[3]);
  const ValueId starts = out.binary(Op::SMax, out.binary(Op::Add, extent, 1 - step.lanes), 0);
  ir::Join is_inside(out.builder);
  ir::Join done(out.builder);
  is_inside.branch_here_if(out.binary(Op::ULt, first, starts), {}, /*rest_is_cold=*/true);
  behaviors::kScalarizedLoad.execute(step, id);
  done.arrive(step.pieces(id));

  is_inside.start();
  const Type type = step.type_of(recipe);
  Values pieces;
  for (int lane = 0; lane < step.lanes; lane += type.lanes) {
    pieces.push_back(out.load(type, recipe.array, step.scalar(recipe.base()), out.binary(Op::Add, first, lane)));
  }
  done.arrive(pieces);
  step.set_pieces(id, done.start());
}

}  // namespace
const Behavior behaviors::kPartialLoad{"us", price_partial_load, execute_partial_load};

// PartialStore: the active lanes of a step that fits one register, copied from the stack in two runs that overlap:
//
//     11 lanes     [0 1 2 3 4 5 6 7]
//                        [3 4 5 6 7 8 9 10]
namespace {

void price_partial_store(Bill& bill, const Recipe& recipe) {
  constexpr float kMispredictionRate = 0.25F;
  const Type whole = recipe.element.with_lanes(bill.lanes);
  const int lengths = std::bit_width(static_cast<unsigned>(bill.lanes / 2));
  bill.emit({Op::Store, whole}, 1);
  // The runs of only one length are copied.
  for (const Op op : {Op::Load, Op::Store}) bill.emit({op, whole}, 2 * lengths, 1 / static_cast<float>(lengths));
  bill.branch();
  bill.branch(kMispredictionRate);
}

void execute_partial_store(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  Emitter& out = step.out;
  const ValueId buffer = spill(out, step.pieces(recipe.stored(), step.lanes));
  const ValueId target = out.address(step.scalar(recipe.base()), step.scalar(recipe.index()), recipe.element.bytes());
  ir::Join done(out.builder);
  for (int length = step.lanes / 2; length > 0; length /= 2) {
    ir::Join is_shorter(out.builder);
    is_shorter.branch_here_if(out.binary(Op::ULt, step.count(), length), {});
    for (const ValueId first : {out.i64(0), out.binary(Op::Add, step.count(), -length)}) {
      out.store(recipe.array, target, first,
                out.load(recipe.element.with_lanes(length), ir::ArrayId::none, buffer, first));
    }
    done.arrive({});
    is_shorter.start();
  }
  done.arrive({});
  done.start();
}

}  // namespace
const Behavior behaviors::kPartialStore{"usv", price_partial_store, execute_partial_store};

}  // namespace lanewise::vplan
