// Divisions that have a quick way for the usual operands. Each tests its operands, and leaves the others to cold code.

#include "vplan/recipes/division.h"

#include "vplan/lower/division.h"
#include "vplan/recipes/arithmetic.h"

namespace lanewise::vplan {

using analysis::Interval;
using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// SmallDivide (dividend, divisor): a quotient of 64-bit lanes, through floats while the dividends are small.
namespace {

Interval small_dividends(const Recipe& recipe) {
  return {recipe.op == Op::SDiv ? -kSmallDividend : 0, kSmallDividend - 1};
}

void price_small_divide(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  bill.emit({Op::Add, type}, pieces, recipe.op == Op::SDiv ? 1 : 0);
  bill.emit({Op::Or, type}, pieces - 1);
  bill.emit({Op::And, type}, 1);
  bill.emit({Op::Ne, type.with_element(ir::kBool), type}, 1);
  price_any(bill, type.lanes, 1);
  bill.branch();
  bill.latency = bill.emit(recipe.op, sequence_of(bill, recipe, type.lanes, small_dividends(recipe)), pieces);
}

void execute_small_divide(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const int lanes = step.lanes_of(id);
  const Values dividends = step.pieces(recipe.operands[0], lanes);
  const Values divisors = step.pieces(recipe.operands[1], lanes);

  // Moved up to start at 0, the small numbers are those without high bits.
  const Interval small = small_dividends(recipe);
  ValueId bits = ValueId::none;
  for (ValueId piece : dividends) {
    const ValueId moved = out.binary(Op::Add, piece, -small.low);
    bits = bits == ValueId::none ? moved : out.binary(Op::Or, bits, moved);
  }
  const ValueId is_large = out.binary(Op::Ne, out.binary(Op::And, bits, ~(small.high - small.low)), 0);

  const auto divide = [&](bool is_small) {
    Values pieces;
    for (std::size_t k = 0; k < dividends.size(); ++k) {
      ir::Inst division = instruction_of(recipe, lanes);
      division.args[0] = dividends[k];
      division.args[1] = divisors[k];
      pieces.push_back(out.emit(division, is_small ? small : step.plan[recipe.operands[0]].range,
                                step.plan[recipe.operands[1]].range));
    }
    return pieces;
  };
  step.set_pieces(id, unless_rare(out, any(out, std::array{is_large}), divide));
}

}  // namespace
const Behavior behaviors::kSmallDivide{"vv", price_small_divide, execute_small_divide};

// ReciprocalDivide (dividend, invariant divisor): a float quotient without the divider.
//
// With y = 1 / b and q = a * y, both rounded, q - (q * b - a) * y is the correctly rounded a / b if each line is fused
// and nothing overflows or underflows (Brisebarre, Muller and Raina, 2004). It also keeps the sign of a zero if b > 0.
// Under `fast`, q itself will do.
namespace {

/// The divisor may use a quarter of the exponent's range and the dividend nearly all the rest, which keeps the
/// quotient normal and the residual exact.
struct SafeRange {
  explicit SafeRange(Type type) : fraction_bits(type.bits() == 32 ? 23 : 52), bias(type.bits() == 32 ? 127 : 1023) {}

  int divisor_exponent() const { return bias / 4; }
  int dividend_exponent() const { return 3 * divisor_exponent(); }
  std::int64_t bits_of_power(int exponent) const { return std::int64_t{bias + exponent} << fraction_bits; }
  /// The bits of the divisors allowed, all of which are positive.
  Interval divisors() const { return {bits_of_power(-divisor_exponent()), bits_of_power(divisor_exponent())}; }
  std::int64_t all_but_sign() const { return bits_of_power(bias + 1) | ((std::int64_t{1} << fraction_bits) - 1); }

  int fraction_bits;
  int bias;
};

Type bits_type(Type type) { return type.with_element(ir::integer_type(type.bits())); }
Type words_type(Type type) { return ir::kI32.with_lanes(type.bytes() / 4); }

/// These two are no instructions of their own.
ValueId reinterpret(Emitter& out, Type type, ValueId value) { return out.builder.op(Op::Bitcast, type, {value}); }
ValueId negated_factor(Emitter& out, ValueId value) { return out.builder.unary(Op::FNeg, value); }

ValueId bits_of(Emitter& out, ValueId value) { return reinterpret(out, bits_type(out.type_of(value)), value); }

ValueId is_unsafe_divisor(Emitter& out, ValueId divisor, bool may_be_negative) {
  const SafeRange range(out.type_of(divisor));
  const auto [low, high] = range.divisors();
  ValueId bits = bits_of(out, divisor);
  if (may_be_negative) bits = out.binary(Op::And, bits, range.all_but_sign());
  const ValueId offset = out.binary(Op::Add, bits, -low);
  return out.binary(Op::ULt, out.constant(out.type_of(offset), high - low), offset);
}

/// Whether a dividend other than zero is out of range. It compares 32-bit words, whose extrema are cheap on any target,
/// against bounds that every low word meets.
ValueId has_unsafe_dividend(Emitter& out, const Values& dividends) {
  const Type type = bits_type(out.type_of(dividends[0]));
  const auto as_words = [&](ValueId value) { return reinterpret(out, words_type(type), value); };
  ValueId smallest = ValueId::none;
  ValueId largest = ValueId::none;
  for (ValueId dividend : dividends) {
    // Doubling drops the sign, and one less turns zero into the largest number.
    const ValueId doubled = out.binary(Op::Add, bits_of(out, dividend), bits_of(out, dividend));
    const ValueId below = as_words(out.binary(Op::Add, doubled, -1));
    smallest = smallest == ValueId::none ? below : out.binary(Op::UMin, smallest, below);
    largest = largest == ValueId::none ? as_words(doubled) : out.binary(Op::UMax, largest, as_words(doubled));
  }
  const SafeRange range(type);
  const auto bound = [&](int exponent, int less) {
    const std::uint64_t doubled = 2 * static_cast<std::uint64_t>(range.bits_of_power(exponent));
    return as_words(out.constant(type, static_cast<std::int64_t>(doubled - less)));
  };
  const ValueId too_small = out.binary(Op::ULt, smallest, bound(-range.dividend_exponent(), 0));
  return any(out, std::array{too_small, out.binary(Op::ULt, bound(range.dividend_exponent(), 1), largest)});
}

void price_reciprocal_divide(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  bill.branch();
  bill.latency = bill.emit({Op::FMul, type}, pieces);
  if (recipe.is_fast()) return;
  bill.latency += 2 * bill.emit({Op::Fma, type}, 2 * pieces);
  const Type words = words_type(type);
  bill.emit({Op::Add, bits_type(type)}, 2 * pieces);
  bill.emit({Op::UMin, words}, pieces - 1);
  bill.emit({Op::UMax, words}, pieces - 1);
  bill.emit({Op::ULt, words.with_element(ir::kBool), words}, 2);
  price_any(bill, words.lanes, 2);
}

void execute_reciprocal_divide(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Type type = step.type_of(recipe);
  const Values dividends = step.pieces(recipe.operands[0], type.lanes);
  const ValueId scalar = step.scalar(recipe.operands[1]);
  const ValueId divisor = out.broadcast(scalar, type.lanes);
  const ValueId one = out.builder.float_constant(recipe.element, 1);
  const ValueId reciprocal = out.broadcast(out.binary(Op::FDiv, one, scalar), type.lanes);

  const auto by_multiplying = [&](ValueId dividend) {
    const ValueId rough = out.binary(Op::FMul, dividend, reciprocal);
    if (recipe.is_fast()) return rough;
    const ValueId excess = out.op(Op::Fma, type, {rough, divisor, negated_factor(out, dividend)});
    return out.op(Op::Fma, type, {excess, negated_factor(out, reciprocal), rough});
  };
  const auto quotients = [&](bool is_safe) {
    Values pieces;
    for (ValueId dividend : dividends) {
      pieces.push_back(is_safe ? by_multiplying(dividend) : out.binary(Op::FDiv, dividend, divisor));
    }
    return pieces;
  };
  ValueId is_unsafe = is_unsafe_divisor(out, scalar, recipe.is_fast());
  if (!recipe.is_fast()) is_unsafe = out.binary(Op::Or, is_unsafe, has_unsafe_dividend(out, dividends));
  step.set_pieces(id, unless_rare(out, is_unsafe, quotients));
}

}  // namespace
const Behavior behaviors::kReciprocalDivide{"vu", price_reciprocal_divide, execute_reciprocal_divide};

bool may_use_reciprocal(const Plan& plan, const Recipe& division) {
  const std::optional<std::int64_t> constant = plan.constant(division.operands[1]);
  if (!constant) return true;
  const SafeRange range(division.element);
  const std::int64_t bits = division.is_fast() ? *constant & range.all_but_sign() : *constant;
  return Interval{bits, bits}.within(range.divisors());
}

// RootDivide (a, x): a / sqrt(x) under `fast`, from the target's estimate of 1 / sqrt(x).
namespace {

ValueId is_not_positive_normal(Emitter& out, ValueId number) {
  const std::int64_t smallest = std::int64_t{1} << SafeRange(out.type_of(number)).fraction_bits;
  return out.binary(Op::SLt, out.binary(Op::Add, bits_of(out, number), smallest), 2 * smallest);
}

/// With miss = 1 - x rough^2, the binomial series of (1 - miss)^(-1/2) mends the estimate to within 2 ULP.
ValueId inverse_root(Emitter& out, ValueId x) {
  const Type type = out.type_of(x);
  const auto fma = [&](ValueId a, ValueId b, ValueId c) { return out.op(Op::Fma, type, {a, b, c}); };
  const auto number = [&](double value) { return out.builder.float_constant(type, value); };
  const ValueId rough = out.unary(Op::RoughRsqrt, x);
  const ValueId miss = fma(negated_factor(out, out.binary(Op::FMul, x, rough)), rough, number(1));
  const ValueId tail = type.bits() == 32 ? number(3.0 / 8) : fma(miss, number(5.0 / 16), number(3.0 / 8));
  return fma(out.binary(Op::FMul, rough, miss), fma(miss, tail, number(0.5)), rough);
}

void price_root_divide(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const int pieces = bill.pieces_of(recipe);
  bill.emit({Op::Add, bits_type(type)}, pieces);
  bill.emit({Op::SLt, type.with_element(ir::kBool), bits_type(type)}, pieces);
  price_any(bill, type.lanes, pieces);
  bill.branch();

  const int fmas = type.bits() == 32 ? 3 : 4;
  bill.latency = bill.emit({Op::RoughRsqrt, type}, pieces);
  bill.latency += 2 * bill.emit({Op::FMul, type}, 3 * pieces);
  bill.latency += static_cast<float>(fmas) * bill.emit({Op::Fma, type}, fmas * pieces);
}

void execute_root_divide(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Values dividends = step.pieces(recipe.operands[0], step.lanes_of(id));
  const Values squares = step.pieces(recipe.operands[1], step.lanes_of(id));
  Values is_unusual;
  for (ValueId square : squares) is_unusual.push_back(is_not_positive_normal(out, square));

  const auto quotients = [&](bool is_usual) {
    Values pieces;
    for (std::size_t k = 0; k < squares.size(); ++k) {
      ValueId quotient = out.binary(Op::FMul, dividends[k], inverse_root(out, squares[k]));
      if (!is_usual) {
        // Only the unusual lanes change, so that no result depends on which others share its step.
        const ValueId exact = out.binary(Op::FDiv, dividends[k], out.unary(Op::Sqrt, squares[k]));
        quotient = out.select(is_unusual[k], exact, quotient);
      }
      pieces.push_back(quotient);
    }
    return pieces;
  };
  step.set_pieces(id, unless_rare(out, any(out, is_unusual), quotients));
}

}  // namespace
const Behavior behaviors::kRootDivide{"vv", price_root_divide, execute_root_divide};

}  // namespace lanewise::vplan
