#include "analysis/low_bits.h"

#include <bit>
#include <functional>

namespace lanewise::analysis {
namespace {

using ir::Op;
using ir::ValueId;

constexpr int kMostDominators = 32;
constexpr int kDeepestOperand = 5;

LowBits lowest(int count, std::uint64_t bits) {
  if (count >= 64) return {64, bits};
  return {count, bits & ((std::uint64_t{1} << count) - 1)};
}

/// The bits in which both agree.
LowBits common(LowBits a, LowBits b) {
  return lowest(std::min({a.count, b.count, std::countr_zero(a.bits ^ b.bits)}), a.bits);
}

/// The unknown part of each factor is multiplied by the other, whose trailing zeros push it up.
LowBits product(LowBits a, LowBits b) {
  return lowest(std::min(a.count + b.trailing_zeros(), b.count + a.trailing_zeros()), a.bits * b.bits);
}

class LowBitsSearch {
 public:
  LowBitsSearch(const Analyses& analyses, BlockId block) : analyses_(analyses), function_(analyses.function) {
    for (int k = 0; k < kMostDominators; ++k) {
      const BlockId parent = analyses.dominators.parent(block);
      if (parent == BlockId::none) break;
      const ir::Block& above = function_[parent];
      if (above.terminator == ir::Terminator::Branch && function_[block].predecessors.size() == 1) {
        learn(above.condition, above.targets[0] == block, kDeepestOperand);
      }
      block = parent;
    }
  }

  LowBits of(ValueId value, int depth) const {
    LowBits best = of_definition(value, depth);
    for (const Fact& fact : facts_) {
      if (fact.value == value && fact.known.count > best.count) best = fact.known;
    }
    return lowest(std::min(best.count, function_[value].type.bits()), best.bits);
  }

 private:
  struct Fact {
    ValueId value;
    LowBits known;
  };

  void learn(ValueId condition, bool outcome, int depth) {
    const ir::Inst& test = function_[condition];
    if (test.op == (outcome ? Op::And : Op::Or) && depth > 0) {
      learn(test.args[0], outcome, depth - 1);
      learn(test.args[1], outcome, depth - 1);
    } else if (test.op == Op::Eq || test.op == Op::Ne) {
      const std::optional<std::int64_t> compared = function_.constant(test.args[1]);
      if (compared) learn_remainder(function_[test.args[0]], *compared, (test.op == Op::Eq) == outcome);
    }
  }

  /// From `x & mask` or `x % divisor` being equal to `compared`, or not.
  void learn_remainder(const ir::Inst& inst, std::uint64_t compared, bool is_equal) {
    if (inst.op != Op::And && inst.op != Op::SRem && inst.op != Op::URem) return;
    const auto operand = static_cast<std::uint64_t>(function_.constant(inst.args[1]).value_or(0));
    if (operand == 0) return;
    if (is_equal) {
      const int count = inst.op == Op::And ? std::countr_one(operand) : std::countr_zero(operand);
      facts_.push_back({inst.args[0], lowest(count, compared)});
    } else if (inst.op == Op::And && operand == 1 && compared <= 1) {
      facts_.push_back({inst.args[0], lowest(1, compared ^ 1)});
    }
  }

  LowBits of_definition(ValueId value, int depth) const {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::Const) return lowest(64, inst.imm);
    if (depth == 0) return {};
    const auto arg = [&](int k) { return of(inst.args[k], depth - 1); };
    const auto combined = [&](auto operation) {
      const LowBits a = arg(0);
      const LowBits b = arg(1);
      return lowest(std::min(a.count, b.count), operation(a.bits, b.bits));
    };
    switch (inst.op) {
      case Op::Add: return combined(std::plus());
      case Op::Sub: return combined(std::minus());
      case Op::Or: return combined(std::bit_or());
      case Op::Xor: return combined(std::bit_xor());
      case Op::And: return lowest(std::max(arg(0).trailing_zeros(), arg(1).trailing_zeros()), 0);
      case Op::Mul: return product(arg(0), arg(1));
      case Op::Shl: {
        const std::optional<std::int64_t> count = function_.constant(inst.args[1]);
        if (!count) return {};
        return product(arg(0), lowest(64, std::uint64_t{1} << (*count & (inst.type.bits() - 1))));
      }
      case Op::Select: return common(arg(1), arg(2));
      case Op::Narrow:
      case Op::SExt:
      case Op::ZExt: return function_[inst.args[0]].type.is_integer() ? arg(0) : LowBits{};
      case Op::Phi: return of_induction(value, depth);
      default: return {};
    }
  }

  /// A constant step leaves the bits below its lowest 1 as they started.
  LowBits of_induction(ValueId phi, int depth) const {
    const std::optional<Induction> induction = analyses_.evolution.induction(phi);
    if (!induction || !induction->step.terms.empty()) return {};
    const LowBits start = of(induction->start, depth - 1);
    const int unchanged = std::countr_zero(static_cast<std::uint64_t>(induction->step.constant));
    return lowest(std::min(start.count, unchanged), start.bits);
  }

  const Analyses& analyses_;
  const ir::Function& function_;
  ir::SmallVector<Fact> facts_;
};

}  // namespace

int LowBits::trailing_zeros() const { return std::min(count, std::countr_zero(bits)); }

LowBits low_bits(const Analyses& analyses, ValueId value, BlockId block) {
  return LowBitsSearch(analyses, block).of(value, kDeepestOperand);
}

}  // namespace lanewise::analysis
