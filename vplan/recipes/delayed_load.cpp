// Values from a constant number of iterations earlier, the `imm` of these recipes. They stay in registers, where a load
// would wait for the stores that it spans.
//
// Their state is right only after a whole step, so only the loop's last step may be shorter.

#include <bit>

#include "vplan/recipes/arithmetic.h"
#include "vplan/recipes/reduction.h"
#include "vplan/recipes/scan_parts.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

namespace {

/// The elements that a load would read in the loop's first iterations.
class FirstElements {
 public:
  FirstElements(Step& step, const Recipe& recipe, RecipeId base, RecipeId index)
      : out_(step.out), array_(recipe.array), type_(step.type_of(recipe)), base_(step.scalar(base)) {
    index_ = value_in_iteration(step, index, [&](RecipeId induction) {
      return step.layout.slice_of(std::span(step.layout.first_state()), induction)[0];
    });
  }

  ValueId load(int first, int lanes) {
    return out_.load(type_.with_lanes(lanes), array_, base_, out_.binary(Op::Add, index_, first));
  }

  /// A piece whose lane l has the element `(l + shift) % count`. It reads no other, by two loads that may overlap.
  ValueId repeated(int count, int shift) {
    if (count == 1) return out_.broadcast(load(0, 1), type_.lanes);
    const auto lanes = static_cast<int>(std::bit_floor(static_cast<unsigned>(count)));
    ShuffleMask pattern;
    for (int lane = 0; lane < type_.lanes; ++lane) {
      const int element = (lane + shift) % count;
      pattern.push_back(static_cast<std::uint8_t>(element < lanes ? element : element + 2 * lanes - count));
    }
    const ValueId low = load(0, lanes);
    return out_.shuffle(low, lanes == count ? low : load(count - lanes, lanes), pattern);
  }

 private:
  Emitter& out_;
  ir::ArrayId array_;
  Type type_;
  ValueId base_;
  ValueId index_;
};

float first_elements_cycles(const Bill& bill, const Recipe& recipe) {
  return bill.prices.cost({Op::Load, bill.type_of(recipe)}).latency;
}

}  // namespace

// DelayedLoad (base, index, stored): the value that was stored `imm` iterations earlier. Its state is the latest pieces
// of that. Unless a step is at most `imm` lanes long, the value is computed first.
//
//     imm = 6      state  [. . a b] [c d e f]      stored  [g h i j] [k l m n]      loaded  [a b c d] [e f g h]
namespace {

/// The lanes at the start of the state that are too old to be read.
int stale_lanes(const Recipe& recipe, int lanes) { return static_cast<int>(-recipe.imm & (lanes - 1)); }

void price_delayed_load(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  if (stale_lanes(recipe, type.lanes) != 0) bill.latency = bill.emit({Op::Shuffle, type}, bill.pieces_of(recipe));
}

/// Counts the pieces of the state, and then those that this step stores.
ValueId recent_piece(Step& step, RecipeId id, int index) {
  const auto kept = static_cast<int>(step.state(id).size());
  return index < kept ? step.state(id)[index] : step.piece(step.plan[id].stored(), step.lanes_of(id), index - kept);
}

ValueId delayed_load(Step& step, RecipeId id, int lanes, int index) {
  const int stale = stale_lanes(step.plan[id], lanes);
  const ValueId older = recent_piece(step, id, index);
  return stale == 0 ? older : shift_in(step.out, older, recent_piece(step, id, index + 1), lanes - stale);
}

Values start_delayed_load(Step& step, RecipeId id, ValueId /*initial*/) {
  const Recipe& recipe = step.plan[id];
  const int lanes = step.lanes_of(id);
  const auto odd = static_cast<int>(recipe.imm % lanes);
  FirstElements elements(step, recipe, recipe.base(), recipe.index());
  Values pieces;
  if (odd != 0) pieces.push_back(elements.repeated(odd, odd - lanes % odd));
  for (int first = odd; first < recipe.imm; first += lanes) pieces.push_back(elements.load(first, lanes));
  return pieces;
}

void advance_delayed_load(Step& step, RecipeId id) {
  int index = step.pieces_of(step.plan[id]);
  for (ValueId& piece : step.next_state(id)) piece = recent_piece(step, id, index++);
}

constexpr CarriedBehavior kCarriedDelay{start_delayed_load, advance_delayed_load, nullptr, first_elements_cycles};

}  // namespace
const Behavior behaviors::kDelayedLoad{"usv", price_delayed_load, nullptr, delayed_load, &kCarriedDelay};

// StridedScan (offset, [base, index]): `x op offset`, where x is its own value `imm` iterations earlier: so many scans,
// interleaved. Each lane of its state has the latest value of the scan that the lane belongs to. The first values are
// in memory, or else in a queue of phis.
//
//     imm = 3      state  [x y z x y z x y]      offsets  [a b c d e f g h]      result  [xa yb zc xad ybe zcf ...]
namespace {

/// Rounds within groups of no more than `imm` lanes would join nothing.
int first_half(const Recipe& scan) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(scan.imm))); }

void price_strided_scan(Bill& bill, const Recipe& scan) {
  const Type type = bill.type_of(scan);
  const int pieces = bill.pieces_of(scan);
  // A shuffle within 16 bytes is a cheap one.
  const Type cheap = type.with_lanes(std::min<int>(type.lanes, 16 / type.lane_bytes()));
  bill.latency = price_lower_halves(bill, type, pieces, 1, first_half(scan));
  for (int half = first_half(scan); half < type.lanes; half *= 2) {
    bill.latency += bill.emit({scan.op, type}, pieces);
  }
  bill.emit({Op::Shuffle, type}, pieces);
  float carrying = bill.emit({scan.op, type}, 2 * pieces);
  if (type.lanes % scan.imm != 0) carrying += bill.emit({Op::Shuffle, scan.imm <= cheap.lanes ? cheap : type}, pieces);
  bill.carried_cycles = static_cast<float>(pieces) * carrying;
}

/// Gives each lane of the next piece the latest lane of `vector` that belongs to its scan.
ValueId latest_of_each(Emitter& out, ValueId vector, int stride) {
  const int lanes = out.type_of(vector).lanes;
  ShuffleMask pattern;
  for (int lane = 0; lane < lanes; ++lane) pattern.push_back(static_cast<std::uint8_t>(lanes - stride + lane % stride));
  return out.shuffle(vector, vector, pattern);
}

/// The same for a vector that repeats, in which some lane within the same 16 bytes usually serves as well.
ValueId realigned(Emitter& out, ValueId carry, int stride) {
  const Type type = out.type_of(carry);
  if (type.lanes % stride == 0) return carry;
  const int block = std::min<int>(type.lanes, 16 / type.lane_bytes());
  ShuffleMask pattern;
  for (int lane = 0; lane < type.lanes; ++lane) {
    const int first = stride <= block ? lane / block * block : 0;
    pattern.push_back(static_cast<std::uint8_t>(first + (type.lanes + lane - first) % stride));
  }
  return out.shuffle(carry, carry, pattern);
}

void execute_strided_scan(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& scan = step.plan[id];
  const Type type = step.type_of(scan);
  const auto stride = static_cast<int>(scan.imm);
  const ValueId neutral = out.constant(type, neutral_element(scan.op, type));
  ValueId carry = step.state(id)[0];
  Values after;
  for (ValueId prefix : step.pieces(scan.operands[0], type.lanes)) {
    for (int half = first_half(scan); half < type.lanes; half *= 2) {
      prefix = out.binary(scan.op, from_lower_half(out, prefix, half, neutral, stride), prefix);
    }
    after.push_back(out.binary(scan.op, carry, prefix));
    const ValueId totals = latest_of_each(out, prefix, stride);
    carry = out.binary(scan.op, realigned(out, carry, stride), totals);
  }
  step.set_pieces(id, after);
  step.next_state(id)[0] = carry;
}

/// The phi that takes a value in the next iteration.
RecipeId splice_of(const Plan& plan, RecipeId value) {
  const auto recipes = plan.recipes_in(RegionId::loop);
  return *std::ranges::find_if(
      recipes, [&](RecipeId id) { return plan[id].kind == RecipeKind::Splice && plan[id].operands[0] == value; });
}

Values start_strided_scan(Step& step, RecipeId id, ValueId /*initial*/) {
  const Recipe& scan = step.plan[id];
  const auto stride = static_cast<int>(scan.imm);
  if (scan.operands.size() > 1)
    return {FirstElements(step, scan, scan.operands[1], scan.operands[2]).repeated(stride, 0)};

  const Type type = step.type_of(scan);
  ValueId queue = step.out.builder.poison(type);
  RecipeId phi = id;
  for (int lane = type.lanes - 1; lane >= type.lanes - stride; --lane) {
    phi = splice_of(step.plan, phi);
    queue = step.out.op(Op::Insert, type, {queue, step.initial[step.plan[phi].phi]}, lane);
  }
  return {latest_of_each(step.out, queue, stride)};
}

constexpr CarriedBehavior kCarriedStridedScan{start_strided_scan, nullptr, nullptr, first_elements_cycles};

}  // namespace
const Behavior behaviors::kStridedScan{"vs*", price_strided_scan, execute_strided_scan, nullptr, &kCarriedStridedScan};

}  // namespace lanewise::vplan
