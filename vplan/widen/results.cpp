// The members of `CarriedValues` that turn the lanes' state back into scalars.

#include "vplan/widen/carried.h"
#include "vplan/widen/evaluate.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::Values;
using Kind = Carried::Kind;

CarriedValues::Result CarriedValues::finish(const Values& state) {
  Result result{initial_, builder_.boolean(false)};
  for (const Carried& carried : recipes_.carried) {
    const Place place = places_[index_of(carried)];
    ValueId& scalar = result.scalars[index_of(carried)];
    switch (carried.kind) {
      case Kind::Fixed:
      case Kind::Selected: break;
      case Kind::Sum: scalar = finish_sum(carried, state); break;
      case Kind::Reduction:
        scalar = finish_reduction(carried, std::span(state).subspan(place.first, place.count), result.is_doubtful);
        break;
      case Kind::Recurrence:
      case Kind::Scan:
        scalar = lanes_.lane_of(std::array{state[place.first]}, builder_.i64(lanes_.lanes_of(carried.phi) - 1));
        break;
      default: scalar = state[place.first]; break;
    }
  }
  for (int selection = 0; selection < std::ssize(recipes_.selections); ++selection) {
    finish_selection(selection, state, result.scalars);
  }
  return result;
}

ValueId CarriedValues::fold_pieces(Op op, std::span<const ValueId> pieces) {
  Values rest(pieces);
  for (std::size_t count = rest.size(); count > 1; count = (count + 1) / 2) {
    for (std::size_t k = 0; k < count / 2; ++k) rest[k] = builder_.binary(op, rest[k], rest[k + (count + 1) / 2]);
  }
  return rest[0];
}

ValueId CarriedValues::reduce(Op op, std::span<const ValueId> pieces) {
  const ValueId vector = fold_pieces(op, pieces);
  if (!builder_.type_of(vector).is_mask()) return lowering_.reduce(op, vector);
  if (op == Op::Or) return lanes_.any(std::array{vector});
  if (op == Op::And) return builder_.unary(Op::Not, lanes_.any(std::array{builder_.unary(Op::Not, vector)}));
  return builder_.binary(Op::Ne, builder_.binary(Op::And, lanes_.population(std::array{vector}), 1), 0);
}

ValueId CarriedValues::finish_reduction(const Carried& carried, std::span<const ValueId> pieces, ValueId& is_doubtful) {
  ValueId folded = reduce(carried.op, pieces);
  if (carried.ignores_sign_of_zero) folded = builder_.binary(Op::FAdd, folded, 0);
  if (carried.zeros_may_differ) {
    // Each lane kept its own first zero, so the order matters only if they differ in sign.
    const Type type = builder_.type_of(pieces[0]);
    const Type bits = type.with_element(ir::integer_type(type.bits()));
    const ValueId other_zero =
        builder_.op(Op::Bitcast, bits, {lanes_.broadcast(builder_.unary(Op::FNeg, folded), type.lanes)});
    Values matches;
    for (ValueId piece : pieces)
      matches.push_back(builder_.binary(Op::Eq, builder_.op(Op::Bitcast, bits, {piece}), other_zero));
    const ValueId is_zero = builder_.binary(Op::FEq, folded, 0);
    is_doubtful = builder_.binary(Op::Or, is_doubtful, builder_.binary(Op::And, is_zero, lanes_.any(matches)));
  }
  const ValueId initial = initial_[index_of(carried)];
  const bool holds_initial =
      first_state_[places_[index_of(carried)].first] != identity_of(builder_, carried.op, builder_.type_of(pieces[0]));
  const ValueId result = holds_initial ? folded : builder_.binary(carried.op, initial, folded);
  if (carried.op == Op::FMul)
    is_doubtful = builder_.binary(Op::Or, is_doubtful, builder_.binary(Op::FNe, result, result));
  return result;
}

ValueId CarriedValues::finish_sum(const Carried& sum, const Values& state) {
  const Type type = recipes_[sum.phi].type;
  ValueId total = initial_[index_of(sum)];
  int place = places_[index_of(sum)].first;
  for (const Addend& addend : sum.addends) {
    const Place totals = addends_[place++];
    const ValueId part =
        builder_.resize(type, reduce(Op::Add, std::span(state).subspan(totals.first, totals.count)), false);
    total = builder_.binary(addend.weight > 0 ? Op::Add : Op::Sub, total, part);
  }
  return total;
}

/// Of the lanes that hold the best value, the one that took it first wins, or last if ties replace it.
void CarriedValues::finish_selection(int index, const Values& state, Values& scalars) {
  const Selection& selection = recipes_.selections[index];
  const Place tracker = trackers_[index];
  const Type type = tracker_type(index);
  const auto pieces_of = [&](const Carried& member) {
    const Place place = places_[index_of(member)];
    return std::span(state).subspan(place.first, place.count);
  };
  Values positions;
  for (int k = 0; k < tracker.count; ++k) {
    positions.push_back(
        builder_.binary(Op::Add, state[tracker.first + k], lanes_.ramp(type, std::int64_t{k} * type.lanes, 1)));
  }
  bool first_wins = false;
  if (selection.leader != ValueId::none) {
    const bool is_float = recipes_[selection.leader].type.is_float();
    const bool is_signed = selection.beats == Op::SLt || selection.beats == Op::SLe;
    const Op smallest = is_float ? Op::FMin : is_signed ? Op::SMin : Op::UMin;
    const Op largest = is_float ? Op::FMax : is_signed ? Op::SMax : Op::UMax;
    const auto values = pieces_of(*recipes_.carried_by(selection.leader));
    const ValueId best = lanes_.broadcast(reduce(selection.keeps_smaller ? smallest : largest, values), type.lanes);
    for (int k = 0; k < tracker.count; ++k) {
      const ValueId is_best = builder_.binary(is_float ? Op::FEq : Op::Eq, values[k], best);
      positions[k] = builder_.select(is_best, positions[k], builder_.constant(type, -1));
    }
    first_wins = selection.beats == Op::FLt || selection.beats == Op::SLt || selection.beats == Op::ULt;
  }
  // A lane that took nothing has a negative position, which loses either way.
  const ValueId winner = reduce(first_wins ? Op::UMin : Op::SMax, positions);
  const ValueId was_taken = builder_.binary(Op::SLe, builder_.constant(type.element(), 0), winner);
  Values is_winner;
  for (ValueId position : positions)
    is_winner.push_back(builder_.binary(Op::Eq, position, lanes_.broadcast(winner, type.lanes)));

  const auto in_winning_iteration = [&](ValueId value) {
    if (recipes_.analyses->evolution.is_invariant(value, Recipes::kLoop)) return lanes_.scalar(value);
    const Carried* induction = recipes_.carried_by(value);
    if (induction == nullptr) return ValueId::none;
    const ValueId distance =
        builder_.binary(Op::Mul, builder_.resize(recipes_[value].type, winner, false), lanes_.stride(value));
    return builder_.binary(Op::Add, initial_[index_of(*induction)], distance);
  };
  for (const Carried& member : recipes_.carried) {
    if (member.selection != index) continue;
    const ValueId value = member.follows_position
                              ? evaluate(recipes_.body.function, member.value, lowering_, in_winning_iteration)
                              : lanes_.lane_of(pieces_of(member), lanes_.first_lane(is_winner));
    scalars[index_of(member)] = builder_.select(was_taken, value, initial_[index_of(member)]);
  }
}

}  // namespace lanewise::vplan
