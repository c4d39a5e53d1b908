#pragma once

#include "analysis/ranges.h"
#include "analysis/shapes.h"
#include "opt/copier.h"

namespace lanewise::vplan {

/// The width of the narrowest lanes that have so many bits.
inline int lane_bits(int bits) { return ir::integer_type(bits).bits(); }

/// The width of the narrowest lanes that hold a range, as signed or as unsigned numbers.
inline int bits_for(analysis::Interval range) {
  int bits = 8;
  while (bits < 64 && !range.fits_signed(bits) && !range.fits_unsigned(bits)) bits *= 2;
  return bits;
}

/// The same operation for operands of the other signedness, where they are known not to be negative.
inline ir::Op as_unsigned(ir::Op op) {
  using ir::Op;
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

/// The values of a body while it is copied into narrower lanes.
///
/// The copy of a narrowed value is a narrow one, extended to the old type. The builder cancels that against the next
/// narrowing, so lanes widen only where a user needs it.
class NarrowValues {
 public:
  NarrowValues(const analysis::Analyses& analyses, const analysis::Shapes& shapes, opt::Copier& copier,
               ir::Builder& builder)
      : source(analyses.function), ranges(analyses.ranges), shapes(shapes), builder(builder), copier_(copier) {}

  /// These read the old body.
  ir::ValueId arg(ir::ValueId value, int k) const { return source[value].args[k]; }
  bool is(ir::ValueId value, ir::Op op) const { return source[value].op == op; }
  std::optional<std::int64_t> constant_arg(ir::ValueId value) const {
    return source[value].arg_count == 2 ? source.constant(arg(value, 1)) : std::nullopt;
  }

  /// The width in which a value's copy arrives. Going below that would only add a conversion.
  int arriving_bits(ir::ValueId value) const {
    if (!shapes[value].is_varying() || source[value].type.is_bool()) return 8;
    const ir::Inst& copy = builder[copier_.mapped(value)];
    if (!ir::is_extension(copy.op)) return copy.type.bits();
    return lane_bits(builder.type_of(copy.args[0]).bits());
  }
  ir::ValueId truncated(ir::ValueId value, int bits) const {
    return builder.convert(ir::Op::Narrow, ir::integer_type(bits), copier_.mapped(value));
  }
  /// The copy of `value`, given it in narrow lanes.
  ir::ValueId extended(ir::ValueId value, ir::ValueId narrow) const {
    const bool is_signed = !ranges[value].fits_unsigned(builder.type_of(narrow).bits());
    return builder.resize(source[value].type, narrow, is_signed);
  }

  const ir::Function& source;
  const analysis::Ranges& ranges;
  const analysis::Shapes& shapes;
  ir::Builder& builder;

 private:
  opt::Copier& copier_;
};

}  // namespace lanewise::vplan
