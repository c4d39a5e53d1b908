// Phis that all take a new value in the same iterations: an extremum with its companions, or the last match.
//
//     if x[i] < best { best = x[i]; place = i }
//
// Each lane runs its own contest, and remembers in which step it last took a value. Afterwards, of the lanes that hold
// the best value, the one that took it first wins (or last, if ties replace it), which gives the scalar loop's answer.

#include "vplan/recipes/selection.h"

#include "vplan/recipes/arithmetic.h"
#include "vplan/recipes/recurrence.h"
#include "vplan/recipes/reduction.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// Selection ([challenger]): the lanes that take new values now, which are those in its mask whose challenger beats
// their best, as `Plan::contests[imm]` says. Its state is where each lane last did.
namespace {

Type position_type(const Geometry& geometry, const Recipe& selection) {
  return ir::integer_type(selection.width).with_lanes(geometry.lanes_of(selection));
}

void price_selection(Bill& bill, const Recipe& recipe) {
  const Type positions = position_type(bill, recipe);
  const Type mask = bill.mask_type(positions.lanes);
  const int pieces = bill.pieces_of(recipe);
  const bool has_mask = bill.active(recipe.mask, positions.lanes);
  bill.unlisted({Op::Broadcast, positions}, 1);
  bill.carried_cycles = bill.emit({Op::Select, positions}, pieces);
  if (recipe.operands.empty()) return;
  const Type challengers = mask.with_element(bill.plan[recipe.operands[0]].element);
  bill.latency = bill.emit({bill.plan.contests[recipe.imm].beats, mask, challengers}, pieces);
  if (has_mask) bill.latency += bill.emit({Op::And, mask}, pieces);
  bill.carried_cycles += bill.latency;
}

void execute_selection(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Contest& contest = step.plan.contests[recipe.imm];
  const Type type = position_type(step, recipe);
  const ValueId done = out.binary(Op::Sub, step.state(step.plan.position)[0], step.layout.first_state()[0]);
  const ValueId now = out.broadcast(out.resize(type.element(), done, false), type.lanes);
  Values takes;
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    ValueId mask = step.active(recipe.mask, type.lanes, k);
    if (contest.leader != RecipeId::none) {
      const ValueId best = step.state(contest.leader)[k];
      const ValueId challenger = step.piece(recipe.operands[0], type.lanes, k);
      const ValueId wins = contest.keeps_smaller ? out.binary(contest.beats, challenger, best)
                                                 : out.binary(contest.beats, best, challenger);
      mask = mask == ValueId::none ? wins : out.binary(Op::And, mask, wins);
    }
    step.next_state(id)[k] = out.select(mask, now, step.state(id)[k]);
    takes.push_back(mask);
  }
  step.set_pieces(id, takes);
}

Values start_selection(Step& step, RecipeId id, ValueId /*initial*/) {
  const Recipe& recipe = step.plan[id];
  return Values(step.pieces_of(recipe), step.out.constant(position_type(step, recipe), -kFarthestPosition));
}

float selection_setup_cycles(const Bill& bill, const Recipe& recipe) {
  const float reductions = recipe.operands.empty() ? 1 : 2;
  return reductions * cycles_to_reduce(bill, Op::SMax, position_type(bill, recipe), bill.pieces_of(recipe));
}

constexpr CarriedBehavior kCarriedSelection{start_selection, nullptr, nullptr, selection_setup_cycles};

/// The outcome of a selection.
struct Winner {
  ValueId position;  // Counted from the first iteration of the vector code.
  ValueId exists;
  Values lanes;  // Set in the winning lane.
};

Winner find_winner(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Contest& contest = step.plan.contests[step.plan[id].imm];
  const Type type = position_type(step, step.plan[id]);
  Values positions;
  for (ValueId step_start : step.state(id)) {
    positions.push_back(out.binary(Op::Add, step_start, out.ramp(type, std::ssize(positions) * type.lanes, 1)));
  }
  bool first_wins = false;
  if (contest.leader != RecipeId::none) {
    const bool is_float = step.plan[contest.leader].element.is_float();
    const bool is_signed = contest.beats == Op::SLt || contest.beats == Op::SLe;
    const Op smallest = is_float ? Op::FMin : is_signed ? Op::SMin : Op::UMin;
    const Op largest = is_float ? Op::FMax : is_signed ? Op::SMax : Op::UMax;
    const auto values = step.state(contest.leader);
    const ValueId best = out.broadcast(reduce(out, contest.keeps_smaller ? smallest : largest, values), type.lanes);
    for (std::size_t k = 0; k < positions.size(); ++k) {
      const ValueId is_best = out.binary(is_float ? Op::FEq : Op::Eq, values[k], best);
      positions[k] = out.select(is_best, positions[k], out.constant(type, -1));
    }
    first_wins = contest.beats == Op::FLt || contest.beats == Op::SLt || contest.beats == Op::ULt;
  }
  // A lane that took nothing has a negative position, which loses either way.
  Winner winner{reduce(out, first_wins ? Op::UMin : Op::SMax, positions)};
  winner.exists = out.binary(Op::SLe, out.constant(type.element(), 0), winner.position);
  for (ValueId position : positions) {
    winner.lanes.push_back(out.binary(Op::Eq, position, out.broadcast(winner.position, type.lanes)));
  }
  return winner;
}

}  // namespace
const Behavior behaviors::kSelection{"v*", price_selection, execute_selection, nullptr, &kCarriedSelection};

// Selected (selection, value): a phi that takes the value. Its state is what each lane last took.
namespace {

void price_selected(Bill& bill, const Recipe& recipe) {
  bill.carried_cycles = bill.emit({Op::Select, bill.type_of(recipe)}, bill.pieces_of(recipe));
}

void execute_selected(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const int lanes = step.lanes_of(id);
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    const ValueId takes = step.piece(recipe.operands[0], lanes, k);
    step.next_state(id)[k] = step.out.select(takes, step.piece(recipe.operands[1], lanes, k), step.state(id)[k]);
  }
}

Values start_selected(Step& step, RecipeId id, ValueId initial) {
  return Values(step.pieces_of(step.plan[id]), step.out.broadcast(initial, step.lanes_of(id)));
}

ValueId finish_selected(Step& step, RecipeId id, ValueId initial) {
  const Winner winner = find_winner(step, step.plan[id].operands[0]);
  const ValueId value = lane_of(step.out, step.state(id), first_lane(step.out, winner.lanes));
  return step.out.select(winner.exists, value, initial);
}

constexpr CarriedBehavior kCarriedSelected{start_selected, nullptr, finish_selected, last_lane_setup_cycles};

}  // namespace
const Behavior behaviors::kSelected{"cv", price_selected, execute_selected, nullptr, &kCarriedSelected};

// SelectedByPosition (selection, affine value): the same without state, since where a value was taken tells what it is.
namespace {

ValueId finish_by_position(Step& step, RecipeId id, ValueId initial) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Winner winner = find_winner(step, recipe.operands[0]);
  const ValueId value = value_in_iteration(step, recipe.operands[1], [&](RecipeId induction) {
    const ValueId iterations = out.resize(step.plan[induction].element, winner.position, false);
    const ValueId first = step.layout.slice_of(std::span(step.layout.first_state()), induction)[0];
    return out.binary(Op::Add, first, out.binary(Op::Mul, iterations, step.stride(induction)));
  });
  return out.select(winner.exists, value, initial);
}

constexpr CarriedBehavior kCarriedByPosition{[](Step&, RecipeId, ValueId) { return Values{}; }, nullptr,
                                             finish_by_position, no_setup_cycles};

}  // namespace
const Behavior behaviors::kSelectedByPosition{"cs", costs_nothing, emits_nothing, nullptr, &kCarriedByPosition};

}  // namespace lanewise::vplan
