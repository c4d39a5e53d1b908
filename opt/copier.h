#pragma once

#include <optional>

#include "analysis/analyses.h"
#include "ir/builder.h"
#include "ir/edge_numbers.h"
#include "opt/kernel.h"
#include "opt/outer_values.h"

namespace lanewise::opt {

using analysis::LoopId;
using ir::BlockId;
using ir::ValueId;

struct Edge {
  BlockId from;
  BlockId to;

  bool operator==(const Edge&) const = default;
};

/// Copies a function through a builder, which folds what the copy exposes. A pass overrides what it changes.
///
/// Unreachable blocks are left out, and with them their inputs to phis. Straight-line blocks merge.
class Copier {
 public:
  Copier(const analysis::Analyses& source, ir::Builder& builder);
  virtual ~Copier() = default;

  void copy_function();
  /// Copies one loop as a function of its own, to be studied and not run. What it reads from before it becomes
  /// arguments, unless it can be computed afresh, and its phis become results. It needs a `sole_exit`.
  void copy_nest_alone(LoopId nest);
  /// The latest copy of a value.
  ValueId mapped(ValueId value);
  bool was_copied(ValueId value) const { return copies_[value] != ValueId::none; }

 protected:
  /// What an iteration does at the test in its header.
  enum class Test : std::uint8_t { Copy, Stay, Leave };

  /// Emits an instruction of the source, and gives the value that stands for it.
  virtual ValueId translate(ValueId value) { return builder_.emit(with_mapped_args(value)); }
  /// For a pass that changes a phi's type: what an edge gives the new phi, and what then stands for the old one.
  virtual ValueId phi_input(ValueId /*phi*/, ValueId input, std::size_t /*side*/) { return mapped(input); }
  virtual ValueId phi_output(ValueId /*phi*/, ValueId copy) { return copy; }
  /// Gives the one target that the copy of a block's branch should have, for a pass that knows it.
  virtual std::optional<BlockId> settle_branch(BlockId /*block*/) { return std::nullopt; }
  /// Called in the loop's preheader, with the first values of its phis.
  virtual void copy_loop(LoopId loop, ir::Values initial);

  /// Called once the instructions of a block that ends in a branch are copied.
  virtual void copy_branch(BlockId block);
  void copy_instructions(BlockId block, const ir::Values& phi_values);

  /// Copies blocks of `level`, which are entered by one edge to the first and left only for `end`. Goes on before that.
  void copy_run(std::span<const BlockId> blocks, LoopId level, BlockId end);

  /// The steps of `copy_loop`. `open_loop` gives the new phis, followed by those of `variables_`.
  ir::Values open_loop(LoopId loop, const ir::Values& initial);
  /// Copies one iteration in which the header's phis are `values`, and gives their next values if it goes round.
  ir::Values copy_iteration(LoopId loop, const ir::Values& values, Test test = Test::Copy);
  void close_loop(const ir::Values& phis, const ir::Values& next);

  /// Emits a loop that goes on after so many iterations, at least one, unless it has ended by then.
  ir::Values run_iterations(LoopId loop, const ir::Values& initial, ValueId iterations, Test test);

  /// Tail duplication. An iteration that takes one of these edges, which lead to blocks directly in the loop, is not
  /// copied further by `copy_iteration`. None of them may lead to another.
  void set_aside(std::span<const Edge> edges);
  /// Copies the rest of the iterations that were set aside, and gives the phis' next values if they go round.
  ir::Values finish_set_aside(LoopId loop);

  /// Continues where the paths to `block` so far meet, and gives the values of its phis.
  ir::Values meet(BlockId block);
  void go_to(BlockId block, const ir::Values& phi_inputs);

  /// For a copy of one loop: takes its inputs from the frame, in slots from `first_slot` on, and computes the rest.
  void receive(const OuterValues& outer, int first_slot);

  ir::Inst with_mapped_args(ValueId value);
  void set_copy(ValueId value, ValueId copy) { copies_[value] = copy; }
  void add_variable(ValueId initial, std::int32_t name);

  const analysis::Analyses& analyses_;
  const ir::Function& source_;
  ir::Builder& builder_;
  /// Values that the pass keeps up to date itself, and that get phis wherever paths meet.
  ir::Values variables_;

 private:
  struct Pending {
    BlockId target = BlockId::none;
    ir::Values inputs;  // A row for each edge: the phis' inputs, then the variables.
  };

  void copy_blocks(std::span<const BlockId> blocks, LoopId level);
  void copy_block(BlockId block, const ir::Values& phi_values, std::optional<BlockId> only_target = std::nullopt);
  Pending& pending_along(BlockId from, BlockId to);
  BlockId target_for(Pending& pending, BlockId block);
  void record_edge(BlockId from, BlockId to);

  ir::Table<ValueId, ValueId> copies_;
  ir::Table<BlockId, Pending> pending_;
  ir::SmallVector<Edge> edges_set_aside_;
  ir::Table<BlockId, Pending> set_aside_;
  ir::EdgeNumbers edges_{source_};
  ir::SmallVector<std::int32_t> variable_names_;  // For their phis, as in `Inst::spelling`.
  BlockId return_block_;
};

/// The block that the header leaves for, if every other way out of the loop fails at once. Only such a loop may be
/// copied more than once, since later blocks then use no value but the header's.
std::optional<BlockId> sole_exit(const analysis::Analyses& analyses, LoopId loop);

/// The same, if nothing else leads to that block, so that a variable of the loop can end there.
std::optional<BlockId> dedicated_exit(const analysis::Analyses& analyses, LoopId loop);

/// The copy of the kernel's function that `Pass(kernel, builder, arguments...)`, a `Copier`, makes.
template <class Pass, class... Arguments>
ir::Function copy_with(Kernel& kernel, const Arguments&... arguments) {
  ir::Function copy = empty_like(kernel.function());
  ir::Builder builder(copy);
  Pass(kernel, builder, arguments...).copy_function();
  return copy;
}

}  // namespace lanewise::opt
