#include "opt/shaping_arguments.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;

/// Bounds and subscripts are short expressions. Looking no deeper keeps the walk linear.
constexpr int kDeepest = 4;
constexpr int kDeepestValue = 6;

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
        if (inst.op == Op::Store) add_delays(inst, inst.args[2], loop, kDeepestValue);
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
    if (analyses_.evolution.carrier(value) == loop) add_step(value, loop);
    if (depth == 0 || !ir::has(inst.op, ir::kPure) || analyses_.evolution.is_invariant(value, loop)) return;
    const bool scales = inst.op == Op::Mul || ir::is_division(inst.op);
    for (ValueId operand : function_.args(inst)) {
      if (scales && analyses_.evolution.is_invariant(operand, loop)) add_arguments(operand, depth);
      add_scales(operand, loop, depth - 1);
    }
  }

  /// A cursor's step scales the subscript as a factor would.
  void add_step(ValueId phi, LoopId loop) {
    const ir::Inst& next = function_[function_[phi].args[1]];
    if (next.op != Op::Add || next.type != ir::kI64 || (next.args[0] != phi && next.args[1] != phi)) return;
    const ValueId step = next.args[next.args[0] == phi ? 1 : 0];
    if (analyses_.evolution.is_invariant(step, loop)) add_arguments(step, kDeepest);
  }

  /// Of the loads that `value` comes from, where they trail the store, as in `line[i] += line[i - delay]`.
  void add_delays(const ir::Inst& store, ValueId value, LoopId loop, int depth) {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::Load && inst.array == store.array) {
      const ir::Inst& read = function_[inst.args[1]];
      const ir::Inst& written = function_[store.args[1]];
      if (read.op != Op::Subscript || written.op != Op::Subscript) return;
      const ir::Inst& earlier = function_[read.args[1]];
      const bool trails = earlier.op == Op::Sub && earlier.args[0] == written.args[1];
      if (trails && analyses_.evolution.is_invariant(earlier.args[1], loop)) add_arguments(earlier.args[1], kDeepest);
    } else if (depth > 0 && ir::has(inst.op, ir::kPure) && !analyses_.evolution.is_invariant(value, loop)) {
      for (ValueId operand : function_.args(inst)) add_delays(store, operand, loop, depth - 1);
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
