#include "opt/loops/wide_uses.h"

#include <bit>

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::ValueId;

constexpr int kDeepestUse = 3;
constexpr std::int64_t kLargestOffset = 1 << 20;

class Finder {
 public:
  Finder(const analysis::Analyses& analyses, ValueId counter, std::int64_t step, bool is_signed)
      : analyses_(analyses),
        function_(analyses.function),
        loop_(analyses.evolution.carrier(counter)),
        counter_(counter),
        step_(step),
        is_signed_(is_signed) {}

  WideUses run() {
    for (ir::BlockId block : analyses_.loops[loop_].blocks) {
      is_in_header_ = block == analyses_.loops[loop_].header;
      for (ValueId value : function_.insts_of(block)) {
        const bool is_own_test = is_in_header_ && value == function_[block].condition;
        if (!is_own_test) consider(value);
      }
    }
    return uses_;
  }

 private:
  void consider(ValueId value) {
    const ir::Inst& inst = function_[value];
    const bool extends = inst.op == (is_signed_ ? Op::SExt : Op::ZExt) && inst.type == ir::kI64;
    if (!extends && !compares_alike(inst.op) && !takes_low_bits(inst)) return;
    if (function_[inst.args[0]].type != function_[counter_].type) return;
    offsets_.reset();
    const auto is_wide = [&](ValueId operand) { return can_widen(operand, kDeepestUse); };
    if (!std::ranges::all_of(function_.args(inst), is_wide) || !offsets_) return;
    uses_.values.push_back(value);
    uses_.has_extension |= extends;
    uses_.offsets = hull(uses_.offsets, *offsets_);
  }

  bool compares_alike(Op op) const {
    if (op == Op::Eq || op == Op::Ne) return true;
    return is_signed_ ? op == Op::SLt || op == Op::SLe : op == Op::ULt || op == Op::ULe;
  }

  /// As the number of a bit does, which must match the subscript of its word.
  bool takes_low_bits(const ir::Inst& inst) const {
    if (inst.op != Op::And && inst.op != (is_signed_ ? Op::SRem : Op::URem)) return false;
    const auto constant = static_cast<std::uint64_t>(function_.constant(inst.args[1]).value_or(-1));
    return constant < kLargestOffset && std::has_single_bit(inst.op == Op::And ? constant + 1 : constant);
  }

  bool commutes_with_extension(const ir::Inst& inst) const {
    const std::int64_t constant = inst.arg_count == 2 ? function_.constant(inst.args[1]).value_or(0) : 0;
    const bool is_shift_count = constant > 0 && constant < inst.type.bits();
    switch (inst.op) {
      case Op::And:
      case Op::Or:
      case Op::Xor: return true;
      case Op::SRem:
      case Op::SMin:
      case Op::SMax: return is_signed_;
      case Op::SDiv: return is_signed_ && constant > 0;  // Not by -1, which may overflow.
      case Op::AShr: return is_signed_ && is_shift_count;
      case Op::UDiv:
      case Op::URem:
      case Op::UMin:
      case Op::UMax: return !is_signed_;
      case Op::LShr: return !is_signed_ && is_shift_count;
      default: return false;
    }
  }

  bool can_widen(ValueId value, int depth) {
    if (analyses_.evolution.is_invariant(value, loop_)) return true;
    ValueId operand = value;
    if (const std::int64_t offset = strip_offset(function_, operand); operand == counter_) return add_offset(offset);
    const ir::Inst& inst = function_[value];
    if (depth == 0 || (inst.op != Op::Select && !commutes_with_extension(inst))) return false;
    return std::ranges::all_of(function_.args(inst).last(2), [&](ValueId arg) { return can_widen(arg, depth - 1); });
  }

  bool add_offset(std::int64_t offset) {
    // Past the header's test, the counter's next value is as safe as the counter.
    if (offset == step_ && !is_in_header_) offset = 0;
    offsets_ = hull(offsets_.value_or(analysis::Interval{0, 0}), {offset, offset});
    // An unsigned `k - 1` often wraps in an iteration that does not use it.
    return is_signed_ || offset >= 0;
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  analysis::LoopId loop_;
  ValueId counter_;
  std::int64_t step_;
  bool is_signed_;
  WideUses uses_;

  /// Of the value being considered.
  bool is_in_header_ = false;
  std::optional<analysis::Interval> offsets_;  // Nothing until the counter is met.
};

}  // namespace

std::int64_t strip_offset(const ir::Function& function, ValueId& value) {
  const ir::Inst& inst = function[value];
  const std::optional<std::int64_t> offset = inst.op == Op::Add ? function.constant(inst.args[1]) : std::nullopt;
  if (!offset || *offset < -kLargestOffset || *offset > kLargestOffset) return 0;
  value = inst.args[0];
  return *offset;
}

WideUses find_wide_uses(const analysis::Analyses& analyses, ValueId counter, std::int64_t step, bool is_signed) {
  return Finder(analyses, counter, step, is_signed).run();
}

}  // namespace lanewise::opt
