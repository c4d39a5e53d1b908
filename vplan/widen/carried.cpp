#include "vplan/widen/carried.h"

#include <cmath>

#include "vplan/widen/replicate.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::Values;
using Kind = Carried::Kind;

namespace {

constexpr ValueId kNone = ValueId::none;
/// A tracker counts up to this, and starts as far below zero.
constexpr std::int64_t kFarthestPosition = 1 << 30;

}  // namespace

bool is_idempotent(Op op) {
  return op != Op::Add && op != Op::Mul && op != Op::Xor && op != Op::FAdd && op != Op::FMul && op != Op::Fma;
}

ValueId identity_of(ir::Builder& builder, Op op, Type type) {
  switch (op) {
    case Op::Mul: return builder.constant(type, 1);
    case Op::And:
    case Op::UMin: return builder.constant(type, -1);
    case Op::SMin: return builder.constant(type, ir::signed_max(type));
    case Op::SMax: return builder.constant(type, ir::signed_min(type));
    case Op::FMul: return builder.float_constant(type, 1);
    case Op::FMin: return builder.float_constant(type, INFINITY);
    case Op::FMax: return builder.float_constant(type, -INFINITY);
    default: return builder.constant(type, 0);
  }
}

CarriedValues::CarriedValues(const Widening& widening, Lanes& lanes, const Values& initial)
    : widening_(widening),
      recipes_(widening.recipes),
      builder_(widening.builder),
      lowering_(widening.lowering),
      lanes_(lanes),
      initial_(initial),
      first_state_{builder_.i64(0)} {
  for (int selection = 0; selection < std::ssize(recipes_.selections); ++selection) {
    const Type type = tracker_type(selection);
    trackers_.push_back(allocate_lanes(builder_.constant(type.element(), -kFarthestPosition), type.lanes));
  }
  bool has_position = false;
  for (const Carried& carried : recipes_.carried) {
    const ValueId start = initial[index_of(carried)];
    const bool counts = carried.kind == Kind::Induction && recipes_[carried.phi].type == ir::kI64 &&
                        recipes_.shape(carried.phi).stride == 1;
    if (counts && !std::exchange(has_position, true)) {
      first_state_[0] = start;
      places_.push_back({0, 1});
    } else {
      places_.push_back(allocate(carried, start));
    }
  }
}

CarriedValues::Place CarriedValues::allocate(ValueId value, int count) {
  const Place place{static_cast<int>(first_state_.size()), count};
  first_state_.resize(first_state_.size() + count, value);
  return place;
}

CarriedValues::Place CarriedValues::allocate_lanes(ValueId scalar, int lanes) {
  return allocate(lanes_.broadcast(scalar, lanes), widening_.lanes * widening_.unroll / lanes);
}

CarriedValues::Place CarriedValues::allocate(const Carried& carried, ValueId initial) {
  const Type type = recipes_[carried.phi].type;
  switch (carried.kind) {
    case Kind::Fixed: return {};
    case Kind::Induction: lanes_.set_stride(carried.phi, step_of(carried)); return allocate(initial);
    case Kind::Reduction: {
      const ValueId start = is_idempotent(carried.op) ? initial : identity_of(builder_, carried.op, type);
      const int lanes = lanes_.lanes_of(carried.phi);
      return has_one_accumulator(carried) ? allocate(lanes_.broadcast(start, lanes)) : allocate_lanes(start, lanes);
    }
    case Kind::Selected:
      return carried.follows_position ? Place{} : allocate_lanes(initial, tracker_type(carried.selection).lanes);
    case Kind::Recurrence:
    case Kind::Scan: return allocate(lanes_.broadcast(initial, lanes_.lanes_of(carried.phi)));
    case Kind::Sum: break;
    default: return allocate(initial);
  }
  const Place first{static_cast<int>(addends_.size())};
  for (const Addend& addend : carried.addends) {
    const Type accumulator = accumulator_type(carried, addend);
    const int lanes = addend.kind == Addend::Kind::Plain
                          ? accumulator.lanes
                          : widening_.lanes_at(addend.kind == Addend::Kind::Pairs ? 16 : 8);
    const int count = addend.kind == Addend::Kind::Count ? 1 : widening_.lanes * widening_.unroll / lanes;
    addends_.push_back(allocate(builder_.constant(accumulator, 0), count));
  }
  return first;
}

ValueId CarriedValues::step_of(const Carried& induction) {
  const Type type = recipes_[induction.phi].type;
  const analysis::Polynomial step = recipes_.analyses->evolution.induction(induction.phi)->step;
  ValueId sum = builder_.constant(type, step.constant);
  for (const analysis::Term& term : step.terms) {
    ValueId product = builder_.constant(type, term.coefficient);
    for (ValueId factor : term.factors) {
      if (factor != kNone)
        product = builder_.binary(Op::Mul, product, builder_.resize(type, lanes_.scalar(factor), false));
    }
    sum = builder_.binary(Op::Add, sum, product);
  }
  return sum;
}

Type CarriedValues::tracker_type(int selection) const {
  int bits = 32;
  for (const Carried& carried : recipes_.carried) {
    if (carried.selection == selection && !carried.follows_position)
      bits = std::max(bits, recipes_[carried.phi].type.bits());
  }
  for (const Literal& literal : recipes_.selections[selection].conditions)
    bits = std::max<int>(bits, recipes_.width[literal.condition]);
  return ir::integer_type(bits).with_lanes(widening_.lanes_at(bits));
}

Type CarriedValues::accumulator_type(const Carried& sum, const Addend& addend) const {
  switch (addend.kind) {
    case Addend::Kind::Count: return ir::kI64;
    case Addend::Kind::Differences: return ir::kI64.with_lanes(widening_.lanes_at(8) / 8);
    case Addend::Kind::Pairs: return ir::kI32.with_lanes(widening_.lanes_at(16) / 2);
    case Addend::Kind::Quads: return ir::kI32.with_lanes(widening_.lanes_at(8) / 4);
    default: return recipes_[sum.phi].type.with_lanes(lanes_.lanes_of(sum.phi));
  }
}

std::optional<std::int64_t> CarriedValues::capacity() const {
  for (int selection = 0; selection < std::ssize(recipes_.selections); ++selection) {
    if (tracker_type(selection).bits() < 64) return kFarthestPosition;
  }
  return std::nullopt;
}

void CarriedValues::begin_step(const Values& state) {
  state_ = state;
  next_ = state;
  for (const Carried& carried : recipes_.carried) {
    const Place place = places_[index_of(carried)];
    if (carried.kind == Kind::Fixed) lanes_.set_scalar(carried.phi, initial_[index_of(carried)]);
    if (carried.kind == Kind::Reduction) lanes_.set_pieces(carried.phi, accumulators(carried));
    if (carried.kind == Kind::Induction || carried.kind == Kind::Counter || carried.kind == Kind::Serial) {
      lanes_.set_scalar(carried.phi, state[place.first]);
    }
  }
}

/// What each piece of this step folds into. Pieces that have no accumulator of their own start from the identity.
Values CarriedValues::accumulators(const Carried& reduction) {
  const Place place = places_[index_of(reduction)];
  if (!has_one_accumulator(reduction)) return Values(std::span(state_).subspan(place.first, entries_in_step(place)));
  const Type type = builder_.type_of(state_[place.first]);
  Values pieces(lanes_.total() / type.lanes, identity_of(builder_, reduction.op, type));
  pieces.back() = state_[place.first];
  return pieces;
}

void CarriedValues::advance(const Carried& reduction) {
  const int lanes = lanes_.lanes_of(reduction.phi);
  Values pieces = accumulators(reduction);
  for (int k = 0; k < std::ssize(pieces); ++k) {
    const ValueId active = lanes_.effective(kNone, lanes, k);
    const ValueId next = lanes_.piece(reduction.next, lanes, k);
    pieces[k] = active == kNone ? next : builder_.select(active, next, pieces[k]);
  }
  if (has_one_accumulator(reduction)) pieces = {fold_pieces(reduction.op, pieces)};
  std::ranges::copy(pieces, next_.begin() + places_[index_of(reduction)].first);
}

bool CarriedValues::visit(ValueId value) {
  for (const Carried& carried : recipes_.carried) {
    if (carried.phi == value && carried.kind == Kind::Recurrence) splice(carried);
    if (carried.next == value && carried.kind == Kind::Sum) accumulate(carried);
    if (carried.next == value && carried.kind == Kind::Selected) select(carried);
  }
  return recipes_.recipe[value] == Recipe::Carried;
}

void CarriedValues::splice(const Carried& recurrence) {
  const int place = places_[index_of(recurrence)].first;
  ValueId previous = state_[place];
  Values shifted;
  for (ValueId piece : lanes_.pieces(recurrence.next, lanes_.lanes_of(recurrence.phi))) {
    shifted.push_back(lanes_.shift_in(previous, piece, 1));
    previous = piece;
  }
  lanes_.set_pieces(recurrence.phi, shifted);
  next_[place] = previous;
}

void CarriedValues::run_serially(const Values& members) {
  const Values after = replicate(widening_, lanes_, members);
  std::size_t phi = 0;
  for (ValueId member : members) {
    if (const Carried* carried = recipes_.carried_by(member)) next_[places_[index_of(*carried)].first] = after[phi++];
  }
}

void CarriedValues::accumulate(const Carried& sum) {
  int place = places_[index_of(sum)].first;
  for (const Addend& addend : sum.addends) {
    const Place totals = addends_[place++];
    if (addend.kind == Addend::Kind::Count) {
      next_[totals.first] =
          builder_.binary(Op::Add, state_[totals.first], lanes_.population(lanes_.effective(addend.first)));
      continue;
    }
    for (int k = 0; k < entries_in_step(totals); ++k)
      next_[totals.first + k] = add_lanes(addend, state_[totals.first + k], k);
  }
}

ValueId CarriedValues::add_lanes(const Addend& addend, ValueId total, int index) {
  const Type type = builder_.type_of(total);
  Type operand = type;
  if (addend.kind == Addend::Kind::Pairs) operand = ir::kI16.with_lanes(type.bytes() / 2);
  if (addend.kind == Addend::Kind::Differences || addend.kind == Addend::Kind::Quads)
    operand = ir::kI8.with_lanes(type.bytes());
  const ValueId neutral = builder_.constant(operand, addend.kind == Addend::Kind::Pairs ? 1 : 0);
  const ValueId second = addend.second == kNone ? neutral : lanes_.resized_piece(addend.second, operand, true, index);
  ValueId first = lanes_.resized_piece(addend.first, operand, true, index);
  if (const ValueId active = lanes_.effective(kNone, operand.lanes, index); active != kNone) {
    first = builder_.select(active, first,
                            addend.kind == Addend::Kind::Differences ? second : builder_.constant(operand, 0));
  }
  if (addend.kind == Addend::Kind::Quads) return builder_.op(Op::DotBytes, type, {total, first, second});
  if (addend.kind == Addend::Kind::Plain) return lowering_.binary(Op::Add, total, first);
  return builder_.binary(
      Op::Add, total,
      builder_.op(addend.kind == Addend::Kind::Pairs ? Op::MulAddPairs : Op::SumAbsDiff, type, {first, second}));
}

void CarriedValues::select(const Carried& member) {
  const Selection& selection = recipes_.selections[member.selection];
  const Place tracker = trackers_[member.selection];
  const Place place = places_[index_of(member)];
  const Type type = tracker_type(member.selection);
  const ValueId done = builder_.resize(type.element(), builder_.binary(Op::Sub, state_[0], first_state_[0]), false);
  for (int k = 0; k < entries_in_step(tracker); ++k) {
    ValueId takes = lanes_.effective(kNone, type.lanes, k);
    const auto require = [&](ValueId mask) { takes = takes == kNone ? mask : builder_.binary(Op::And, takes, mask); };
    for (const Literal& literal : selection.conditions) {
      const ValueId mask = lanes_.piece(literal.condition, type.lanes, k);
      require(literal.holds ? mask : builder_.unary(Op::Not, mask));
    }
    if (selection.leader != kNone) {
      const ValueId best = state_[places_[index_of(*recipes_.carried_by(selection.leader))].first + k];
      const ValueId candidate = lanes_.piece(selection.candidate, type.lanes, k);
      require(selection.keeps_smaller ? builder_.binary(selection.beats, candidate, best)
                                      : builder_.binary(selection.beats, best, candidate));
    }
    next_[tracker.first + k] = builder_.select(takes, lanes_.broadcast(done, type.lanes), state_[tracker.first + k]);
    if (!member.follows_position) {
      next_[place.first + k] =
          builder_.select(takes, lanes_.piece(member.value, type.lanes, k), state_[place.first + k]);
    }
  }
}

/// For the kinds that have one entry; none if the step has set it already.
ValueId CarriedValues::next_state(const Carried& carried) {
  const Type type = recipes_[carried.phi].type;
  const ValueId old = state_[places_[index_of(carried)].first];
  const auto last_value = [&] { return lanes_.lane_value(carried.next, builder_.binary(Op::Add, lanes_.count(), -1)); };
  switch (carried.kind) {
    case Kind::Induction:
      return builder_.binary(
          Op::Add, old,
          lowering_.binary(Op::Mul, builder_.resize(type, lanes_.count(), false), lanes_.stride(carried.phi)));
    case Kind::Counter: {
      const int lanes = lanes_.lanes_of(carried.value);
      ValueId count = old;
      for (int k = 0; k * lanes < lanes_.total(); ++k) {
        const ValueId counted = lanes_.population(std::array{lanes_.effective(carried.value, lanes, k)});
        count = builder_.binary(Op::Add, count, builder_.resize(type, counted, false));
      }
      return count;
    }
    case Kind::Recurrence:
    case Kind::Scan: return lanes_.is_masked() ? lanes_.broadcast(last_value(), builder_.type_of(old).lanes) : kNone;
    case Kind::Serial: return lanes_.is_masked() && recipes_.has_leaves ? last_value() : kNone;
    default: return kNone;
  }
}

Values CarriedValues::end_step() {
  next_[0] = builder_.binary(Op::Add, state_[0], lanes_.count());
  for (const Carried& carried : recipes_.carried) {
    const Place place = places_[index_of(carried)];
    if (carried.kind == Kind::Sum || place.count == 0) continue;
    if (const ValueId next = next_state(carried); next != kNone) next_[place.first] = next;
    if (carried.kind == Kind::Reduction) advance(carried);
  }
  return next_;
}

void CarriedValues::rotate_vectors(Values& state) const {
  for (const Carried& carried : recipes_.carried) {
    if (!recipes_.is_regrouped(carried)) continue;
    const Place place = places_[index_of(carried)];
    const std::span<ValueId> ring = std::span(state).subspan(place.first, place.count);
    std::ranges::rotate(ring, ring.begin() + 1);
  }
}

void CarriedValues::rotate_lanes(Values& state, ValueId count) {
  for (const Carried& carried : recipes_.carried) {
    if (!recipes_.is_regrouped(carried)) continue;
    // The head's terms are in the lowest lanes of the last vector, and nothing else has been added yet.
    const Place place = places_[index_of(carried)];
    ValueId& last = state[place.first + place.count - 1];
    last = lanes_.window(last, last, count);
  }
}

}  // namespace lanewise::vplan
