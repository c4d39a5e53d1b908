#include "opt/loops/totals.h"

#include "ir/sparse_table.h"

namespace lanewise::opt {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

/// For each value, a bit for each of the reductions that it holds once; or none if it holds them all, or none of them.
class Parts {
 public:
  Parts(const ir::Function& function, const ir::Values& phis, Op op)
      : function_(function), op_(op), all_((1U << phis.size()) - 1), parts_(function.insts.size()) {
    for (std::size_t k = 0; k < phis.size(); ++k) parts_[phis[k]] = 1U << k;
  }

  bool is_partial(ValueId value) const { return parts_[value] != 0; }

  /// Says whether the instruction treats its operands as parts of a total. A loop's phi needs a second visit.
  bool visit(ValueId value, bool is_first_visit) {
    const ir::Inst& inst = function_[value];
    const auto operands = function_.args(inst);
    const auto is_partial_operand = [&](ValueId operand) { return is_partial(operand); };
    if (std::ranges::none_of(operands, is_partial_operand)) return true;
    if (inst.op == Op::Phi || inst.op == Op::Select) {
      const auto inputs = operands.subspan(inst.op == Op::Select ? 1 : 0);
      parts_[value] = parts_[inputs[0]];
      const auto agrees = [&](ValueId input) { return parts_[input] == parts_[value]; };
      return is_first_visit || (is_partial(value) && std::ranges::all_of(inputs, agrees));
    }
    if (inst.type.is_float() && (inst.flags & ir::kFast) == 0) return false;
    if (inst.op == Op::Fma && op_ == Op::FAdd) {
      parts_[value] = parts_[operands[2]];
      return !is_partial(operands[0]) && !is_partial(operands[1]);
    }
    if (inst.op != op_ || (parts_[operands[0]] & parts_[operands[1]]) != 0) return false;
    const std::uint32_t both = parts_[operands[0]] | parts_[operands[1]];
    parts_[value] = both == all_ ? 0 : both;
    return true;
  }

 private:
  const ir::Function& function_;
  Op op_;
  std::uint32_t all_;
  ir::SparseTable<ValueId, std::uint32_t> parts_;
};

}  // namespace

bool is_only_total_used(const analysis::Analyses& analyses, analysis::LoopId loop, const ir::Values& phis, Op op) {
  constexpr std::size_t kMostParts = 16;
  const ir::Function& function = analyses.function;
  if (phis.size() > kMostParts || function[phis[0]].type.is_bool()) return false;
  Parts parts(function, phis, op);
  for (const bool is_first_visit : {true, false}) {
    for (BlockId block : function.order) {
      if (analyses.loops.contains(loop, block)) continue;
      for (ValueId value : function.insts_of(block)) {
        if (!parts.visit(value, is_first_visit)) return false;
      }
    }
  }
  return true;
}

}  // namespace lanewise::opt
