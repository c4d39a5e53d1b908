// The members of `StepWriter` that divide and convert 64-bit lanes, which seldom hold numbers that need so many bits.

#include "vplan/lower/division.h"

#include <algorithm>
#include <bit>

#include "vplan/widen/step.h"

namespace lanewise::vplan {

using analysis::Interval;
using ir::Op;
using ir::Values;

namespace {
bool is_signed(Op op) { return op == Op::SDiv || op == Op::SRem; }
}  // namespace

bool StepWriter::is_wide_division(ValueId value) const {
  const ir::Inst& inst = function_[value];
  if (!ir::is_division(inst.op) || inst.type != ir::kI64 || function_[inst.block].cold) return false;
  const auto divisor = static_cast<std::uint64_t>(function_.constant(inst.args[1]).value_or(0));
  const Interval small{is_signed(inst.op) ? -kSmallDividend : 0, kSmallDividend};
  return !std::has_single_bit(divisor) && !recipes_.analyses->ranges[inst.args[0]].within(small);
}

Values StepWriter::wide_quotients(const ir::Inst& inst, int lanes) {
  const Values dividends = lanes_.pieces(inst.args[0], lanes);
  const Values divisors = lanes_.pieces(inst.args[1], lanes);
  const Op op = is_signed(inst.op) ? Op::SDiv : Op::UDiv;
  for (const Quotients& known : quotients_) {
    const bool is_same = known.op == op && known.dividends == dividends && known.divisors == divisors;
    if (is_same && builder_.dominates(known.block, builder_.current())) return known.pieces;
  }

  const Interval small{op == Op::SDiv ? -kSmallDividend : 0, kSmallDividend - 1};
  ValueId bits = builder_.constant(builder_.type_of(dividends[0]), 0);
  for (ValueId piece : dividends) bits = builder_.binary(Op::Or, bits, builder_.binary(Op::Add, piece, -small.low));
  const ValueId is_large = builder_.binary(Op::Ne, builder_.binary(Op::And, bits, ~(small.high - small.low)), 0);

  const auto divide = [&](bool is_small) {
    const Interval range = is_small ? small : recipes_.analyses->ranges[inst.args[0]];
    Values pieces;
    for (std::size_t k = 0; k < dividends.size(); ++k) {
      ir::Inst division{.op = op, .type = builder_.type_of(bits), .arg_count = 2};
      division.args = {dividends[k], divisors[k], ValueId::none, ValueId::none};
      pieces.push_back(lowering_.emit(division, range, recipes_.analyses->ranges[inst.args[1]]));
    }
    return pieces;
  };
  const Values pieces = unless_rare(lanes_.any(std::array{is_large}), divide);
  quotients_.push_back({op, dividends, divisors, pieces, builder_.current()});
  return pieces;
}

void StepWriter::divide_wide(ValueId value) {
  const ir::Inst& inst = function_[value];
  const int lanes = lanes_.lanes_of(value);
  Values pieces = wide_quotients(inst, lanes);
  for (int k = 0; k < std::ssize(pieces) && (inst.op == Op::SRem || inst.op == Op::URem); ++k) {
    const ValueId whole = lowering_.binary(Op::Mul, pieces[k], lanes_.piece(inst.args[1], lanes, k));
    pieces[k] = builder_.binary(Op::Sub, lanes_.piece(inst.args[0], lanes, k), whole);
  }
  lanes_.set_pieces(value, pieces);
}

void StepWriter::convert_wide(ValueId value) {
  const ValueId source = function_[value].args[0];
  const Values floats = lanes_.pieces(source, lanes_.lanes_of(source));
  Values is_large;
  for (ValueId piece : floats) {
    const ValueId bound = builder_.float_constant(builder_.type_of(piece), 0x1p31);
    is_large.push_back(builder_.unary(Op::Not, builder_.binary(Op::FLt, builder_.unary(Op::FAbs, piece), bound)));
  }
  const auto convert = [&](bool is_small) {
    Values pieces;
    for (ValueId piece : lanes_.pieces(source, lanes_.lanes_of(value))) {
      const ValueId whole =
          is_small ? builder_.convert(Op::FToSInRange, ir::kI32, piece) : builder_.convert(Op::FToS, ir::kI64, piece);
      pieces.push_back(builder_.resize(ir::kI64, whole, true));
    }
    return pieces;
  };
  lanes_.set_pieces(value, unless_rare(lanes_.any(is_large), convert));
}

}  // namespace lanewise::vplan
