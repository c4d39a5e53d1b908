#include "analysis/growth.h"

namespace lanewise::analysis {
namespace {

using ir::Op;
using ir::ValueId;

constexpr Interval kSmall{-(1 << 20), 1 << 20};

class Growth {
 public:
  Growth(const ir::Function& function, const ScalarEvolution& evolution) : function_(function), evolution_(evolution) {}

  /// The bounds of `value - base`, or of the value itself if the base is none.
  std::optional<Interval> above(ValueId value, ValueId base) {
    const ir::Inst& inst = function_[value];
    if (value == base) return Interval{0, 0};
    if (--budget_ < 0) return std::nullopt;
    switch (inst.op) {
      case Op::Const: return base == ValueId::none ? if_small({inst.imm, inst.imm}) : std::nullopt;
      case Op::ZExt: {
        const int bits = function_[inst.args[0]].type.bits();
        return base == ValueId::none ? if_small({0, (std::int64_t{1} << bits) - 1}) : std::nullopt;
      }
      case Op::Add:
        if (const auto result = sum(inst.args[0], inst.args[1], base, 1)) return result;
        return base == ValueId::none ? std::nullopt : sum(inst.args[1], inst.args[0], base, 1);
      case Op::Sub: return sum(inst.args[0], inst.args[1], base, -1);
      case Op::Select: return of_any(function_.args(inst).subspan(1), base);
      case Op::Phi:
        return evolution_.carrier(value) == LoopId::none ? of_any(function_.args(inst), base) : std::nullopt;
      default: return std::nullopt;
    }
  }

 private:
  static std::optional<Interval> if_small(Interval interval) {
    return interval.within(kSmall) ? std::optional(interval) : std::nullopt;
  }

  std::optional<Interval> sum(ValueId left, ValueId right, ValueId base, int sign) {
    const std::optional<Interval> b = above(right, ValueId::none);
    const std::optional<Interval> a = b ? above(left, base) : std::nullopt;
    if (!a) return std::nullopt;
    return if_small(sign > 0 ? Interval{a->low + b->low, a->high + b->high}
                             : Interval{a->low - b->high, a->high - b->low});
  }

  std::optional<Interval> of_any(std::span<const ValueId> inputs, ValueId base) {
    std::optional<Interval> merged;
    for (ValueId input : inputs) {
      if (function_[input].op == Op::Poison) continue;
      const std::optional<Interval> own = above(input, base);
      if (!own) return std::nullopt;
      merged = hull(merged.value_or(*own), *own);
    }
    return merged;
  }

  const ir::Function& function_;
  const ScalarEvolution& evolution_;
  int budget_ = 64;
};

}  // namespace

std::optional<Interval> growth_of(const ir::Function& function, const ScalarEvolution& evolution, ValueId phi) {
  if (function[phi].type != ir::kI64) return std::nullopt;
  return Growth(function, evolution).above(function[phi].args[1], phi);
}

ValueId tested_limit(const ir::Function& function, const ScalarEvolution& evolution, ValueId phi, bool is_upper) {
  constexpr int kMostTests = 6;
  const LoopId loop = evolution.carrier(phi);
  BlockId id = function[phi].block;
  for (int k = 0; k < kMostTests && function[id].terminator == ir::Terminator::Branch; ++k) {
    const ir::Block& block = function[id];
    const bool stays_if_true = evolution.loops().contains(loop, block.targets[0]);
    if (stays_if_true == evolution.loops().contains(loop, block.targets[1])) break;
    const ir::Inst& test = function[block.condition];
    const int side = is_upper == stays_if_true ? 0 : 1;
    const bool tests_phi = (test.op == Op::SLt || test.op == Op::SLe) && test.args[side] == phi;
    if (tests_phi && evolution.is_invariant(test.args[1 - side], loop)) return test.args[1 - side];
    id = block.targets[stays_if_true ? 0 : 1];
  }
  return ValueId::none;
}

}  // namespace lanewise::analysis
