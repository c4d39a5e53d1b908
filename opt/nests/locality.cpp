#include "opt/nests/locality.h"

#include <cmath>

namespace lanewise::opt::nests {

using ir::Op;
using ir::ValueId;
using Kind = Stride::Kind;

namespace {

/// In steps along its own axis.
Stride stride_of_subscript(const Nest& nest, ValueId subscript, int loop) {
  if (!nest[subscript].varies.contains(loop)) return {};
  Stride stride;
  for (const analysis::Term& term : nest.polynomial(subscript).terms) {
    for (ValueId factor : term.factors) {
      if (!nest[factor].varies.contains(loop)) continue;
      if (factor != nest.counter(loop)) return {Kind::Irregular};
      if (!term.is_linear() ||
          __builtin_mul_overflow(term.coefficient, nest.loops[loop].guard.step, &stride.elements)) {
        stride.kind = Kind::Far;
      }
    }
  }
  return stride;
}

}  // namespace

Stride stride_of(const Nest& nest, ValueId access, int loop) {
  const ir::Function& function = nest.function;
  if (function[access].op != Op::Load && function[access].op != Op::Store) return {};
  Stride total;
  int axes_inside = 0;
  for (ValueId index = function[access].args[1]; function[index].op == Op::Subscript; ++axes_inside) {
    const ir::Inst& link = function[index];
    index = link.args[0];
    const Stride own = stride_of_subscript(nest, link.args[1], loop);
    if (own.is_still()) continue;
    const std::optional<std::int64_t> scale = function.constant(link.args[2]);
    std::int64_t elements = 0;
    const bool is_constant = own.kind == Kind::Constant && scale && total.kind == Kind::Constant &&
                             !__builtin_mul_overflow(own.elements, *scale, &elements) &&
                             !__builtin_add_overflow(elements, total.elements, &elements);
    if (is_constant) {
      total.elements = elements;
    } else if (axes_inside == 0) {
      total.kind = own.kind == Kind::Constant ? Kind::Near : own.kind;
    } else {
      total = {Kind::Far, 0, axes_inside};
    }
  }
  return total;
}

float waste_of(const Nest& nest, ValueId access, int loop) {
  // A table or a strided row is likely to stay in the cache. A stride over more axes also misses the TLB.
  constexpr float kWithinRow = 0.3F;
  constexpr float kForEachAxis = 0.05F;
  const Stride stride = stride_of(nest, access, loop);
  float lines = kWithinRow;
  if (stride.kind == Kind::Far) {
    lines = 1 + kForEachAxis * static_cast<float>(stride.axes_inside);
  } else if (stride.kind == Kind::Constant) {
    const float skipped = std::max(0.0F, std::abs(static_cast<float>(stride.elements)) - 1);
    const auto bytes = static_cast<float>(nest.function.info->arrays[nest.function[access].array].element.lane_bytes());
    lines = std::min(1.0F, skipped * bytes / kCacheLineBytes);
  }
  return lines;
}

float waste_in(const Nest& nest, int statement, int loop) {
  float lines = 0;
  for (ValueId access : nest.statements[statement].accesses) lines += waste_of(nest, access, loop);
  return lines;
}

}  // namespace lanewise::opt::nests
