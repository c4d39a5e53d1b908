// An integer recurrence `x = m * x + term` that nothing reads until the loop ends, as in a hash or Horner's rule. Its
// result is a sum of the terms, each weighted by a power of m, so a step of c iterations makes it
//
//     m^c * x  +  m^(c-1) * term[0]  +  ...  +  m * term[c-2]  +  term[c-1]
//
// x is kept as a vector whose lanes add up to it. The weights come from one table, in which the idle lanes of a short
// step find zeros:
//
//     table           m^4  m^3  m^2  m  1  0  0  0  0
//     a step of 4     x    [the terms    ]
//     a step of 2               x    [the terms  ]

#include <bit>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/reduction.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// WeightedSum (term, m).
namespace {

void price_weighted_sum(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  bill.emit({Op::Load, recipe.element}, 1);
  bill.emit({Op::Load, type}, pieces);
  bill.carried_cycles = bill.emit({Op::Mul, type}, pieces + 1) + bill.emit({Op::Add, type}, pieces);
}

/// The powers for the longest step, and then as many zeros.
ValueId constant_table(Step& step, Type element, std::uint64_t multiplier) {
  constexpr std::size_t kAlignment = 64;
  const int longest = step.plan.skeleton.lanes();
  const int bytes = element.bytes();
  std::vector<std::uint8_t> table(static_cast<std::size_t>(2 * longest + 1) * bytes);
  std::uint64_t power = 1;
  for (int place = longest; place >= 0; --place, power *= multiplier) {
    for (int byte = 0; byte < bytes; ++byte) table[place * bytes + byte] = static_cast<std::uint8_t>(power >> 8 * byte);
  }
  return step.out.op(Op::DataAddress, ir::kI64, {}, step.out.builder.function().add_data(table, kAlignment));
}

/// The same on the stack. A vector of falling powers is built from the squares of the multiplier, bit by bit.
ValueId computed_table(Step& step, Type type, ValueId multiplier) {
  Emitter& out = step.out;
  const ValueId ones = out.constant(type, 1);
  ValueId powers = ones;
  ValueId square = multiplier;
  for (int bit = 1; bit < type.lanes; bit *= 2) {
    ShuffleMask has_bit;
    for (int lane = 0; lane < type.lanes; ++lane) {
      has_bit.push_back(static_cast<std::uint8_t>((lane & bit) == 0 ? lane : type.lanes + lane));
    }
    powers = out.binary(Op::Mul, powers, out.shuffle(out.broadcast(square, type.lanes), ones, has_bit));
    square = out.binary(Op::Mul, square, square);
  }

  const std::int64_t longest = step.plan.skeleton.lanes();
  const ValueId table = out.op(Op::Scratch, ir::kI64, {}, (2 * longest + 1) * type.lane_bytes());
  ValueId factor = out.constant(type.element(), 1);
  for (std::int64_t first = longest + 1 - type.lanes; first > 0; first -= type.lanes) {
    out.store(ir::ArrayId::none, table, out.i64(first), out.binary(Op::Mul, powers, out.broadcast(factor, type.lanes)));
    out.store(ir::ArrayId::none, table, out.i64(longest + first), out.constant(type, 0));
    factor = out.binary(Op::Mul, factor, square);
  }
  out.store(ir::ArrayId::none, table, out.i64(0), factor);
  return table;
}

Values start_weighted_sum(Step& step, RecipeId id, ValueId initial) {
  const Recipe& recipe = step.plan[id];
  const Type type = step.type_of(recipe);
  const ValueId multiplier = step.scalar(recipe.operands[1]);
  const auto constant = step.out.builder.function().constant(multiplier);
  const ValueId table =
      constant ? constant_table(step, recipe.element, *constant) : computed_table(step, type, multiplier);
  step.tables.emplace_back(id, Values{table});
  return {step.out.op(Op::Insert, type, {step.out.constant(type, 0), initial}, 0)};
}

void advance_weighted_sum(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Type type = step.type_of(recipe);
  const ValueId table = std::ranges::find(step.tables, id, &std::pair<RecipeId, Values>::first)->second[0];
  const ValueId first = out.binary(Op::Sub, out.i64(step.plan.skeleton.lanes()), step.count());
  ValueId terms = ValueId::none;
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    const ValueId weights = out.load(type, ir::ArrayId::none, table, out.binary(Op::Add, first, 1 + k * type.lanes));
    const ValueId weighted = out.binary(Op::Mul, step.piece(recipe.operands[0], type.lanes, k), weights);
    terms = k == 0 ? weighted : out.binary(Op::Add, terms, weighted);
  }
  const ValueId weight = out.broadcast(out.load(recipe.element, ir::ArrayId::none, table, first), type.lanes);
  step.next_state(id)[0] = out.binary(Op::Add, out.binary(Op::Mul, step.state(id)[0], weight), terms);
}

ValueId finish_weighted_sum(Step& step, RecipeId id, ValueId /*so_far*/) {
  return reduce(step.out, Op::Add, step.state(id));
}

float weighted_sum_setup_cycles(const Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const float reducing = cycles_to_reduce(bill, Op::Add, type, 1);
  if (bill.plan.constant(recipe.operands[1])) return reducing;
  const auto products = static_cast<float>(std::bit_width(type.lanes));
  return reducing + products * bill.prices.cost({Op::Mul, type}).latency + bill.target.pipeline.failed_forwarding;
}

constexpr CarriedBehavior kCarriedWeightedSum{start_weighted_sum, advance_weighted_sum, finish_weighted_sum,
                                              weighted_sum_setup_cycles};

}  // namespace
const Behavior behaviors::kWeightedSum{"vu", price_weighted_sum, emits_nothing, nullptr, &kCarriedWeightedSum};

}  // namespace lanewise::vplan
