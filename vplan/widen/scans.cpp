// Prefix computations within a vector (Sklansky, 1960). The first rounds stay within 16 bytes, where shuffles are
// cheap.

#include "vplan/widen/carried.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Type;
using ir::Values;

constexpr ValueId kNone = ValueId::none;

/// What some iterations do to the carried value x: they make it `offset` where `resets` holds, and otherwise
/// x op offset. For a linear recurrence it is scale * x + offset. None stands for whatever changes nothing.
struct Effect {
  ValueId offset = kNone;
  ValueId resets = kNone;
  ValueId scale = kNone;
};

class Scanner {
 public:
  Scanner(const Widening& widening, Lanes& lanes, const Values& cycle)
      : recipes_(widening.recipes),
        builder_(widening.builder),
        lanes_(lanes),
        cycle_(cycle),
        carried_(*recipes_.carried_by(cycle[0])),
        type_(recipes_[cycle[0]].type.with_lanes(lanes.lanes_of(cycle[0]))),
        identity_(identity_of(builder_, carried_.op, type_)),
        never_(builder_.constant(type_.with_element(ir::kBool), 0)),
        one_(type_.is_float() ? builder_.float_constant(type_, 1) : kNone) {}

  /// Defines the phi and its next value, and gives the carry for the next step in every lane.
  ValueId run(ValueId carry) {
    ir::SmallVector<Effect, 8> effects;
    for (int k = 0; k * type_.lanes < lanes_.total(); ++k) effects.push_back(effect_of_iteration(k));
    Outcome outcome = in_parallel(effects, carry);
    if (carried_.op == Op::Fma || carried_.op == Op::FMul) outcome = unless_nan(outcome, effects, carry);

    Values before;
    for (std::size_t k = 0; k < effects.size(); ++k) {
      before.push_back(lanes_.shift_in(k == 0 ? carry : outcome.after[k - 1], outcome.after[k], 1));
    }
    lanes_.set_pieces(carried_.phi, before);
    lanes_.set_pieces(carried_.next, outcome.after);
    return outcome.carry;
  }

 private:
  struct Outcome {
    Values after;  // The value after each iteration.
    ValueId carry;
  };

  Outcome in_parallel(std::span<const Effect> effects, ValueId carry) {
    Values after;
    for (const Effect& own : effects) {
      if (carried_.op == Op::Select && own.resets != kNone && type_.bits() >= 32) {
        after.push_back(builder_.op(Op::Lookup, type_, {latest_lanes(own.resets), carry, own.offset}));
        carry = lanes_.broadcast_last(after.back());
        continue;
      }
      const Effect prefix = accumulate(own);
      after.push_back(apply(prefix, carry));
      // Where it can, the carry does not wait for the shuffle.
      const bool is_plain = prefix.resets == kNone && prefix.scale == kNone;
      carry = is_plain ? apply({lanes_.broadcast_last(prefix.offset)}, carry) : lanes_.broadcast_last(after.back());
    }
    return {after, carry};
  }

  /// A product of many factors may underflow to 0 and meet an infinity, or overflow and meet a 0, where taking one
  /// factor at a time does neither. So a step that gives a NaN is done again in order, unless it started from one.
  Outcome unless_nan(Outcome outcome, std::span<const Effect> effects, ValueId carry) {
    Values are_nan;
    for (int k = 0; k < std::ssize(effects); ++k) {
      const ValueId is_nan = builder_.binary(Op::FNe, outcome.after[k], outcome.after[k]);
      const ValueId active = lanes_.effective(kNone, type_.lanes, k);
      are_nan.push_back(active == kNone ? is_nan : builder_.binary(Op::And, is_nan, active));
    }
    outcome.after.push_back(outcome.carry);
    ir::Join done(builder_);
    done.arrive_if(builder_.unary(Op::Not, lanes_.any(are_nan)), outcome.after, /*rest_is_cold=*/true);
    if (builder_.reachable() && effects[0].resets == kNone) {
      done.arrive_if(lanes_.any(std::array{builder_.binary(Op::FNe, carry, carry)}), outcome.after);
    }
    if (builder_.reachable()) {
      Values redone;
      for (const Effect& own : effects) {
        redone.push_back(in_order(own, carry));
        carry = lanes_.broadcast_last(redone.back());
      }
      redone.push_back(carry);
      done.arrive(redone);
    }
    const Values merged = done.start();
    return {Values(std::span(merged).first(effects.size())), merged.back()};
  }

  /// Each round hands every lane's value on to the next lane, so after k rounds the first k are final.
  ValueId in_order(Effect own, ValueId carry) {
    own.offset = or_else(own.offset, identity_);
    ir::Join done(builder_);
    builder_.begin_loop();
    if (builder_.reachable()) builder_.function()[builder_.current()].is_brief = true;
    const ValueId round = builder_.loop_phi(builder_.i64(1));
    const ValueId values = builder_.loop_phi(carry);
    const ValueId next = apply(own, lanes_.shift_in(carry, values, 1));
    done.arrive_if(builder_.binary(Op::Eq, round, type_.lanes), std::array{next});
    builder_.set_next(round, builder_.binary(Op::Add, round, 1));
    builder_.set_next(values, next);
    builder_.end_loop();
    return done.start()[0];
  }

  static ValueId or_else(ValueId value, ValueId neutral) { return value == kNone ? neutral : value; }

  ValueId apply(const Effect& effect, ValueId value) {
    if (effect.scale != kNone) return builder_.op(Op::Fma, type_, {effect.scale, value, effect.offset});
    const Op op = carried_.op == Op::Fma ? Op::FAdd : carried_.op;
    const ValueId folded = op == Op::Select ? value : builder_.binary(op, value, effect.offset);
    return effect.resets == kNone ? folded : builder_.select(effect.resets, effect.offset, folded);
  }

  /// For each lane, the last one so far that `mask` holds, counted from a vector earlier; before the first, the last
  /// lane of that vector. The highest bit of a number is the exponent of its float.
  ValueId latest_lanes(ValueId mask) {
    constexpr int kFractionBits = 23;
    constexpr int kBias = 127;
    const Type words = type_.with_element(ir::kI32);
    ir::SmallVector<std::int64_t, 16> so_far;
    for (int lane = 0; lane < type_.lanes; ++lane) so_far.push_back((4 << lane) - 1);
    const ValueId doubled = builder_.binary(Op::Shl, builder_.op(Op::MaskBits, ir::kI64, {mask}), 1);
    const ValueId bits = builder_.convert(Op::Narrow, ir::kI32, builder_.binary(Op::Or, doubled, 1));
    const ValueId seen =
        builder_.binary(Op::And, lanes_.broadcast(bits, type_.lanes), builder_.vector_constant(words, so_far));
    const ValueId real = builder_.op(Op::Bitcast, words, {builder_.convert(Op::SToF, ir::kF32, seen)});
    const ValueId lane =
        builder_.binary(Op::Add, builder_.binary(Op::LShr, real, kFractionBits), type_.lanes - 1 - kBias);
    return builder_.resize(ir::integer_type(type_.bits()), lane, false);
  }

  Effect accumulate(Effect effect) {
    effect.offset = or_else(effect.offset, identity_);
    for (int distance = 1; distance < type_.lanes; distance *= 2) {
      const ValueId neutral = is_idempotent(carried_.op) ? effect.offset : identity_;
      effect.offset = apply(effect, from_lower_half(effect.offset, distance, neutral));
      if (effect.resets != kNone)
        effect.resets = builder_.binary(Op::Or, effect.resets, from_lower_half(effect.resets, distance, effect.resets));
      if (effect.scale != kNone)
        effect.scale = builder_.binary(Op::FMul, effect.scale, from_lower_half(effect.scale, distance, one_));
    }
    return effect;
  }

  /// In each group of `2 * half` lanes, the upper half gets the last lane of the lower, and the lower gets `neutral`.
  ValueId from_lower_half(ValueId vector, int half, ValueId neutral) {
    ir::SmallVector<std::uint8_t, 64> pattern;
    for (int lane = 0; lane < type_.lanes; ++lane) {
      const bool is_upper = (lane & half) != 0;
      pattern.push_back(static_cast<std::uint8_t>(is_upper ? (lane & -half) - 1 : type_.lanes + lane));
    }
    return lanes_.shuffle(vector, neutral, pattern);
  }

  Effect effect_of_iteration(int piece) {
    ir::SmallVector<Effect, 8> effects{Effect{}};
    const auto effect_of = [&](ValueId value) {
      const auto* member = std::ranges::find(cycle_, value);
      if (member != cycle_.end()) return effects[member - cycle_.begin()];
      return Effect{lanes_.piece(value, type_.lanes, piece), builder_.unary(Op::Not, never_)};
    };
    for (ValueId link : std::span(cycle_).subspan(1)) {
      const ir::Inst& inst = recipes_[link];
      if (inst.op == Op::Select) {
        const ValueId condition = lanes_.piece(inst.args[0], type_.lanes, piece);
        const Effect chosen = effect_of(inst.args[1]);
        effects.push_back(choose(condition, chosen, effect_of(inst.args[2])));
        continue;
      }
      const int side = static_cast<int>(std::ranges::find_first_of(inst.args, cycle_) - inst.args.begin());
      std::array<ValueId, 3> others{};
      for (int k = 0; k < inst.arg_count; ++k)
        others[k] = k == side ? kNone : lanes_.piece(inst.args[k], type_.lanes, piece);
      const Effect effect = effect_of(inst.args[side]);
      effects.push_back(carried_.op == Op::Fma ? extend_linear(effect, inst.op, side, others)
                                               : extend(effect, inst.op, others[1 - side]));
    }
    return effect_of(carried_.next);
  }

  Effect choose(ValueId condition, const Effect& a, const Effect& b) {
    const auto part = [&](ValueId left, ValueId right, ValueId neutral) {
      return left == kNone && right == kNone
                 ? kNone
                 : builder_.select(condition, or_else(left, neutral), or_else(right, neutral));
    };
    return {part(a.offset, b.offset, identity_), part(a.resets, b.resets, never_), part(a.scale, b.scale, one_)};
  }

  Effect extend(Effect effect, Op op, ValueId operand) {
    // A float minimum starts from its identity even so, because that is what drops a NaN.
    const bool is_first = effect.offset == kNone && op == carried_.op && op != Op::FMin && op != Op::FMax;
    effect.offset = is_first ? operand : builder_.binary(op, or_else(effect.offset, identity_), operand);
    return effect;
  }

  Effect extend_linear(Effect effect, Op op, int side, const std::array<ValueId, 3>& others) {
    const auto multiply = [&](ValueId factor) {
      effect.scale = effect.scale == kNone ? factor : builder_.binary(Op::FMul, effect.scale, factor);
      if (effect.offset != kNone) effect.offset = builder_.binary(Op::FMul, effect.offset, factor);
    };
    const auto add = [&](ValueId term) {
      effect.offset = effect.offset == kNone ? term : builder_.binary(Op::FAdd, effect.offset, term);
    };
    if (op == Op::Fma && side == 2) {
      add(builder_.binary(Op::FMul, others[0], others[1]));
    } else if (op == Op::Fma || op == Op::FMul) {
      multiply(others[1 - side]);
      if (op == Op::Fma) add(others[2]);
    } else if (op == Op::FSub && side == 0) {
      add(builder_.unary(Op::FNeg, others[1]));
    } else {
      if (op == Op::FSub) multiply(builder_.unary(Op::FNeg, one_));
      add(others[1 - side]);
    }
    return effect;
  }

  const Recipes& recipes_;
  ir::Builder& builder_;
  Lanes& lanes_;
  const Values& cycle_;
  const Carried& carried_;
  Type type_;
  ValueId identity_;
  ValueId never_;
  ValueId one_;
};

}  // namespace

void CarriedValues::scan(const Values& cycle) {
  const int place = places_[index_of(*recipes_.carried_by(cycle[0]))].first;
  next_[place] = Scanner(widening_, lanes_, cycle).run(state_[place]);
}

}  // namespace lanewise::vplan
