#include "ir/simplify_choices.h"

#include "ir/evaluate.h"

namespace lanewise::ir {
namespace {

bool is_signed_order(Op op) { return op == Op::SLt || op == Op::SLe; }
bool is_integer_order(Op op) { return is_signed_order(op) || op == Op::ULt || op == Op::ULe; }

bool extends_bool(const Builder& builder, const Inst& inst) {
  return is_extension(inst.op) && builder.type_of(inst.args[0]).is_bool();
}

/// A select of numbers. Its members are copies, since emitting moves the table.
class SelectSimplifier {
 public:
  SelectSimplifier(Builder& builder, const Inst& select)
      : b_(builder),
        type_(select.type),
        condition_(select.args[0]),
        chosen_(select.args[1]),
        other_(select.args[2]),
        test_(builder[condition_]) {}

  ValueId run() {
    if (const ValueId bound = extremum(); bound != kNoValue || type_.is_vector()) return bound;
    for (const auto rule :
         {&SelectSimplifier::either_way, &SelectSimplifier::truth_as_number, &SelectSimplifier::conditional_extremum,
          &SelectSimplifier::magnitude, &SelectSimplifier::bounded}) {
      if (const ValueId simpler = (this->*rule)(); simpler != kNoValue) return simpler;
    }
    return kNoValue;
  }

 private:
  std::optional<std::int64_t> constant(ValueId value) const { return b_.function().constant(value); }
  bool is_zero(ValueId value) const {
    return constant(value) && (b_.type_of(value).is_float() ? holds(Op::FEq, value, 0) : constant(value) == 0);
  }
  /// Compares a constant with the given bits.
  bool holds(Op comparison, ValueId value, std::int64_t bits) const {
    return evaluate(comparison, kBool, b_.type_of(value).element(), std::array{b_[value].imm, bits}) != 0;
  }

  /// The minimum or maximum that a select on `comparison` is, if it is between `a` and `b`.
  std::optional<Op> extremum_for(Op comparison, ValueId a, ValueId b, bool picks_smaller) const {
    if (is_integer_order(comparison)) {
      if (is_signed_order(comparison)) return picks_smaller ? Op::SMin : Op::SMax;
      return picks_smaller ? Op::UMin : Op::UMax;
    }
    // A tie of floats decides only between zeros.
    const bool ties_are_moot = (constant(a) && !is_zero(a)) || (constant(b) && !is_zero(b));
    if (comparison != Op::FLt && (comparison != Op::FLe || !ties_are_moot)) return std::nullopt;
    return picks_smaller ? Op::FMin : Op::FMax;
  }

  std::optional<Op> extremum_under(const Inst& test) const {
    const bool picks_smaller = test.args[0] == chosen_ && test.args[1] == other_;
    const bool picks_larger = test.args[0] == other_ && test.args[1] == chosen_;
    return picks_smaller || picks_larger ? extremum_for(test.op, chosen_, other_, picks_smaller) : std::nullopt;
  }

  ValueId extremum() {
    const std::optional<Op> op = extremum_under(test_);
    return op ? b_.binary(*op, other_, chosen_) : kNoValue;
  }

  /// `c & x < m ? x : m` is `c ? min(m, x) : m`, which is what nested `if`s give.
  ValueId conditional_extremum() {
    for (int side = 0; side < 2 && test_.op == Op::And; ++side) {
      const std::optional<Op> op = extremum_under(b_[test_.args[side]]);
      if (op) return b_.select(test_.args[1 - side], b_.binary(*op, other_, chosen_), other_);
    }
    return kNoValue;
  }

  /// `x != last ? x : last` is `x`.
  ValueId either_way() {
    const bool compares_arms = std::ranges::is_permutation(std::span(test_.args).first(2), std::array{chosen_, other_});
    if (!compares_arms) return kNoValue;
    return test_.op == Op::Ne ? chosen_ : test_.op == Op::Eq ? other_ : kNoValue;
  }

  /// The condition under which an integer is what `extension` makes of true, if it is 0 otherwise; or none.
  ValueId condition_of(ValueId value, Op extension) {
    if (constant(value) == 0 || constant(value) == (extension == Op::ZExt ? 1 : -1))
      return b_.boolean(constant(value) != 0);
    return b_[value].op == extension && extends_bool(b_, b_[value]) ? b_[value].args[0] : kNoValue;
  }

  ValueId truth_as_number() {
    if (!type_.is_integer() || (!constant(chosen_) && !constant(other_))) return kNoValue;
    for (const Op extension : {Op::ZExt, Op::SExt}) {
      const ValueId if_true = condition_of(chosen_, extension);
      const ValueId if_false = if_true != kNoValue ? condition_of(other_, extension) : kNoValue;
      if (if_false != kNoValue) return b_.convert(extension, type_, b_.select(condition_, if_true, if_false));
    }
    return kNoValue;
  }

  bool is_difference(ValueId value, ValueId a, ValueId b) const {
    return (value == a && is_zero(b)) || (b_[value].op == Op::Sub && b_[value].args[0] == a && b_[value].args[1] == b);
  }

  /// `a < b ? b - a : a - b`, where either may be 0.
  ValueId magnitude() {
    const ValueId low = test_.args[0];
    const ValueId high = test_.args[1];
    if (test_.op == Op::FLt || test_.op == Op::FLe) return float_magnitude(low, high);
    if (!is_integer_order(test_.op) || b_.type_of(low) != type_) return kNoValue;
    const bool is_signed = is_signed_order(test_.op);
    const auto negates = [&](ValueId value, ValueId of) {
      const Inst& sub = b_[of];
      return sub.op == Op::Sub && is_difference(value, sub.args[1], sub.args[0]);
    };
    // `a - b < 0 ? b - a : a - b`.
    if (is_signed && is_zero(high) && other_ == low && negates(chosen_, low)) return b_.unary(Op::Abs, low);
    if (is_signed && is_zero(low) && chosen_ == high && negates(other_, high)) return b_.unary(Op::Abs, high);
    if (!is_difference(chosen_, high, low) || !is_difference(other_, low, high)) return kNoValue;

    if (is_signed && (is_zero(low) || is_zero(high))) return b_.unary(Op::Abs, is_zero(low) ? high : low);
    const bool cannot_wrap = is_extension(b_[low].op) && b_[low].op == b_[high].op;
    if (is_signed && cannot_wrap) return b_.unary(Op::Abs, chosen_);
    if (type_ == kI64) return kNoValue;
    return b_.binary(Op::Sub, b_.binary(is_signed ? Op::SMax : Op::UMax, low, high),
                     b_.binary(is_signed ? Op::SMin : Op::UMin, low, high));
  }

  /// This is not `abs`, which would change the sign of one zero. A `max` gives a tie to its first operand.
  ValueId float_magnitude(ValueId low, ValueId high) {
    const auto negates = [&](ValueId value, ValueId of) { return b_[value].op == Op::FNeg && b_[value].args[0] == of; };
    const bool flips_negative = is_zero(high) && other_ == low && negates(chosen_, low);
    const bool keeps_positive = is_zero(low) && chosen_ == high && negates(other_, high);
    if (!flips_negative && !keeps_positive) return kNoValue;
    return test_.op == Op::FLt ? b_.binary(Op::FMax, other_, chosen_) : b_.binary(Op::FMax, chosen_, other_);
  }

  /// A select of a constant where `x` is past a constant, and otherwise of `x`, of `x` bounded on its other side, or
  /// of either narrowed.
  ValueId bounded() {
    if (!is_comparison(test_.op) || has(test_.op, kCommutes)) return kNoValue;
    if (constant(other_) && !constant(chosen_) && is_integer_order(test_.op)) {
      // The same select, with the constant chosen.
      test_.op = with_other_tie(test_.op);
      std::swap(test_.args[0], test_.args[1]);
      std::swap(chosen_, other_);
    }
    const bool is_lower = constant(test_.args[1]).has_value();
    const ValueId x = test_.args[is_lower ? 0 : 1];
    const ValueId limit = test_.args[is_lower ? 1 : 0];
    if (!constant(chosen_) || !constant(limit)) return kNoValue;
    const ValueId rest = b_[other_].op == Op::Narrow ? b_[other_].args[0] : other_;
    if (rest != x && b_[rest].args[0] != x) return kNoValue;
    const ValueId bound = b_.type_of(rest) == b_.type_of(x) ? bound_for(limit, is_lower) : kNoValue;
    const std::optional<Op> op = bound != kNoValue ? extremum_for(test_.op, bound, x, !is_lower) : std::nullopt;
    if (!op || (rest != x && !bounds_other_side(b_[rest], bound, is_lower))) return kNoValue;
    return b_.convert(Op::Narrow, type_, b_.binary(*op, rest, bound));
  }

  static Op with_other_tie(Op op) {
    if (is_signed_order(op)) return op == Op::SLt ? Op::SLe : Op::SLt;
    return op == Op::ULt ? Op::ULe : Op::ULt;
  }

  /// The chosen constant in the type of `limit`, if it is that or, as in `x >= 256 ? 255`, just across the test from
  /// it.
  ValueId bound_for(ValueId limit, bool is_lower) {
    const Type type = b_.type_of(limit);
    const std::int64_t value = b_[limit].imm;
    if (canonical(type_, value) == b_[chosen_].imm) return limit;
    if (type.is_float()) return kNoValue;
    const bool is_strict = test_.op == Op::SLt || test_.op == Op::ULt;
    const bool goes_down = is_lower == is_strict;
    const std::int64_t least = is_signed_order(test_.op) ? signed_min(type) : 0;
    if (value == (goes_down ? least : ~least)) return kNoValue;
    const auto across = static_cast<std::int64_t>(static_cast<std::uint64_t>(value) + (goes_down ? ~0ULL : 1));
    return canonical(type_, across) == b_[chosen_].imm ? b_.constant(type, across) : kNoValue;
  }

  bool bounds_other_side(const Inst& inner, ValueId bound, bool is_lower) const {
    if (inner.op != extremum_for(test_.op, bound, bound, is_lower) || !constant(inner.args[1])) return false;
    const Op below = type_.is_float() ? Op::FLt : is_signed_order(test_.op) ? Op::SLt : Op::ULt;
    return is_lower ? holds(below, bound, b_[inner.args[1]].imm) : holds(below, inner.args[1], b_[bound].imm);
  }

  Builder& b_;
  Type type_;
  ValueId condition_;
  ValueId chosen_;
  ValueId other_;
  Inst test_;
};

bool is_choice_of_constants(const Builder& builder, ValueId value, int depth) {
  const Inst& inst = builder[value];
  if (inst.op == Op::Const || extends_bool(builder, inst)) return true;
  return depth > 0 && inst.op == Op::Select && is_choice_of_constants(builder, inst.args[1], depth - 1) &&
         is_choice_of_constants(builder, inst.args[2], depth - 1);
}

/// Applies `inst` to each alternative of its operand `side`.
ValueId for_each_alternative(Builder& builder, Inst inst, int side) {
  const Inst choice = builder[inst.args[side]];
  const bool is_select = choice.op == Op::Select;
  inst.args[side] = is_select ? choice.args[1] : builder.constant(choice.type, choice.op == Op::ZExt ? 1 : -1);
  const ValueId if_true = builder.emit(inst);
  inst.args[side] = is_select ? choice.args[2] : builder.constant(choice.type, 0);
  return builder.select(choice.args[0], if_true, builder.emit(inst));
}

/// Products and logic of conditions that were made numbers.
ValueId on_extended_bool(Builder& builder, const Inst& inst, int side) {
  const Inst extension = builder[inst.args[side]];
  const ValueId rest = inst.args[1 - side];
  const Inst other = builder[rest];
  const ValueId condition = extension.args[0];
  const bool is_logic = inst.op == Op::And || inst.op == Op::Or || inst.op == Op::Xor;
  if (is_logic && other.op == extension.op && extends_bool(builder, other)) {
    return builder.convert(extension.op, inst.type, builder.binary(inst.op, condition, other.args[0]));
  }
  if (inst.op == (extension.op == Op::ZExt ? Op::Mul : Op::And)) {
    return builder.select(condition, rest, builder.constant(inst.type, 0));
  }
  const bool negates = inst.op == Op::Sub && side == 1 && other.op == Op::Const && other.imm == 0;
  return negates && extension.op == Op::ZExt ? builder.convert(Op::SExt, inst.type, condition) : kNoValue;
}

}  // namespace

ValueId simplify_select(Builder& builder, const Inst& select) { return SelectSimplifier(builder, select).run(); }

ValueId simplify_on_choice(Builder& builder, const Inst& inst) {
  constexpr int kDeepestChoice = 4;
  if (inst.type.is_vector() || inst.arg_count > 2) return kNoValue;
  for (int side = 0; side < inst.arg_count; ++side) {
    const Inst& operand = builder[inst.args[side]];
    if (operand.op != Op::Select && !extends_bool(builder, operand)) continue;
    const bool converts = inst.op == Op::SToF || inst.op == Op::UToF || inst.op == Op::FConvert;
    const bool compares = is_comparison(inst.op) && builder[inst.args[1 - side]].op == Op::Const;
    if ((converts || compares) && is_choice_of_constants(builder, inst.args[side], kDeepestChoice)) {
      return for_each_alternative(builder, inst, side);
    }
    if (operand.op == Op::Select || inst.arg_count != 2) continue;
    if (const ValueId simpler = on_extended_bool(builder, inst, side); simpler != kNoValue) return simpler;
  }
  return kNoValue;
}

}  // namespace lanewise::ir
