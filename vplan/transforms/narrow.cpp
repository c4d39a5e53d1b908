#include "vplan/transforms/narrow.h"

#include "vplan/transforms/body_copy.h"
#include "vplan/transforms/demanded_bits.h"
#include "vplan/transforms/narrow_idioms.h"
#include "vplan/transforms/narrow_phis.h"

namespace lanewise::vplan {
namespace {

using analysis::Interval;
using ir::kNoValue;
using ir::Op;
using ir::ValueId;

class Narrower : public opt::Copier {
 public:
  Narrower(const Candidate& candidate, std::span<const NarrowCycle> cycles, ir::Builder& builder)
      : Copier(*candidate.analyses, builder),
        ranges_(analyses_.ranges),
        shapes_(*candidate.shapes),
        values_(analyses_, shapes_, *this, builder),
        cycle_bits_(source_.insts.size()) {
    ir::Values halved;
    for (const NarrowCycle& cycle : cycles) {
      if (cycle.drops_high_bits) halved.push_back(cycle.members[0]);
    }
    demanded_ = find_demanded_bits(source_, halved);
    for (const NarrowCycle& cycle : cycles) {
      for (ValueId member : cycle.members) {
        const bool fits = !cycle.drops_high_bits || member == cycle.members[0] || needed_bits(member) <= cycle.phi.bits;
        if (fits) cycle_bits_[member] = static_cast<std::uint8_t>(cycle.phi.bits);
      }
    }
  }

  /// The copy of a phi of the vector loop, not extended again.
  ValueId carried(ValueId phi) { return cycle_bits_[phi] != 0 ? builder_[mapped(phi)].args[0] : mapped(phi); }

 private:
  int needed_bits(ValueId value) const { return std::min(bits_for(ranges_[value]), lane_bits(demanded_[value])); }

  int phi_bits(ValueId phi) const {
    if (cycle_bits_[phi] != 0) return cycle_bits_[phi];
    const bool is_carried = source_[phi].block == analyses_.loops[Body::kLoop].header;
    const bool may_narrow = source_[phi].type.is_integer() && shapes_[phi].is_varying() && !is_carried;
    return may_narrow ? std::max(needed_bits(phi), std::min(source_[phi].type.bits(), 32)) : 0;
  }
  ValueId phi_input(ValueId phi, ValueId input, std::size_t /*side*/) override {
    const int bits = phi_bits(phi);
    if (bits == 0) return mapped(input);
    return values_.is(input, Op::Poison) ? builder_.poison(ir::integer_type(bits)) : values_.low_bits(input, bits);
  }
  ValueId phi_output(ValueId phi, ValueId copy) override {
    return phi_bits(phi) == 0 ? copy : values_.extended(phi, copy);
  }

  ValueId translate(ValueId value) override {
    if (values_.is(value, Op::Result)) return builder_.op(Op::Result, ir::kVoid, {carried(values_.arg(value, 0))});
    const ValueId narrow = shapes_[value].is_varying() ? rewrite(value) : kNoValue;
    return narrow != kNoValue ? narrow : Copier::translate(value);
  }

  ValueId rewrite(ValueId value) {
    const ir::Inst& inst = source_[value];
    if (inst.op == Op::SToF || inst.op == Op::UToF) return to_float(value);
    if (ir::info(inst.op).signature == ir::Signature::IntCompare) return compare(value);
    if (!inst.type.is_integer()) return kNoValue;
    if (const ValueId distance = inst.op == Op::Sub ? values_.distance(value) : kNoValue; distance != kNoValue)
      return distance;
    if (const ValueId half = inst.op == Op::Narrow ? values_.half_of_product(value) : kNoValue; half != kNoValue)
      return half;
    if (keeps_low_bits(source_, inst)) return wrapping(value);
    switch (inst.op) {
      case Op::SMin:
      case Op::SMax:
      case Op::UMin:
      case Op::UMax: {
        const ValueId saturated = cycle_bits_[value] == 0 ? values_.saturation(value) : kNoValue;
        return saturated != kNoValue ? saturated : exact(value);
      }
      case Op::SDiv:
      case Op::UDiv:
      case Op::SRem:
      case Op::URem:
      case Op::Popcount: return exact(value);
      case Op::LShr:
      case Op::AShr: return values_.constant_arg(value) ? shift_right(value) : kNoValue;
      case Op::Abs: return values_.magnitude(value);
      default: return kNoValue;
    }
  }

  /// A number made only of conditions and constants has no width of its own. It takes that of the values compared, or
  /// of its users, since fewer bits would only have its masks packed and itself unpacked.
  int bits_of_conditions(ValueId value) const {
    const int wanted = lane_bits(demanded_[value]);
    int bits = 0;
    for (ValueId arg : source_.args(value)) {
      if (values_.is(arg, Op::ZExt) || values_.is(arg, Op::SExt)) arg = values_.arg(arg, 0);
      if (!shapes_[arg].is_varying()) continue;
      if (!source_[arg].type.is_bool()) return 0;
      while (source_[arg].type.is_bool() && ir::has(source_[arg].op, ir::kLanewise)) {
        arg = values_.arg(arg, shapes_[values_.arg(arg, 0)].is_varying() || source_[arg].arg_count == 1 ? 0 : 1);
      }
      bits = std::max(bits, source_[arg].type.is_integer() ? values_.arriving_bits(arg) : source_[arg].type.bits());
    }
    // A sum in 64 bits is quickest from bytes, unless its masks are that wide already.
    return (wanted < 64 || bits == 64) && bits > 8 ? std::min(bits, wanted) : 0;
  }

  ValueId wrapping(ValueId value) {
    ir::Inst inst = source_[value];
    const int first = inst.op == Op::Select ? 1 : 0;
    int bits = needed_bits(value);
    const bool is_worth_converting = inst.op == Op::Mul && inst.type == ir::kI64 && bits <= 32;
    for (int k = first; k < inst.arg_count; ++k) bits = std::max(bits, values_.arriving_bits(inst.args[k]));
    bits = std::max(bits, bits_of_conditions(value));
    if (is_worth_converting) bits = std::min(bits, 32);
    if (inst.op == Op::Mul) bits = std::max(bits, 16);
    if (inst.op == Op::Shl) bits = std::max(bits, lane_bits(static_cast<int>(*values_.constant_arg(value)) + 1));
    if (cycle_bits_[value] != 0) bits = cycle_bits_[value];
    if (bits >= inst.type.bits()) return inst.op == Op::Mul && bits == 64 ? product_of_halves(value) : kNoValue;

    for (int k = 0; k < inst.arg_count; ++k)
      inst.args[k] = k < first ? mapped(inst.args[k]) : values_.low_bits(inst.args[k], bits);
    inst.type = ir::integer_type(bits);
    return values_.extended(value, builder_.emit(inst));
  }

  ValueId product_of_halves(ValueId value) {
    const Interval operands = hull(ranges_[values_.arg(value, 0)], ranges_[values_.arg(value, 1)]);
    if (bits_for(operands) > 32 ||
        std::has_single_bit(static_cast<std::uint64_t>(values_.constant_arg(value).value_or(0)))) {
      return kNoValue;
    }
    return builder_.binary(operands.low < 0 ? Op::SMulLow32 : Op::UMulLow32, mapped(values_.arg(value, 0)),
                           mapped(values_.arg(value, 1)));
  }

  /// An operation that looks at whole operands, so that they must fit.
  ValueId exact(ValueId value) {
    ir::Inst inst = source_[value];
    const ValueId last = inst.args[inst.arg_count - 1];
    Interval operands = hull(ranges_[inst.args[0]], ranges_[last]);
    if (!inst.type.is_bool()) operands = hull(operands, ranges_[value]);
    const bool divides = ir::is_division(inst.op);
    const int arriving = std::max(values_.arriving_bits(inst.args[0]), values_.arriving_bits(last));
    const int bits =
        cycle_bits_[value] != 0 ? cycle_bits_[value] : std::max(bits_for(operands), divides ? 16 : arriving);
    const bool is_signed_op = as_unsigned(inst.op) != inst.op || inst.op == Op::Eq || inst.op == Op::Ne;
    if (bits >= source_[last].type.bits() || (operands.low < 0 && !is_signed_op)) return kNoValue;

    if (!operands.fits_signed(bits) || (divides && operands.low >= 0)) inst.op = as_unsigned(inst.op);
    for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = values_.low_bits(inst.args[k], bits);
    if (inst.type.is_bool()) return builder_.emit(inst);
    inst.type = ir::integer_type(bits);
    return values_.extended(value, builder_.emit(inst));
  }

  ValueId compare(ValueId value) {
    if (const ValueId direct = cycle_bits_[value] == 0 ? values_.comparison_of_terms(value) : kNoValue;
        direct != kNoValue)
      return direct;
    if (const ValueId narrow = exact(value); narrow != kNoValue) return narrow;
    // A bounds check on a narrow index: no such index reaches 2^31, so the extent need not either.
    const bool is_negated = values_.is(value, Op::ULe);
    const ValueId index = values_.arg(value, is_negated ? 1 : 0);
    const ValueId extent = values_.arg(value, is_negated ? 0 : 1);
    if (!is_negated && !values_.is(value, Op::ULt)) return kNoValue;
    if (source_[index].type != ir::kI64 || !shapes_[extent].is_uniform()) return kNoValue;
    if (!ranges_[index].fits_signed(32) || values_.arriving_bits(index) > 32 || ranges_[extent].low < 0)
      return kNoValue;
    const ValueId bound = builder_.binary(Op::UMin, mapped(extent), std::int64_t{1} << 31);
    const ValueId is_inside =
        builder_.binary(Op::ULt, values_.low_bits(index, 32), builder_.convert(Op::Narrow, ir::kI32, bound));
    return is_negated ? builder_.unary(Op::Not, is_inside) : is_inside;
  }

  ValueId to_float(ValueId value) {
    const ValueId operand = values_.arg(value, 0);
    const Interval range = ranges_[operand];
    if (source_[operand].type.bits() < 32 || !range.fits_signed(32) || (values_.is(value, Op::UToF) && range.low < 0))
      return kNoValue;
    return builder_.convert(Op::SToF, source_[value].type, values_.low_bits(operand, 32));
  }

  ValueId shift_right(ValueId value) {
    const ValueId operand = values_.arg(value, 0);
    const Interval range = ranges_[operand];
    int count = static_cast<int>(*values_.constant_arg(value));
    const int type_bits = source_[value].type.bits();
    if (const ValueId product = needed_bits(value) <= 16 ? values_.rounded_product(value) : kNoValue;
        product != kNoValue) {
      return values_.extended(value, product);
    }
    if (values_.is(value, Op::AShr) || range.low >= 0) {
      if (const ValueId idiom = count == 1 ? values_.average(operand) : values_.high_product(operand, count);
          idiom != kNoValue) {
        return builder_.resize(source_[value].type, idiom, range.low < 0);
      }
    }
    const int whole = values_.is(value, Op::AShr) || range.low >= 0 ? bits_for(range) : type_bits;
    // Past a number's own width, there are only copies of its sign.
    if (values_.is(value, Op::AShr) && range.low < 0) count = std::min(count, whole - 1);
    const int bits = std::max(
        {std::min(whole, lane_bits(demanded_[value] + count)), values_.arriving_bits(operand), lane_bits(count + 1)});
    if (bits >= type_bits) return kNoValue;
    return values_.extended(
        value, builder_.binary(range.low < 0 ? Op::AShr : Op::LShr, values_.low_bits(operand, bits), count));
  }

  const analysis::Ranges& ranges_;
  const analysis::Shapes& shapes_;
  NarrowIdioms values_;
  ir::Table<ValueId, std::uint8_t> demanded_;
  ir::Table<ValueId, std::uint8_t> cycle_bits_;  // Of the members of a `NarrowCycle`, and otherwise 0.
};

/// Narrowing starts from a conversion, or from a costly operation on wide lanes.
bool may_narrow(const ir::Function& function, const analysis::Shapes& shapes) {
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      const bool is_start = ir::is_resizing(inst.op) || ir::is_division(inst.op) || inst.op == Op::Mul;
      if (is_start && shapes[value].is_varying() && !function[block].cold) return true;
    }
  }
  return false;
}

}  // namespace

Obstacle narrow(Candidate& candidate) {
  Body& body = candidate.body;
  const std::vector<NarrowCycle> cycles = find_narrow_cycles(candidate);
  if (cycles.empty() && !may_narrow(body.function, *candidate.shapes)) return {};
  for (const NarrowCycle& cycle : cycles) {
    body.narrow_phis.push_back(cycle.phi);
    for (ValueId member : cycle.members) {
      if (!cycle.drops_high_bits && body.function[member].type.is_integer())
        body.ranges.push_back({member, cycle.phi.range});
    }
  }
  if (!cycles.empty()) candidate.analyse_body();

  ir::Function narrowed = empty_like(body.function);
  ir::Builder builder(narrowed);
  Narrower narrower(candidate, cycles, builder);
  narrower.copy_function();
  for (ValueId& phi : body.phis) phi = narrower.carried(phi);
  adopt_copy(candidate, narrower, std::move(narrowed));
  return {};
}

}  // namespace lanewise::vplan
