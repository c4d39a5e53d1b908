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
#include "vplan/recipes/recurrence.h"
#include "vplan/recipes/reduction.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// Scan (offset, [scale]): the value x after each iteration, which makes it `x op offset`; or with a scale, where `op`
// is fma, `scale * x + offset`. In the lanes of the mask it becomes the offset itself. If `op` is select, only those
// lanes change it.
namespace {

constexpr ValueId kNone = ValueId::none;

struct Effect {
  ValueId offset = kNone;
  ValueId resets = kNone;
  ValueId scale = kNone;
};

/// The last value that met a condition can be fetched from its lane, which takes no rounds.
bool looks_up(const Recipe& scan) { return scan.op == Op::Select && scan.element.bits() >= 32; }
/// A product of many factors may underflow to 0 and meet an infinity, or overflow and meet a 0, where taking one
/// factor at a time does neither. So a step that gives a NaN is done again in order, unless it started from one.
bool may_invent_nan(const Recipe& scan) { return scan.op == Op::Fma || scan.op == Op::FMul; }
/// Then the next carry need not wait for a shuffle of this one.
bool is_plain(const Recipe& scan) { return !scan.is_masked() && scan.op != Op::Fma; }

float price_apply(Bill& bill, const Recipe& scan, int count) {
  const Type type = bill.type_of(scan);
  const float folding = scan.op == Op::Select ? 0 : bill.emit({scan.op, type}, count);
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
  // Most rounds' shuffles are the cheap ones within 16 bytes.
  const Type cheap = type.is_bool() ? type : type.with_lanes(std::min<int>(type.lanes, 16 / type.lane_bytes()));
  const float round = bill.emit({Op::Shuffle, cheap}, rounds * pieces) + price_apply(bill, scan, rounds * pieces);
  bill.latency = static_cast<float>(rounds) * round;
  if (scan.is_masked()) {
    bill.emit({Op::Shuffle, bill.mask_type(type.lanes)}, rounds * pieces);
    bill.emit({Op::Or, bill.mask_type(type.lanes)}, rounds * pieces);
  }
  if (scan.op == Op::Fma) {
    const float repeats = bill.plan.is_invariant(scan.operands[1]) ? 0 : 1;
    bill.emit({Op::Shuffle, cheap}, rounds * pieces, repeats);
    bill.emit({Op::FMul, type}, rounds * pieces, repeats);
  }
  const float applying = price_apply(bill, scan, is_plain(scan) ? 2 * pieces : pieces);
  const float moving = bill.emit({Op::Shuffle, type}, pieces);
  return is_plain(scan) ? applying : applying + moving;
}

void price_scan(Bill& bill, const Recipe& scan) {
  const Type type = bill.type_of(scan);
  const Type mask = bill.mask_type(type.lanes);
  const int pieces = bill.pieces_of(scan);
  const float carrying = looks_up(scan) ? price_look_up(bill, scan) : price_rounds(bill, scan);
  bill.carried_cycles = static_cast<float>(pieces) * carrying;
  if (may_invent_nan(scan)) {
    bill.emit({Op::FNe, mask, type}, pieces);
    if (bill.active(RecipeId::none, type.lanes)) bill.emit({Op::And, mask}, pieces);
    price_any(bill, type.lanes, pieces);
    bill.branch();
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
    const ValueId carry = step_.state(id_)[0];
    Values outcome = in_parallel(effects, carry);
    if (may_invent_nan(scan_)) outcome = unless_nan(outcome, effects, carry);
    step_.next_state(id_)[0] = outcome.back();
    step_.set_pieces(id_, std::span(outcome).first(effects.size()));
  }

 private:
  Effect effect_of_piece(int index) {
    Effect effect{step_.piece(scan_.operands[0], type_.lanes, index)};
    if (scan_.is_masked()) effect.resets = step_.piece(scan_.mask, type_.lanes, index);
    if (scan_.op == Op::Fma) effect.scale = step_.piece(scan_.operands[1], type_.lanes, index);
    return effect;
  }

  /// Gives the pieces, and then the next carry.
  Values in_parallel(std::span<const Effect> effects, ValueId carry) {
    Values after;
    for (const Effect& own : effects) {
      if (looks_up(scan_)) {
        after.push_back(out_.op(Op::Lookup, type_, {latest_lanes(own.resets), carry, own.offset}));
        carry = broadcast_last(out_, after.back());
        continue;
      }
      const Effect prefix = combine_lanes(own);
      after.push_back(apply(prefix, carry));
      carry =
          is_plain(scan_) ? apply({broadcast_last(out_, prefix.offset)}, carry) : broadcast_last(out_, after.back());
    }
    after.push_back(carry);
    return after;
  }

  Values unless_nan(const Values& outcome, std::span<const Effect> effects, ValueId carry) {
    Values are_nan;
    for (int k = 0; k < std::ssize(effects); ++k) {
      const ValueId is_nan = out_.binary(Op::FNe, outcome[k], outcome[k]);
      const ValueId active = step_.active(RecipeId::none, type_.lanes, k);
      are_nan.push_back(active == kNone ? is_nan : out_.binary(Op::And, is_nan, active));
    }
    return unless_rare(out_, any(out_, are_nan),
                       [&](bool is_usual) { return is_usual ? outcome : again_in_order(outcome, effects, carry); });
  }

  Values again_in_order(const Values& outcome, std::span<const Effect> effects, ValueId carry) {
    ir::Join done(out_.builder);
    if (!scan_.is_masked()) done.arrive_if(any(out_, std::array{out_.binary(Op::FNe, carry, carry)}), outcome);
    Values redone;
    for (const Effect& own : effects) {
      redone.push_back(in_order(own, carry));
      carry = broadcast_last(out_, redone.back());
    }
    redone.push_back(carry);
    done.arrive(redone);
    return done.start();
  }

  /// Each round hands every lane's value on to the next lane, so after k rounds the first k are final.
  ValueId in_order(const Effect& own, ValueId carry) {
    ir::Builder& builder = out_.builder;
    ir::Join done(builder);
    builder.begin_loop();
    builder.function()[builder.current()].is_brief = true;
    const ValueId round = builder.loop_phi(builder.i64(1));
    const ValueId values = builder.loop_phi(carry);
    const ValueId next = apply(own, shift_in(out_, carry, values, 1));
    done.arrive_if(builder.binary(Op::Eq, round, type_.lanes), std::array{next});
    builder.set_next(round, builder.binary(Op::Add, round, 1));
    builder.set_next(values, next);
    builder.end_loop();
    return done.start()[0];
  }

  ValueId apply(const Effect& effect, ValueId value) {
    if (effect.scale != kNone) return out_.op(Op::Fma, type_, {effect.scale, value, effect.offset});
    const ValueId folded = scan_.op == Op::Select ? value : out_.binary(scan_.op, value, effect.offset);
    return effect.resets == kNone ? folded : out_.select(effect.resets, effect.offset, folded);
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
    const Op fold = scan_.op == Op::Fma ? Op::FAdd : scan_.op;
    for (int half = 1; half < type_.lanes; half *= 2) {
      const ValueId neutral =
          analysis::is_idempotent(fold) ? effect.offset : out_.constant(type_, neutral_element(fold, type_));
      effect.offset = apply(effect, from_lower_half(effect.offset, half, neutral));
      if (effect.resets != kNone) {
        effect.resets = out_.binary(Op::Or, effect.resets, from_lower_half(effect.resets, half, effect.resets));
      }
      if (effect.scale != kNone) {
        const ValueId one = out_.builder.float_constant(type_, 1);
        effect.scale = out_.binary(Op::FMul, effect.scale, from_lower_half(effect.scale, half, one));
      }
    }
    return effect;
  }

  /// In each group of `2 * half` lanes, the upper half gets the last lane of the lower, and the lower gets `neutral`.
  ValueId from_lower_half(ValueId vector, int half, ValueId neutral) {
    ShuffleMask pattern;
    for (int lane = 0; lane < type_.lanes; ++lane) {
      const bool is_upper = (lane & half) != 0;
      pattern.push_back(static_cast<std::uint8_t>(is_upper ? (lane & -half) - 1 : type_.lanes + lane));
    }
    return out_.shuffle(vector, neutral, pattern);
  }

  Step& step_;
  Emitter& out_;
  RecipeId id_;
  const Recipe& scan_;
  Type type_;
};

constexpr CarriedBehavior kCarriedScan{start_in_last_lane,
                                       [](Step& step, RecipeId id) { carry_last_active_lane(step, id, id); },
                                       finish_from_last_lane, last_lane_setup_cycles};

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
