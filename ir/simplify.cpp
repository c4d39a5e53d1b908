#include "ir/simplify.h"

#include <bit>
#include <cmath>

#include "ir/evaluate.h"
#include "ir/simplify_choices.h"

namespace lanewise::ir {
namespace {

class Simplifier {
 public:
  Simplifier(Builder& builder, const Inst& inst)
      : b_(builder), inst_(inst), type_(inst.type), x_(inst.args[0]), y_(inst.args[1]) {
    if (inst.arg_count > 0) left_ = builder[x_];
    if (inst.arg_count > 1) right_ = builder[y_];
  }

  ValueId run() {
    switch (inst_.op) {
      case Op::Add: return add();
      case Op::Sub: return subtract();
      case Op::Mul: return multiply();
      case Op::SDiv:
      case Op::UDiv:
      case Op::SRem:
      case Op::URem: return divide();
      case Op::And:
      case Op::Or: return and_or();
      case Op::Xor: return exclusive_or();
      case Op::Not: return negate();
      case Op::Shl:
      case Op::LShr:
      case Op::AShr:
      case Op::Rotl: return shift();
      case Op::SMax:
      case Op::FMax: return maximum();
      case Op::SMin:
      case Op::UMin:
      case Op::UMax:
      case Op::FMin: return x_ == y_ ? x_ : kNoValue;
      case Op::FAdd:
      case Op::FSub:
      case Op::FMul:
      case Op::FDiv: return float_arithmetic();
      case Op::FNeg: return left_.op == Op::FNeg ? left_.args[0] : kNoValue;
      case Op::Select: return select();
      case Op::Broadcast: return left_.op == Op::Const ? b_.constant(type_, left_.imm) : kNoValue;
      case Op::Extract:
      case Op::Any: return scalar_of_splat();
      case Op::Shuffle: return kNoValue;
      default: break;
    }
    if (info(inst_.op).signature == Signature::IntCompare) return compare();
    return info(inst_.op).signature == Signature::Conversion || inst_.op == Op::Bitcast ? convert() : kNoValue;
  }

 private:
  bool right_is(std::int64_t value) const { return right_.op == Op::Const && right_.imm == canonical(type_, value); }
  bool has_constant(const Inst& inst, Op op) const { return inst.op == op && b_[inst.args[1]].op == Op::Const; }
  ValueId zero() { return b_.constant(type_, 0); }

  /// (x op c1) op c2 is x op (c1 op c2).
  ValueId merge_constants() {
    if (right_.op != Op::Const || !has_constant(left_, inst_.op)) return kNoValue;
    return b_.binary(inst_.op, left_.args[0], b_.binary(inst_.op, left_.args[1], y_));
  }

  ValueId add() {
    if (right_is(0)) return x_;
    if (left_.op == Op::Sub && left_.args[1] == y_) return left_.args[0];
    if (right_.op == Op::Sub && right_.args[1] == x_) return right_.args[0];
    return merge_constants();
  }

  ValueId subtract() {
    if (x_ == y_) return zero();
    if (right_.op == Op::Const) return b_.binary(Op::Add, x_, b_.binary(Op::Sub, zero(), y_));
    if (left_.op == Op::Add && left_.args[1] == y_) return left_.args[0];
    if (left_.op == Op::Add && left_.args[0] == y_) return left_.args[1];
    if (right_.op == Op::Sub && right_.args[0] == x_) return right_.args[1];
    if (has_constant(right_, Op::Add)) {
      if (right_.args[0] == x_) return b_.binary(Op::Sub, zero(), right_.args[1]);
      if (has_constant(left_, Op::Add) && left_.args[0] == right_.args[0])
        return b_.binary(Op::Sub, left_.args[1], right_.args[1]);
    }
    return kNoValue;
  }

  /// `max(x, -x)` is `abs(x)`, for floats but for the sign of zero.
  ValueId maximum() {
    if (x_ == y_) return x_;
    if (type_.is_vector() || (type_.is_float() && (inst_.flags & kFast) == 0)) return kNoValue;
    const auto negates = [&](const Inst& inst, ValueId value) {
      if (inst.op == Op::FNeg) return inst.args[0] == value;
      return inst.op == Op::Sub && b_.function().constant(inst.args[0]) == 0 && inst.args[1] == value;
    };
    const ValueId value = negates(right_, x_) ? x_ : negates(left_, y_) ? y_ : kNoValue;
    return value != kNoValue ? b_.unary(type_.is_float() ? Op::FAbs : Op::Abs, value) : kNoValue;
  }

  ValueId multiply() {
    if (right_is(0)) return y_;
    if (right_is(1)) return x_;
    if (right_is(-1)) return b_.binary(Op::Sub, zero(), x_);
    return merge_constants();
  }

  ValueId divide() {
    if (right_.op != Op::Const) return kNoValue;
    const bool is_quotient = inst_.op == Op::SDiv || inst_.op == Op::UDiv;
    const bool is_signed = inst_.op == Op::SDiv || inst_.op == Op::SRem;
    if (right_is(0)) return is_quotient ? zero() : x_;
    if (right_is(1) || (is_signed && right_is(-1))) return is_quotient ? b_.binary(Op::Mul, x_, y_) : zero();
    const std::uint64_t divisor = as_unsigned(type_, right_.imm);
    if (is_signed || !std::has_single_bit(divisor)) return kNoValue;
    if (is_quotient) return b_.binary(Op::LShr, x_, std::countr_zero(divisor));
    return b_.binary(Op::And, x_, static_cast<std::int64_t>(divisor - 1));
  }

  bool are_opposite(ValueId a, ValueId b) const { return ir::are_opposite(b_.function(), a, b); }

  ValueId and_or() {
    const bool is_and = inst_.op == Op::And;
    const std::int64_t absorbing = is_and ? 0 : -1;
    if (x_ == y_ || right_is(~absorbing)) return x_;
    if (right_is(absorbing) || are_opposite(x_, y_)) return b_.constant(type_, absorbing);
    if (left_.op == inst_.op && (left_.args[0] == y_ || left_.args[1] == y_)) return x_;
    if (right_.op == inst_.op && (right_.args[0] == x_ || right_.args[1] == x_)) return y_;
    if (!is_and && type_.is_bool()) return rejoin_paths();
    return merge_constants();
  }

  /// The masks of paths that parted and meet again: (p & c) | (p & !c) is p, and c | (!c & q) is c | q.
  ValueId rejoin_paths() {
    for (int k = 0; k < 2; ++k) {
      if (right_.op == Op::And && are_opposite(x_, right_.args[k])) return b_.binary(Op::Or, x_, right_.args[1 - k]);
      if (left_.op != Op::And) continue;
      if (are_opposite(y_, left_.args[k])) return b_.binary(Op::Or, y_, left_.args[1 - k]);
      for (int j = 0; j < 2 && right_.op == Op::And; ++j) {
        if (left_.args[k] == right_.args[j] && are_opposite(left_.args[1 - k], right_.args[1 - j]))
          return left_.args[k];
      }
    }
    return kNoValue;
  }

  ValueId exclusive_or() {
    if (x_ == y_) return zero();
    if (right_is(0)) return x_;
    for (int k = 0; k < 2; ++k) {
      if (left_.op == Op::Xor && left_.args[k] == y_ && !type_.is_vector()) return left_.args[1 - k];
      if (right_.op == Op::Xor && right_.args[k] == x_ && !type_.is_vector()) return right_.args[1 - k];
    }
    return right_is(-1) ? b_.unary(Op::Not, x_) : merge_constants();
  }

  ValueId negate() {
    if (left_.op == Op::Not) return left_.args[0];
    const std::optional<Op> negated = opposite(left_.op);
    return negated ? b_.binary(*negated, left_.args[1], left_.args[0]) : kNoValue;
  }

  ValueId shift() {
    if (right_.op != Op::Const) return kNoValue;
    const std::int64_t count = right_.imm & (type_.bits() - 1);
    if (count == 0) return x_;
    return count == right_.imm ? kNoValue : b_.binary(inst_.op, x_, count);
  }

  ValueId float_arithmetic() {
    if (right_.op != Op::Const) return kNoValue;
    const double value = float_value(type_, right_.imm);
    const bool is_fast = (inst_.flags & kFast) != 0;
    if (inst_.op == Op::FAdd || inst_.op == Op::FSub) {
      const bool keeps_zeros = std::signbit(value) == (inst_.op == Op::FAdd);
      return value == 0 && (keeps_zeros || is_fast) ? x_ : kNoValue;
    }
    if (value == 1) return x_;
    if (inst_.op == Op::FMul) return kNoValue;

    const ValueId reciprocal = b_.float_constant(type_, 1 / value);
    const double rounded = float_value(type_, b_[reciprocal].imm);
    const bool is_normal =
        type_.scalar == Scalar::F32 ? std::isnormal(static_cast<float>(rounded)) : std::isnormal(rounded);
    int exponent = 0;
    const bool is_exact = std::abs(std::frexp(value, &exponent)) == 0.5;
    if (!is_normal || !(is_exact || is_fast)) return kNoValue;
    Inst product = inst_;
    product.op = Op::FMul;
    product.args[1] = reciprocal;
    return b_.emit(product);
  }

  ValueId compare() {
    const Op op = inst_.op;
    if (x_ == y_) return b_.constant(type_, op == Op::Eq || op == Op::SLe || op == Op::ULe ? 1 : 0);
    const bool against_zero = right_.op == Op::Const && right_.imm == 0;
    if (op == Op::ULt && against_zero) return zero();
    if (op == Op::ULe && left_.op == Op::Const && left_.imm == 0) return b_.constant(type_, 1);
    if ((op != Op::Eq && op != Op::Ne) || !against_zero) return kNoValue;

    if (is_extension(left_.op) && b_.type_of(left_.args[0]).is_bool()) {
      return op == Op::Ne ? left_.args[0] : b_.unary(Op::Not, left_.args[0]);
    }
    if (has_constant(left_, Op::SRem)) {
      const std::int64_t divisor = b_[left_.args[1]].imm;
      if (divisor > 0 && std::has_single_bit(static_cast<std::uint64_t>(divisor))) {
        return b_.binary(op, b_.binary(Op::And, left_.args[0], divisor - 1), y_);
      }
    }
    return kNoValue;
  }

  ValueId select() {
    const ValueId condition = x_;
    const ValueId chosen = y_;
    const ValueId other = inst_.args[2];
    const Inst otherwise = b_[other];
    if (left_.op == Op::Const) return left_.imm != 0 ? chosen : other;
    if (chosen == other || otherwise.op == Op::Poison) return chosen;
    if (right_.op == Op::Poison) return other;
    if (left_.op == Op::Not) return b_.select(left_.args[0], other, chosen);
    if (right_.op == Op::Select && right_.args[0] == condition) return b_.select(condition, right_.args[1], other);
    if (otherwise.op == Op::Select && otherwise.args[0] == condition)
      return b_.select(condition, chosen, otherwise.args[2]);
    if (left_.type.lanes != type_.lanes) return kNoValue;

    if (type_.is_bool()) {
      const ValueId unless =
          right_.op == Op::Const || otherwise.op == Op::Const ? b_.unary(Op::Not, condition) : kNoValue;
      if (right_.op == Op::Const)
        return right_.imm != 0 ? b_.binary(Op::Or, condition, other) : b_.binary(Op::And, unless, other);
      if (otherwise.op == Op::Const)
        return otherwise.imm != 0 ? b_.binary(Op::Or, unless, chosen) : b_.binary(Op::And, condition, chosen);
      if (right_.op == Op::Xor && (right_.args[0] == other || right_.args[1] == other)) {
        const ValueId flips = right_.args[right_.args[0] == other ? 1 : 0];
        return b_.binary(Op::Xor, other, b_.binary(Op::And, condition, flips));
      }
      return are_opposite(chosen, other) ? b_.binary(Op::Xor, other, condition) : kNoValue;
    }
    return simplify_select(b_, inst_);
  }

  ValueId convert() {
    const bool of_extension = is_extension(left_.op);
    const ValueId inner = left_.args[0];
    switch (inst_.op) {
      case Op::Narrow:
        if (!of_extension && left_.op != Op::Narrow) return kNoValue;
        return b_.resize(type_.element(), inner, left_.op == Op::SExt);
      case Op::SExt: return of_extension ? b_.convert(left_.op, type_.element(), inner) : kNoValue;
      case Op::ZExt: return left_.op == Op::ZExt ? b_.convert(Op::ZExt, type_.element(), inner) : kNoValue;
      case Op::SToF:
      case Op::UToF: {
        const bool fits_i32 =
            of_extension && (left_.op == Op::SExt ? inst_.op == Op::SToF : b_.type_of(inner).bits() < 32);
        if (!fits_i32 || b_.type_of(inner).bits() > 32 || (left_.type.bits() <= 32 && inst_.op == Op::SToF))
          return kNoValue;
        return b_.convert(Op::SToF, type_.element(), b_.convert(left_.op, kI32, inner));
      }
      case Op::FConvert: return left_.op == Op::FConvert && type_.scalar == Scalar::F32 ? inner : kNoValue;
      case Op::ToHalf: return left_.op == Op::FromHalf ? inner : kNoValue;
      case Op::Bitcast:
        if (left_.type == type_) return x_;
        return left_.op == Op::Bitcast ? b_.op(Op::Bitcast, type_, {inner}) : kNoValue;
      default: return kNoValue;
    }
  }

  ValueId scalar_of_splat() {
    if (left_.op == Op::Const) return b_.constant(type_, left_.imm);
    return left_.op == Op::Broadcast ? left_.args[0] : kNoValue;
  }

  Builder& b_;
  const Inst& inst_;
  Type type_;
  ValueId x_;
  ValueId y_;
  // Copies of the first two operands, since emitting moves the table.
  Inst left_;
  Inst right_;
};

ValueId fold(Builder& builder, const Inst& inst) {
  // A subscript chain must keep its links, constant or not.
  if (!has(inst.op, kLanewise) || inst.op == Op::Subscript) return kNoValue;
  std::array<std::int64_t, Inst::kInlineArgs> constants{};
  Type operand;
  for (int k = 0; k < inst.arg_count; ++k) {
    const Inst& arg = builder[inst.args[k]];
    if (arg.op != Op::Const) return kNoValue;
    constants[k] = arg.imm;
    operand = arg.type;
  }
  if (operand.lanes != inst.type.lanes) return kNoValue;
  const auto args = std::span(constants).first(inst.arg_count);
  return builder.constant(inst.type, evaluate(inst.op, inst.type.element(), operand.element(), args));
}

}  // namespace

ValueId simplify(Builder& builder, Inst& inst) {
  if (const ValueId folded = fold(builder, inst); folded != kNoValue) return folded;
  if (has(inst.op, kCommutes)) {
    const auto rank = [&](ValueId value) { return builder[value].op == Op::Const ? ValueId::none : value; };
    if (rank(inst.args[0]) > rank(inst.args[1])) std::swap(inst.args[0], inst.args[1]);
  }
  const ValueId simpler = Simplifier(builder, inst).run();
  return simpler != kNoValue || !has(inst.op, kLanewise) ? simpler : simplify_on_choice(builder, inst);
}

}  // namespace lanewise::ir
