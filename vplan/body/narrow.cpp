#include "opt/copier.h"
#include "vplan/body/body.h"
#include "vplan/body/demanded_bits.h"

namespace lanewise::vplan {
namespace {

using analysis::Interval;
using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

constexpr ValueId kNone = ValueId::none;

int lane_bits(int bits) { return ir::integer_type(bits).bits(); }

int bits_for(Interval range) {
  int bits = 8;
  while (bits < 64 && !range.fits_signed(bits) && !range.fits_unsigned(bits)) bits *= 2;
  return bits;
}

/// The same operation for operands of the other signedness, where they are known not to be negative.
Op as_unsigned(Op op) {
  switch (op) {
    case Op::SMin: return Op::UMin;
    case Op::SMax: return Op::UMax;
    case Op::SLt: return Op::ULt;
    case Op::SLe: return Op::ULe;
    case Op::SDiv: return Op::UDiv;
    case Op::SRem: return Op::URem;
    case Op::AShr: return Op::LShr;
    default: return op;
  }
}

/// Each new value is a narrow one, extended to the old type. The builder cancels that against the next narrowing, so
/// lanes widen only where a user needs it.
class Narrower : public opt::Copier {
 public:
  Narrower(const analysis::Analyses& analyses, const analysis::Shapes& shapes, ir::Builder& builder)
      : Copier(analyses, builder), ranges_(analyses.ranges), shapes_(shapes), demanded_(find_demanded_bits(source_)) {}

 private:
  ValueId arg(ValueId value, int k) const { return source_[value].args[k]; }
  bool is(ValueId value, Op op) const { return source_[value].op == op; }
  std::optional<std::int64_t> constant_arg(ValueId value) const {
    return source_[value].arg_count == 2 ? source_.constant(arg(value, 1)) : std::nullopt;
  }

  /// The width in which a value arrives. Going below that would only add a conversion.
  int arriving_bits(ValueId value) {
    if (!shapes_[value].is_varying() || source_[value].type.is_bool()) return 8;
    const ir::Inst& copy = builder_[mapped(value)];
    if (copy.op != Op::SExt && copy.op != Op::ZExt) return copy.type.bits();
    return lane_bits(builder_.type_of(copy.args[0]).bits());
  }

  ValueId low_bits(ValueId value, int bits) {
    if (const ValueId product = bits == 16 ? rounded_product(value) : kNone; product != kNone) return product;
    return builder_.convert(Op::Narrow, ir::integer_type(bits), mapped(value));
  }

  ValueId extended(ValueId value, ValueId narrow) {
    const bool is_signed = !ranges_[value].fits_unsigned(builder_.type_of(narrow).bits());
    return builder_.resize(source_[value].type, narrow, is_signed);
  }

  int needed_bits(ValueId value) const { return std::min(bits_for(ranges_[value]), lane_bits(demanded_[value])); }

  int phi_bits(ValueId phi) const {
    const bool is_carried = source_[phi].block == analyses_.loops[LoopId{}].header;
    const bool may_narrow = source_[phi].type.is_integer() && shapes_[phi].is_varying() && !is_carried;
    return may_narrow ? std::max(needed_bits(phi), std::min(source_[phi].type.bits(), 32)) : 0;
  }
  ValueId phi_input(ValueId phi, ValueId input, std::size_t /*side*/) override {
    const int bits = phi_bits(phi);
    if (bits == 0) return mapped(input);
    return is(input, Op::Poison) ? builder_.poison(ir::integer_type(bits)) : low_bits(input, bits);
  }
  ValueId phi_output(ValueId phi, ValueId copy) override { return phi_bits(phi) == 0 ? copy : extended(phi, copy); }

  ValueId translate(ValueId value) override {
    const ValueId narrow = shapes_[value].is_varying() ? rewrite(value) : kNone;
    return narrow != kNone ? narrow : Copier::translate(value);
  }

  ValueId rewrite(ValueId value) {
    const ir::Inst& inst = source_[value];
    if (inst.op == Op::SToF || inst.op == Op::UToF) return to_float(value);
    if (ir::info(inst.op).signature == ir::Signature::IntCompare) return compare(value);
    if (!inst.type.is_integer()) return kNone;
    if (keeps_low_bits(source_, inst)) return wrapping(value);
    switch (inst.op) {
      case Op::SMin:
      case Op::SMax:
      case Op::UMin:
      case Op::UMax: {
        const ValueId saturated = saturation(value);
        return saturated != kNone ? saturated : exact(value);
      }
      case Op::SDiv:
      case Op::UDiv:
      case Op::SRem:
      case Op::URem:
      case Op::Popcount: return exact(value);
      case Op::LShr:
      case Op::AShr: return constant_arg(value) ? shift_right(value) : kNone;
      case Op::Abs: return magnitude(value);
      default: return kNone;
    }
  }

  ValueId wrapping(ValueId value) {
    ir::Inst inst = source_[value];
    const int first = inst.op == Op::Select ? 1 : 0;
    int bits = needed_bits(value);
    const bool is_worth_converting = inst.op == Op::Mul && inst.type == ir::kI64 && bits <= 32;
    for (int k = first; k < inst.arg_count; ++k) bits = std::max(bits, arriving_bits(inst.args[k]));
    if (is_worth_converting) bits = std::min(bits, 32);
    if (inst.op == Op::Mul) bits = std::max(bits, 16);
    if (inst.op == Op::Shl) bits = std::max(bits, lane_bits(static_cast<int>(*constant_arg(value)) + 1));
    if (bits >= inst.type.bits()) return inst.op == Op::Mul && bits == 64 ? product_of_halves(value) : kNone;

    for (int k = 0; k < inst.arg_count; ++k)
      inst.args[k] = k < first ? mapped(inst.args[k]) : low_bits(inst.args[k], bits);
    inst.type = ir::integer_type(bits);
    return extended(value, builder_.emit(inst));
  }

  ValueId product_of_halves(ValueId value) {
    const Interval operands = hull(ranges_[arg(value, 0)], ranges_[arg(value, 1)]);
    if (bits_for(operands) > 32 || std::has_single_bit(static_cast<std::uint64_t>(constant_arg(value).value_or(0)))) {
      return kNone;
    }
    return builder_.binary(operands.low < 0 ? Op::SMulLow32 : Op::UMulLow32, mapped(arg(value, 0)),
                           mapped(arg(value, 1)));
  }

  /// An operation that looks at whole operands, so that they must fit.
  ValueId exact(ValueId value) {
    ir::Inst inst = source_[value];
    const ValueId last = inst.args[inst.arg_count - 1];
    Interval operands = hull(ranges_[inst.args[0]], ranges_[last]);
    if (!inst.type.is_bool()) operands = hull(operands, ranges_[value]);
    const bool divides = ir::is_division(inst.op);
    const int bits =
        std::max(bits_for(operands), divides ? 16 : std::max(arriving_bits(inst.args[0]), arriving_bits(last)));
    const bool is_signed_op = as_unsigned(inst.op) != inst.op || inst.op == Op::Eq || inst.op == Op::Ne;
    if (bits >= source_[last].type.bits() || (operands.low < 0 && !is_signed_op)) return kNone;

    if (!operands.fits_signed(bits) || (divides && operands.low >= 0)) inst.op = as_unsigned(inst.op);
    for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = low_bits(inst.args[k], bits);
    if (inst.type.is_bool()) return builder_.emit(inst);
    inst.type = ir::integer_type(bits);
    return extended(value, builder_.emit(inst));
  }

  ValueId compare(ValueId value) {
    if (const ValueId narrow = exact(value); narrow != kNone) return narrow;
    // A bounds check on a narrow index: no such index reaches 2^31, so the extent need not either.
    const ValueId index = arg(value, 0);
    const ValueId extent = arg(value, 1);
    if (!is(value, Op::ULt) || source_[index].type != ir::kI64 || !shapes_[extent].is_uniform()) return kNone;
    if (!ranges_[index].fits_signed(32) || arriving_bits(index) > 32 || ranges_[extent].low < 0) return kNone;
    const ValueId bound = builder_.binary(Op::UMin, mapped(extent), std::int64_t{1} << 31);
    return builder_.binary(Op::ULt, low_bits(index, 32), builder_.convert(Op::Narrow, ir::kI32, bound));
  }

  ValueId to_float(ValueId value) {
    const ValueId operand = arg(value, 0);
    const Interval range = ranges_[operand];
    if (source_[operand].type.bits() < 32 || !range.fits_signed(32) || (is(value, Op::UToF) && range.low < 0))
      return kNone;
    return builder_.convert(Op::SToF, source_[value].type, low_bits(operand, 32));
  }

  ValueId shift_right(ValueId value) {
    const ValueId operand = arg(value, 0);
    const Interval range = ranges_[operand];
    const int count = static_cast<int>(*constant_arg(value));
    const int type_bits = source_[value].type.bits();
    if (const ValueId product = needed_bits(value) <= 16 ? rounded_product(value) : kNone; product != kNone) {
      return extended(value, product);
    }
    if (is(value, Op::AShr) || range.low >= 0) {
      if (const ValueId idiom = count == 1 ? average(operand) : high_product(operand, count); idiom != kNone) {
        return builder_.resize(source_[value].type, idiom, range.low < 0);
      }
    }
    const int whole = is(value, Op::AShr) || range.low >= 0 ? bits_for(range) : type_bits;
    const int bits =
        std::max({std::min(whole, lane_bits(demanded_[value] + count)), arriving_bits(operand), lane_bits(count + 1)});
    if (bits >= type_bits) return kNone;
    return extended(value, builder_.binary(range.low < 0 ? Op::AShr : Op::LShr, low_bits(operand, bits), count));
  }

  /// Whether the operands of `value` are 16-bit numbers of one signedness, and it is their whole product.
  bool is_short_product(ValueId value, bool is_signed) const {
    if (!is(value, Op::Mul) || source_[value].type.bits() < 32) return false;
    const Interval operands = hull(ranges_[arg(value, 0)], ranges_[arg(value, 1)]);
    return is_signed ? operands.fits_signed(16) : operands.fits_unsigned(16);
  }

  /// The low half of (a * b + 0x4000) >> 15.
  ValueId rounded_product(ValueId value) {
    if (!shapes_[value].is_varying() || !(is(value, Op::AShr) || is(value, Op::LShr)) || constant_arg(value) != 15)
      return kNone;
    const ValueId sum = arg(value, 0);
    if (!is(sum, Op::Add) || constant_arg(sum) != 0x4000 || !is_short_product(arg(sum, 0), true)) return kNone;
    const ValueId product = arg(sum, 0);
    return builder_.binary(Op::MulRound15, resized(arg(product, 0), 16), resized(arg(product, 1), 16));
  }

  ValueId resized(ValueId value, int bits) {
    return builder_.convert(Op::Narrow, ir::integer_type(bits), mapped(value));
  }

  ValueId high_product(ValueId product, int count) {
    const bool is_signed = ranges_[product].low < 0;
    if (count < 16 || count > 31 || !is_short_product(product, is_signed)) return kNone;
    const ValueId high = builder_.binary(is_signed ? Op::SMulHi : Op::UMulHi, low_bits(arg(product, 0), 16),
                                         low_bits(arg(product, 1), 16));
    return builder_.binary(is_signed ? Op::AShr : Op::LShr, high, count - 16);
  }

  /// Half of a + b + 1.
  ValueId average(ValueId sum) {
    if (!is(sum, Op::Add) || constant_arg(sum) != 1 || !is(arg(sum, 0), Op::Add)) return kNone;
    const ValueId pair = arg(sum, 0);
    const Interval operands = hull(ranges_[arg(pair, 0)], ranges_[arg(pair, 1)]);
    const int bits = bits_for(operands);
    if (operands.low < 0 || bits > 16 || bits >= source_[sum].type.bits()) return kNone;
    return builder_.binary(Op::UAvg, low_bits(arg(pair, 0), bits), low_bits(arg(pair, 1), bits));
  }

  ValueId magnitude(ValueId value) {
    const ValueId operand = arg(value, 0);
    const ir::Type type = source_[value].type;
    if (is(operand, Op::Sub)) {
      const Interval operands = hull(ranges_[arg(operand, 0)], ranges_[arg(operand, 1)]);
      const int bits = std::max({bits_for(operands), arriving_bits(arg(operand, 0)), arriving_bits(arg(operand, 1))});
      if (bits < type.bits()) {
        const ValueId a = low_bits(arg(operand, 0), bits);
        const ValueId b = low_bits(arg(operand, 1), bits);
        const ValueId larger = builder_.binary(operands.low < 0 ? Op::SMax : Op::UMax, a, b);
        const ValueId smaller = builder_.binary(operands.low < 0 ? Op::SMin : Op::UMin, a, b);
        return builder_.convert(Op::ZExt, type, builder_.binary(Op::Sub, larger, smaller));
      }
    }
    int bits = arriving_bits(operand);
    while (bits < type.bits() && !ranges_[operand].fits_signed(bits)) bits *= 2;
    return bits < type.bits() ? builder_.convert(Op::ZExt, type, builder_.unary(Op::Abs, low_bits(operand, bits)))
                              : kNone;
  }

  /// A clamp to exactly the range of 8- or 16-bit lanes.
  ValueId saturation(ValueId value) {
    ValueId inner = value;
    Interval bounds;
    while ((is(inner, Op::SMin) || is(inner, Op::SMax) || (is(inner, Op::UMin) && ranges_[arg(inner, 0)].low >= 0)) &&
           constant_arg(inner)) {
      const std::int64_t bound = *constant_arg(inner);
      if (is(inner, Op::SMax) ? bound > 0 || bounds.low != INT64_MIN : bound <= 0 || bounds.high != INT64_MAX) break;
      (is(inner, Op::SMax) ? bounds.low : bounds.high) = bound;
      inner = arg(inner, 0);
    }
    const Interval range = ranges_[value];
    const int bits = bits_for(range);
    if (inner == value || bits > 16 || bits >= source_[value].type.bits()) return kNone;
    const bool is_signed = range.low < 0;
    const ir::Type type = ir::integer_type(bits);
    const Interval lanes = is_signed ? Interval::of(type) : Interval{0, (std::int64_t{1} << bits) - 1};
    if ((bounds.low != INT64_MIN && bounds.low != lanes.low) || (bounds.high != INT64_MAX && bounds.high != lanes.high))
      return kNone;

    if (const ValueId sum = saturating_sum(inner, lanes, bits); sum != kNone) return extended(value, sum);
    int from = std::max(arriving_bits(inner), 2 * bits);
    while (from < source_[inner].type.bits() && !ranges_[inner].fits_signed(from)) from *= 2;
    return extended(value, builder_.convert(is_signed ? Op::NarrowSat : Op::NarrowUSat, type, low_bits(inner, from)));
  }

  ValueId saturating_sum(ValueId sum, Interval lanes, int bits) {
    if (!is(sum, Op::Add) && !is(sum, Op::Sub)) return kNone;
    ValueId a = arg(sum, 0);
    ValueId b = arg(sum, 1);
    bool adds = is(sum, Op::Add);
    if (adds && !ranges_[a].within(lanes)) std::swap(a, b);
    const bool negates = !ranges_[b].within(lanes);
    if (!ranges_[a].within(lanes) || (negates && !ranges_[b].within({-lanes.high, -lanes.low}))) return kNone;
    ValueId right = low_bits(b, bits);
    if (negates) right = builder_.binary(Op::Sub, builder_.constant(ir::integer_type(bits), 0), right);
    adds = adds != negates;
    const Op op = lanes.low < 0 ? (adds ? Op::SAddSat : Op::SSubSat) : (adds ? Op::UAddSat : Op::USubSat);
    return builder_.binary(op, low_bits(a, bits), right);
  }

  const analysis::Ranges& ranges_;
  const analysis::Shapes& shapes_;
  ir::Table<ValueId, std::uint8_t> demanded_;
};

/// Narrowing starts from a conversion, or from a costly operation on wide lanes.
bool may_narrow(const ir::Function& function, const analysis::Shapes& shapes) {
  for (BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      const bool is_start = inst.op == Op::SExt || inst.op == Op::ZExt || inst.op == Op::Narrow ||
                            ir::is_division(inst.op) || inst.op == Op::Mul;
      if (is_start && shapes[value].is_varying() && !function[block].cold) return true;
    }
  }
  return false;
}

}  // namespace

bool narrow(Body& body, const analysis::Analyses& analyses, const analysis::Shapes& shapes) {
  if (!may_narrow(body.function, shapes)) return false;
  ir::Function narrowed = empty_like(body.function);
  ir::Builder builder(narrowed);
  Narrower narrower(analyses, shapes, builder);
  narrower.copy_function();
  for (ValueId& phi : body.phis) phi = narrower.mapped(phi);
  std::erase_if(body.ranges, [&](const analysis::KnownRange& range) { return !narrower.was_copied(range.value); });
  for (analysis::KnownRange& range : body.ranges) range.value = narrower.mapped(range.value);
  ir::remove_dead_code(narrowed);
  body.function = std::move(narrowed);
  return true;
}

}  // namespace lanewise::vplan
