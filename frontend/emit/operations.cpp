#include "frontend/emit/operations.h"

#include <bit>
#include <limits>
#include <stdexcept>

#include "frontend/emit/storage.h"
#include "frontend/frame_layout.h"

namespace lanewise::frontend {
namespace {

using ir::Op;
using Source = dsl::Op;

class Operation {
 public:
  Operation(Emitter& emit, const dsl::Expr& expr, std::span<const ValueId> args)
      : emit_(emit),
        expr_(expr),
        args_(args),
        type_(expr.arg(0).type),
        a_(args[0]),
        b_(args.size() > 1 ? args[1] : ValueId::none) {}

  ValueId run() {
    switch (expr_.op) {
      case Source::Add: return emit_add(emit_, a_, b_);
      case Source::Subtract: return apply(pick(Op::Sub, Op::Sub, Op::FSub));
      case Source::Multiply: return apply(pick(Op::Mul, Op::Mul, Op::FMul));
      case Source::Divide: return is_float() ? apply(Op::FDiv) : divide();
      case Source::Remainder: return is_float() ? float_remainder() : divide();
      case Source::DivFloor:
      case Source::ModFloor: return divide();
      case Source::Negate: return is_float() ? emit_.unary(Op::FNeg, a_) : emit_.binary(Op::Sub, constant(0), a_);
      case Source::Power: return is_float() ? float_power() : integer_power();
      case Source::And: return apply(Op::And);
      case Source::Or: return apply(Op::Or);
      case Source::Xor: return apply(Op::Xor);
      case Source::Not: return apply(Op::Not);
      case Source::ShiftLeft: return shift(Op::Shl);
      case Source::ShiftRight: return shift(pick(Op::AShr, Op::LShr));
      case Source::Rotl: return shift(Op::Rotl);
      case Source::Equal: return type_ == dsl::Type::Bool ? emit_.unary(Op::Not, apply(Op::Xor)) : equal();
      case Source::NotEqual: return apply(type_ == dsl::Type::Bool ? Op::Xor : pick(Op::Ne, Op::Ne, Op::FNe));
      case Source::Less: return emit_less(emit_, type_, a_, b_);
      case Source::Greater: return emit_less(emit_, type_, b_, a_);
      case Source::LessEqual: return emit_.binary(pick(Op::SLe, Op::ULe, Op::FLe), a_, b_);
      case Source::GreaterEqual: return emit_.binary(pick(Op::SLe, Op::ULe, Op::FLe), b_, a_);
      case Source::IsNan: return emit_.binary(Op::FNe, a_, a_);
      case Source::IsInf: return compare_size_with_infinity(Op::FEq);
      case Source::IsFinite: return compare_size_with_infinity(Op::FLt);
      case Source::Min: return apply(minimum());
      case Source::Max: return apply(maximum());
      case Source::Clamp: return emit_.binary(minimum(), emit_.binary(maximum(), a_, b_), args_[2]);
      case Source::Abs: return dsl::is_unsigned(type_) ? a_ : apply(is_float() ? Op::FAbs : Op::Abs);
      case Source::Where: return emit_.select(a_, b_, args_[2]);
      case Source::Sqrt: return apply(Op::Sqrt);
      case Source::Fma: return emit_.op(Op::Fma, result(), {a_, b_, args_[2]});
      case Source::Floor: return apply(Op::Floor);
      case Source::Ceil: return apply(Op::Ceil);
      case Source::Trunc: return apply(Op::Trunc);
      case Source::Round: return apply(Op::Round);
      case Source::CopySign: return apply(Op::CopySign);
      case Source::Popcount: return apply(Op::Popcount);
      case Source::Clz: return apply(Op::Clz);
      case Source::Ctz: return apply(Op::Ctz);
      case Source::AddSat: return apply(pick(Op::SAddSat, Op::UAddSat));
      case Source::SubSat: return apply(pick(Op::SSubSat, Op::USubSat));
      case Source::MulHi: return apply(pick(Op::SMulHi, Op::UMulHi));
      case Source::Avg: return average();
      case Source::AbsDiff: return absolute_difference();
      case Source::Convert: return convert(a_);
      case Source::Saturate: return convert(dsl::is_integer(type_) ? clamp_to_result() : a_);
      case Source::RoundToF16: return round_to_half(emit_, dsl::Type::F16, type_, a_);
      case Source::RoundToBF16: return round_to_half(emit_, dsl::Type::BF16, type_, a_);
      case Source::Bitcast: return emit_.op(Op::Bitcast, result(), {a_});
      case Source::TruncateInRange: return emit_.op(Op::FToSInRange, result(), {a_});
      case Source::Rarely: return a_;
    }
    throw std::logic_error("an operation has no lowering");
  }

 private:
  bool is_float() const { return dsl::is_float(type_); }
  bool is_signed() const { return dsl::is_signed(type_); }
  ir::Type result() const { return type_in_registers(expr_.type); }
  ValueId constant(dsl::Bits bits) { return emit_.constant(emit_.type_of(a_), static_cast<std::int64_t>(bits)); }

  Op pick(Op if_signed, Op if_unsigned, Op if_float = Op::Poison) const {
    if (is_float()) return if_float;
    return is_signed() ? if_signed : if_unsigned;
  }
  Op minimum() const { return pick(Op::SMin, Op::UMin, Op::FMin); }
  Op maximum() const { return pick(Op::SMax, Op::UMax, Op::FMax); }

  ValueId apply(Op op) { return args_.size() == 1 ? emit_.unary(op, a_) : emit_.binary(op, a_, b_); }
  ValueId equal() { return apply(pick(Op::Eq, Op::Eq, Op::FEq)); }
  ValueId shift(Op op) { return emit_.binary(op, a_, emit_.resize(result(), b_, false)); }

  ValueId compare_size_with_infinity(Op op) {
    const ValueId size = emit_.unary(Op::FAbs, a_);
    return emit_.binary(op, size, emit_.float_constant(emit_.type_of(a_), std::numeric_limits<double>::infinity()));
  }

  ValueId divide() {
    emit_.require(emit_.binary(Op::Ne, b_, 0), {dsl::FailureKind::DivisionByZero, expr_.position});
    const bool wants_quotient = expr_.op == Source::Divide || expr_.op == Source::DivFloor;
    const bool floors = expr_.op == Source::DivFloor || expr_.op == Source::ModFloor;
    if (floors && is_signed()) return divide_downwards(wants_quotient);
    return apply(wants_quotient ? pick(Op::SDiv, Op::UDiv) : pick(Op::SRem, Op::URem));
  }

  ValueId divide_downwards(bool wants_quotient) {
    const std::int64_t divisor = emit_.known(b_).value_or(0);
    if (divisor > 0 && std::has_single_bit(static_cast<std::uint64_t>(divisor))) {
      if (!wants_quotient) return emit_.binary(Op::And, a_, divisor - 1);
      return emit_.binary(Op::AShr, a_, std::countr_zero(static_cast<std::uint64_t>(divisor)));
    }
    const ValueId remainder = apply(Op::SRem);
    ValueId rounded_up = emit_.binary(Op::SLt, divisor > 0 ? remainder : emit_.binary(Op::Xor, remainder, b_), 0);
    if (divisor <= 0) rounded_up = emit_.binary(Op::And, rounded_up, emit_.binary(Op::Ne, remainder, 0));
    if (!wants_quotient) return emit_.select(rounded_up, emit_.binary(Op::Add, remainder, b_), remainder);
    const ValueId quotient = apply(Op::SDiv);
    return emit_.binary(Op::Add, quotient, emit_.convert(Op::SExt, result(), rounded_up));
  }

  ValueId float_remainder() {
    const int slot = type_ == dsl::Type::F32 ? helper::kFmodF32 : helper::kFmodF64;
    return emit_.call_slot(slot, result(), args_, ir::kPureCall);
  }

  ValueId float_power() {
    ValueId product = a_;
    for (dsl::Bits factors = 1; factors < expr_.arg(1).bits; ++factors) product = emit_.binary(Op::FMul, product, a_);
    return product;
  }

  ValueId integer_power() {
    ValueId product = constant(1);
    ValueId square = a_;
    for (dsl::Bits exponent = expr_.arg(1).bits; exponent != 0; exponent >>= 1) {
      if ((exponent & 1) != 0) product = emit_.binary(Op::Mul, product, square);
      if (exponent > 1) square = emit_.binary(Op::Mul, square, square);
    }
    return product;
  }

  /// Flipping the sign bit maps the signed order onto the unsigned one.
  ValueId average() {
    const ValueId sign = constant(dsl::min_of(type_));
    const ValueId a = emit_.binary(Op::Xor, a_, sign);
    const ValueId b = emit_.binary(Op::Xor, b_, sign);
    return emit_.binary(Op::Xor, emit_.binary(Op::UAvg, a, b), sign);
  }

  ValueId absolute_difference() {
    const ValueId larger = apply(maximum());
    return emit_.binary(Op::Sub, larger, apply(minimum()));
  }

  ValueId clamp_to_result() {
    ValueId value = a_;
    if (static_cast<std::int64_t>(dsl::min_of(type_)) < static_cast<std::int64_t>(dsl::min_of(expr_.type))) {
      value = emit_.binary(Op::SMax, value, constant(dsl::min_of(expr_.type)));
    }
    if (dsl::max_of(type_) > dsl::max_of(expr_.type)) {
      value = emit_.binary(minimum(), value, constant(dsl::max_of(expr_.type)));
    }
    return value;
  }

  ValueId convert(ValueId value) {
    const dsl::Type to = expr_.type;
    if (to == type_) return value;
    if (to == dsl::Type::Bool) return emit_.binary(is_float() ? Op::FNe : Op::Ne, value, 0);
    if (!dsl::is_float(to)) {
      if (!is_float()) return emit_.resize(result(), value, is_signed());
      return emit_.convert(dsl::is_signed(to) ? Op::FToS : Op::FToU, result(), value);
    }
    if (type_ != dsl::Type::Bool) return emit_.convert(pick(Op::SToF, Op::UToF, Op::FConvert), result(), value);
    const ValueId one = emit_.float_constant(result(), 1);
    return emit_.select(value, one, emit_.float_constant(result(), 0));
  }

  Emitter& emit_;
  const dsl::Expr& expr_;
  std::span<const ValueId> args_;
  dsl::Type type_;  // Of the first operand.
  ValueId a_;
  ValueId b_;
};

}  // namespace

ValueId emit_operation(Emitter& emit, const dsl::Expr& operation, std::span<const ValueId> args) {
  emit.charge(operation.position);
  return Operation(emit, operation, args).run();
}

ValueId emit_less(Emitter& emit, dsl::Type type, ValueId a, ValueId b) {
  if (dsl::is_float(type)) return emit.binary(Op::FLt, a, b);
  return emit.binary(dsl::is_signed(type) ? Op::SLt : Op::ULt, a, b);
}

ValueId emit_add(Emitter& emit, ValueId a, ValueId b) {
  return emit.binary(emit.type_of(a).is_float() ? Op::FAdd : Op::Add, a, b);
}

bool may_divide_by_zero(const dsl::Expr& operation) {
  if (!dsl::divides_integers(operation.op, operation.arg(0).type)) return false;
  return operation.arg(1).kind != dsl::ExprKind::Literal || operation.arg(1).bits == 0;
}

bool is_plain_arithmetic(const dsl::Expr& operation) {
  return !may_divide_by_zero(operation) && !(operation.op == Source::Remainder && dsl::is_float(operation.type));
}

}  // namespace lanewise::frontend
