// Values that are folded like a reduction, but read along the way.
//
// What an iteration does to the carried value is an *effect*, and two effects in a row are one effect again. So a
// vector's lanes can combine theirs in log2(lanes) rounds, and only then meet the value carried in:
//
//     effects    a   b    c   d
//     round 1    a   ab   c   cd
//     round 2    a   ab   abc abcd
//
// Follows Sklansky, 1960, whose first rounds stay within 16 bytes, where shuffles are cheap.

#include <bit>

#include "analysis/recurrences.h"
#include "vplan/recipes/arithmetic.h"
#include "vplan/recipes/reduction.h"
#include "vplan/recipes/scan_parts.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::kNoValue;
using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// Scan (offset, [modulus]): the value x after each iteration, which makes it `x op offset`. In the lanes of the mask it
// becomes the offset itself. If `op` is select, only those lanes change it. With a modulus, only the remainder of x is
// carried into the next step.
namespace {

struct Effect {
  ValueId offset = kNoValue;
  ValueId resets = kNoValue;
};

/// The last value that met a condition can be fetched from its lane, which takes no rounds.
bool looks_up(const Recipe& scan) { return scan.op == Op::Select && scan.element.bits() >= 32; }
bool may_invent_nan(const Recipe& scan) { return scan.op == Op::FMul; }
/// Then the next carry need not wait for a shuffle of this one.
bool is_plain(const Recipe& scan) { return !scan.is_masked(); }
bool has_modulus(const Recipe& scan) { return scan.operands.size() == 2; }

/// What becomes of the carry at the end of a step.
Recipe remainder_of(RecipeId id, const Recipe& scan) {
  return {.kind = RecipeKind::Widen,
          .op = Op::URem,
          .element = scan.element,
          .operands = {id, scan.operands[1]},
          .block = scan.block};
}

float price_apply(Bill& bill, const Recipe& scan, int count, float repeats = 1) {
  const Type type = bill.type_of(scan);
  const float folding = scan.op == Op::Select ? 0 : bill.emit({scan.op, type}, count, repeats);
  return folding + (scan.is_masked() ? bill.emit({Op::Select, type}, count) : 0);
}

/// Gives the cycles from one piece's carry to the next's.
float price_look_up(Bill& bill, const Recipe& scan) {
  const Type type = bill.type_of(scan);
  const Type words = type.with_element(ir::kI32);
  const int pieces = bill.pieces_of(scan);
  bill.latency = price_words(bill, type.lanes) + bill.unlisted({Op::Broadcast, words}, static_cast<float>(pieces));
  for (Op op : {Op::And, Op::LShr, Op::Add}) bill.latency += bill.emit({op, words}, pieces);
  bill.latency += bill.emit({Op::SToF, type.with_element(ir::kF32), words}, pieces);
  if (type.bits() != 32) bill.emit({Op::ZExt, type.with_element(ir::kI64), words}, pieces);
  return bill.emit({Op::Lookup, type}, pieces) + bill.emit({Op::Shuffle, type}, pieces);
}

/// Likewise.
float price_rounds(Bill& bill, const Recipe& scan) {
  const Type type = bill.type_of(scan);
  const int pieces = bill.pieces_of(scan);
  const int rounds = std::countr_zero(static_cast<unsigned>(type.lanes));
  // The rounds of an invariant are hoisted.
  const float repeats = is_plain(scan) && bill.plan.is_invariant(scan.operands[0]) ? 0 : 1;
  bill.latency = price_lower_halves(bill, type, pieces, repeats);
  bill.latency += repeats * static_cast<float>(rounds) * price_apply(bill, scan, rounds * pieces, repeats);
  if (scan.is_masked()) {
    bill.emit({Op::Shuffle, bill.mask_type(type.lanes)}, rounds * pieces);
    bill.emit({Op::Or, bill.mask_type(type.lanes)}, rounds * pieces);
  }
  const float applying = price_apply(bill, scan, is_plain(scan) ? 2 * pieces : pieces);
  const float moving = bill.emit({Op::Shuffle, type}, pieces, repeats);
  return is_plain(scan) ? applying : applying + moving;
}

void price_scan(Bill& bill, const Recipe& scan) {
  const Type type = bill.type_of(scan);
  const int pieces = bill.pieces_of(scan);
  const float carrying = looks_up(scan) ? price_look_up(bill, scan) : price_rounds(bill, scan);
  bill.carried_cycles = static_cast<float>(pieces) * carrying;
  if (may_invent_nan(scan)) price_nan_test(bill, type, pieces);
  if (has_modulus(scan)) {
    bill.carried_cycles += bill.emit(Op::URem, sequence_of(bill, remainder_of(bill.recipe(), scan), type.lanes), 1);
  }
  if (bill.is_masked) bill.carried_cycles += price_last_value(bill, bill.recipe());
}

class Scanner {
 public:
  Scanner(Step& step, RecipeId id)
      : step_(step), out_(step.out), id_(id), scan_(step.plan[id]), type_(step.type_of(scan_)) {}

  void run() {
    ir::SmallVector<Effect, 8> effects;
    for (int k = 0; k < step_.pieces_of(scan_); ++k) effects.push_back(effect_of_piece(k));
    const Values carry(step_.state(id_));
    Scanned scanned = in_parallel(effects, carry[0]);
    if (may_invent_nan(scan_)) {
      const auto iteration = [&](int piece, const Values& before) { return Values{apply(effects[piece], before[0])}; };
      std::vector<Values> are_nan;
      for (const Values& piece : scanned.pieces) are_nan.push_back({out_.binary(Op::FNe, piece[0], piece[0])});
      scanned = in_order_if(step_, are_nan, scanned, carry, iteration, /*keeps_nan=*/!scan_.is_masked());
    }
    set_scanned(step_, id_, scanned);
  }

 private:
  Effect effect_of_piece(int index) {
    Effect effect{step_.piece(scan_.operands[0], type_.lanes, index)};
    if (scan_.is_masked()) effect.resets = step_.piece(scan_.mask, type_.lanes, index);
    return effect;
  }

  Scanned in_parallel(std::span<const Effect> effects, ValueId carry) {
    Scanned scanned;
    for (const Effect& own : effects) {
      const Effect prefix = looks_up(scan_) ? own : combine_lanes(own);
      const ValueId after = looks_up(scan_) ? out_.op(Op::Lookup, type_, {latest_lanes(own.resets), carry, own.offset})
                                            : apply(prefix, carry);
      carry = is_plain(scan_) ? apply({broadcast_last(out_, prefix.offset)}, carry) : broadcast_last(out_, after);
      scanned.pieces.push_back({after});
    }
    scanned.carry = {carry};
    return scanned;
  }

  ValueId apply(const Effect& effect, ValueId value) {
    const ValueId folded = scan_.op == Op::Select ? value : out_.binary(scan_.op, value, effect.offset);
    return effect.resets == kNoValue ? folded : out_.select(effect.resets, effect.offset, folded);
  }

  /// Indices into the pair (carry, this piece): for each lane, the latest lane up to it that `mask` holds, or else the
  /// carry's last lane. Each lane keeps the mask's bits up to its own, and finds the highest as a float's exponent.
  ///
  ///     mask     0 1 0 1
  ///     result   3 5 5 7        (0..3 are the carry's lanes, 4..7 this piece's)
  ValueId latest_lanes(ValueId mask) {
    constexpr int kFractionBits = 23;
    constexpr int kBias = 127;
    const Type words = type_.with_element(ir::kI32);
    ir::SmallVector<std::int64_t, 16> so_far;
    for (int lane = 0; lane < type_.lanes; ++lane) so_far.push_back((4 << lane) - 1);
    const ValueId doubled = out_.binary(Op::Shl, out_.op(Op::MaskBits, ir::kI64, {mask}), 1);
    const ValueId bits = out_.convert(Op::Narrow, ir::kI32, out_.binary(Op::Or, doubled, 1));
    const ValueId seen =
        out_.binary(Op::And, out_.broadcast(bits, type_.lanes), out_.builder.vector_constant(words, so_far));
    const ValueId real = out_.builder.op(Op::Bitcast, words, {out_.convert(Op::SToF, ir::kF32, seen)});
    const ValueId lane = out_.binary(Op::Add, out_.binary(Op::LShr, real, kFractionBits), type_.lanes - 1 - kBias);
    return out_.resize(ir::integer_type(type_.bits()), lane, false);
  }

  /// Gives each lane the effect of all the lanes up to it.
  Effect combine_lanes(Effect effect) {
    for (int half = 1; half < type_.lanes; half *= 2) {
      const ValueId neutral =
          analysis::is_idempotent(scan_.op) ? effect.offset : out_.constant(type_, neutral_element(scan_.op, type_));
      effect.offset = apply(effect, from_lower_half(out_, effect.offset, half, neutral));
      if (effect.resets != kNoValue) {
        effect.resets = out_.binary(Op::Or, effect.resets, from_lower_half(out_, effect.resets, half, effect.resets));
      }
    }
    return effect;
  }

  Step& step_;
  Emitter& out_;
  RecipeId id_;
  const Recipe& scan_;
  Type type_;
};

Values start_scan(Step& step, RecipeId id, ValueId initial) {
  // The lanes of a scan with a modulus may be narrower than its phi.
  const Recipe& scan = step.plan[id];
  return start_in_last_lane(step, id, has_modulus(scan) ? step.out.resize(scan.element, initial, false) : initial);
}

void advance_scan(Step& step, RecipeId id) {
  carry_last_active_lane(step, id, id);
  const Recipe& scan = step.plan[id];
  if (!has_modulus(scan)) return;
  const int lanes = step.lanes_of(id);
  ValueId& carry = step.next_state(id)[0];
  carry =
      emit_operation(step, remainder_of(id, scan), lanes, std::array{carry, step.piece(scan.operands[1], lanes, 0)});
}

constexpr CarriedBehavior kCarriedScan{start_scan, advance_scan, finish_from_last_lane, last_lane_setup_cycles};

}  // namespace
const Behavior behaviors::kScan{"vv*", price_scan, [](Step& step, RecipeId id) { Scanner(step, id).run(); }, nullptr,
                                &kCarriedScan};

// BeforeScan (scan): the value before each iteration.
namespace {

void price_before_scan(Bill& bill, const Recipe& recipe) {
  bill.latency = bill.emit({Op::Shuffle, bill.type_of(recipe)}, bill.pieces_of(recipe));
}

ValueId before_scan(Step& step, RecipeId id, int lanes, int index) {
  const RecipeId scan = step.plan[id].operands[0];
  const ValueId previous = index == 0 ? step.state(scan)[0] : step.piece(scan, lanes, index - 1);
  return shift_in(step.out, previous, step.piece(scan, lanes, index), 1);
}

}  // namespace
const Behavior behaviors::kBeforeScan{"v", price_before_scan, nullptr, before_scan};

}  // namespace lanewise::vplan
