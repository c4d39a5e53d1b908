#include "vplan/lower/quantize.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

/// Where a float lies unless it is NaN.
struct Bounds {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
};

/// With room for the rounding of one operation.
Bounds widened(double low, double high) {
  constexpr double kSlack = 0x1p-22;
  constexpr double kLargest = 0x1p100;
  if (low < -kLargest || high > kLargest) return {};
  return {low - kSlack * (std::abs(low) + 1), high + kSlack * (std::abs(high) + 1)};
}

Bounds sum(Bounds a, Bounds b) { return widened(a.low + b.low, a.high + b.high); }

Bounds product(Bounds a, Bounds b) {
  if (!a.is_finite() || !b.is_finite()) return {};
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return widened(low, high);
}

Bounds bounds_of(const ir::Builder& builder, ValueId value, int depth) {
  const ir::Inst& inst = builder[value];
  if (inst.op == Op::Const) {
    const double number = inst.type.bits() == 64 ? std::bit_cast<double>(inst.imm)
                                                 : std::bit_cast<float>(static_cast<std::int32_t>(inst.imm));
    return std::isfinite(number) ? Bounds{number, number} : Bounds{};
  }
  if (depth == 0) return {};
  const auto operand = [&](int k) { return bounds_of(builder, inst.args[k], depth - 1); };
  switch (inst.op) {
    case Op::FAdd: return sum(operand(0), operand(1));
    case Op::FMul: return product(operand(0), operand(1));
    case Op::Fma: return sum(product(operand(0), operand(1)), operand(2));
    case Op::FMin:
    case Op::FMax: {
      // Only a constant is sure not to be NaN, which would leave the other operand as it is.
      if (builder[inst.args[1]].op != Op::Const || !operand(1).is_finite()) return {};
      const Bounds free = operand(0);
      const double limit = operand(1).low;
      if (inst.op == Op::FMin) return {std::min(free.low, limit), std::min(free.high, limit)};
      return {std::max(free.low, limit), std::max(free.high, limit)};
    }
    default: return {};
  }
}

}  // namespace

ValueId quantize(ir::Builder& builder, const ir::Inst& conversion) {
  constexpr int kDepth = 5;
  const ir::Type type = conversion.type;
  const bool is_signed = conversion.op == Op::FToS;
  const auto lowest = static_cast<double>(is_signed ? ir::signed_min(type) : 0);
  const double highest = lowest + static_cast<double>(ir::as_unsigned(type, -1));

  // Rounding comes last, where it is part of the conversion.
  const bool rounds = builder[conversion.args[0]].op == Op::Round;
  ValueId number = rounds ? builder[conversion.args[0]].args[0] : conversion.args[0];
  const Bounds bounds = bounds_of(builder, number, kDepth);
  const double margin = rounds ? 0.5 : 1;
  const ir::Type real = builder.type_of(number);
  if (bounds.low <= lowest - margin) number = builder.binary(Op::FMax, number, builder.float_constant(real, lowest));
  if (bounds.high >= highest + margin) number = builder.binary(Op::FMin, number, builder.float_constant(real, highest));
  if (rounds) number = builder.unary(Op::Round, number);
  return builder.convert(Op::FToSmall, type.element(), number);  // A NaN has passed both clamps.
}

}  // namespace lanewise::vplan
