#include "vplan/widen/partials.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Values;

namespace {
constexpr ValueId kNone = ValueId::none;
}

PartialSums::PartialSums(const Widening& widening, Lanes& lanes)
    : builder_(widening.builder), lowering_(widening.lowering), lanes_(lanes) {
  const Recipes& recipes = widening.recipes;
  for (const Step& step : recipes.schedule) {
    if (step.kind != Step::Kind::Single || recipes[step.values[0]].op != Op::AddPartial) continue;
    const ir::Inst& inst = recipes[step.values[0]];
    const ir::Type element = recipes[inst.args[2]].type;
    sums_.push_back({inst.array, lanes.scalar(inst.args[0]), element.with_lanes(widening.lanes_at(element.bits()))});
  }
}

Values PartialSums::load(ValueId skew) {
  Values partials;
  for (const Sum& sum : sums_) {
    Values loaded;
    for (int k = 0; k < sum.vectors(); ++k)
      loaded.push_back(lowering_.load(sum.type, sum.array, sum.base, slot(sum, k, skew)));
    if (skew == kNone) {
      partials.append(loaded);
      continue;
    }
    const ValueId start = builder_.binary(Op::And, skew, sum.type.lanes - 1);
    for (int k = 0; k < sum.vectors(); ++k)
      partials.push_back(lanes_.window(loaded[k], loaded[(k + 1) % sum.vectors()], start));
  }
  return partials;
}

void PartialSums::store(std::span<const ValueId> partials, ValueId skew) {
  if (partials.empty()) return;
  for (const Sum& sum : sums_) {
    for (int k = 0; k < sum.vectors(); ++k) {
      ValueId vector = partials[k];
      if (skew != kNone) {
        const ValueId start =
            builder_.binary(Op::Sub, builder_.i64(sum.type.lanes), builder_.binary(Op::And, skew, sum.type.lanes - 1));
        vector = lanes_.window(partials[(k + sum.vectors() - 1) % sum.vectors()], vector, start);
      }
      lowering_.store(sum.array, sum.base, slot(sum, k, skew), vector);
    }
    partials = partials.subspan(sum.vectors());
  }
}

ValueId PartialSums::room(ValueId skew) {
  const int count = std::ranges::min(sums_, {}, &Sum::count).count();
  return builder_.binary(Op::Sub, builder_.i64(count), builder_.binary(Op::And, skew, count - 1));
}

ValueId PartialSums::slot(const Sum& sum, int vector, ValueId skew) {
  const ValueId first = builder_.i64(std::int64_t{vector} * sum.type.lanes);
  if (skew == kNone) return first;
  return builder_.binary(Op::And, builder_.binary(Op::Add, skew, first), sum.count() - sum.type.lanes);
}

}  // namespace lanewise::vplan
