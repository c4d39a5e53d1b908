#include "opt/shaping_arguments.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;

/// Bounds and subscripts are short expressions. Looking no deeper keeps the walk linear.
constexpr int kDeepest = 4;

class Finder {
 public:
  explicit Finder(const analysis::Analyses& analyses) : analyses_(analyses), function_(analyses.function) {}

  ir::SmallVector<int> run() {
    for (ir::BlockId block : function_.order) {
      const LoopId loop = analyses_.loops.innermost(block);
      if (loop == LoopId::none || function_[block].cold) continue;
      if (analyses_.loops[loop].header == block && analyses_.loops[loop].parent != LoopId::none) add_bounds(loop);
      for (ValueId value : function_.insts_of(block)) {
        const ir::Inst& inst = function_[value];
        if (inst.op != Op::Subscript) continue;
        add_scales(inst.args[1], loop, kDeepest);
        if (is_innermost(loop)) add_arguments(inst.args[2], kDeepest);
      }
    }
    return std::move(slots_);
  }

 private:
  bool is_innermost(LoopId loop) const { return analyses_.loops[loop].children.empty(); }

  void add_bounds(LoopId loop) {
    const auto guard = analyses_.evolution.guard(loop);
    if (!guard) return;
    add_arguments(guard->start, kDeepest);
    add_arguments(guard->bound, kDeepest);
  }

  /// Of the products and quotients in a subscript.
  void add_scales(ValueId value, LoopId loop, int depth) {
    const ir::Inst& inst = function_[value];
    if (depth == 0 || !ir::has(inst.op, ir::kPure) || analyses_.evolution.is_invariant(value, loop)) return;
    const bool scales = inst.op == Op::Mul || ir::is_division(inst.op);
    for (ValueId operand : function_.args(inst)) {
      if (scales && analyses_.evolution.is_invariant(operand, loop)) add_arguments(operand, depth);
      add_scales(operand, loop, depth - 1);
    }
  }

  void add_arguments(ValueId value, int depth) {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::Argument) {
      if (const auto slot = static_cast<int>(inst.imm); !slots_.contains(slot)) slots_.push_back(slot);
    } else if (depth > 0 && ir::has(inst.op, ir::kPure)) {
      for (ValueId operand : function_.args(inst)) add_arguments(operand, depth - 1);
    }
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  ir::SmallVector<int> slots_;
};

}  // namespace

ir::SmallVector<int> find_shaping_arguments(Kernel& kernel) { return Finder(kernel.analyses()).run(); }

}  // namespace lanewise::opt
