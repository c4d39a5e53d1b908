#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Adds instructions to a kernel in place, for a pass that changes a few values and no edge. Unlike a `Copier` it costs
/// nothing until it is used, and the analyses of the graph hold throughout.
///
///     editor.move_after(load);
///     editor.replace(sum, editor.binary(Op::Add, load, step));
///     editor.finish();
///
/// Nothing is folded, and no use is replaced, before `finish`.
class Editor {
 public:
  explicit Editor(Kernel& kernel) : kernel_(kernel), function_(kernel.edit()) {}

  ir::Function& function() const { return function_; }
  const ir::Inst& operator[](ir::ValueId value) const { return function_[value]; }

  /// These say where the next instruction goes. It never goes before a phi.
  void move_after(ir::ValueId value);
  void move_to_start(ir::BlockId block);
  void move_to_end(ir::BlockId block);
  ir::BlockId block() const { return block_; }

  ir::ValueId emit(const ir::Inst& inst);
  ir::ValueId op(ir::Op op, ir::Type type, std::initializer_list<ir::ValueId> args);
  /// Arithmetic or a comparison.
  ir::ValueId binary(ir::Op op, ir::ValueId a, ir::ValueId b);
  ir::ValueId constant(ir::Type type, std::int64_t bits);
  ir::ValueId boolean(bool value) { return constant(ir::kBool, value ? 1 : 0); }

  /// A phi of `block`, or the input itself if all agree. `name` is as for `Inst::spelling`.
  ir::ValueId phi(ir::BlockId block, std::span<const ir::ValueId> inputs, std::int64_t name, std::uint32_t line);
  /// A phi of a loop's header, which keeps its value until `set_next`.
  ir::ValueId loop_phi(ir::BlockId header, ir::ValueId initial, std::int64_t name, std::uint32_t line);
  void set_next(ir::ValueId phi, ir::ValueId next) { function_[phi].args[1] = next; }

  void replace(ir::ValueId old, ir::ValueId value);
  bool is_replaced(ir::ValueId value) const;

  /// If anything was added or replaced, updates the uses, folds the result by `eliminate_loads`, and says so.
  bool finish();

 private:
  ir::ValueId replacement_of(ir::ValueId value) const;

  Kernel& kernel_;
  ir::Function& function_;
  std::size_t old_size_ = function_.insts.size();
  ir::BlockId block_ = ir::BlockId::none;
  ir::ValueId previous_ = ir::ValueId::none;
  ir::Table<ir::ValueId, ir::ValueId> replacements_;
};

}  // namespace lanewise::opt
