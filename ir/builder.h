#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "ir/function.h"

namespace lanewise::ir {

/// Appends to a function, and leaves little for later passes to clean up: a pure operation is folded, merged with
/// an equal one that dominates it, and placed outside every open loop that it does not depend on.
///
/// Start a block only after all its predecessors (but a latch). Where no path leads, `reachable` is false,
/// every value is poison, and nothing is added.
class Builder {
 public:
  /// Starts the entry block of the empty `function`.
  explicit Builder(Function& function);

  Function& function() const { return function_; }
  const Inst& operator[](ValueId value) const { return function_[value]; }
  Type type_of(ValueId value) const { return function_[value].type; }

  /// Stamped on what is emitted from now on.
  void set_line(std::uint32_t line) { line_ = line; }
  void set_fast(bool fast) { fast_ = fast; }
  /// While this is off a branch stays one, even if its outcome is known, so that the code after it is reachable.
  void set_folds_branches(bool folds) { folds_branches_ = folds; }

  ValueId constant(Type type, std::int64_t bits);
  ValueId i64(std::int64_t value) { return constant(kI64, value); }
  ValueId boolean(bool value) { return constant(kBool, value ? 1 : 0); }
  ValueId float_constant(Type type, double value);
  /// One canonical value for each lane.
  ValueId vector_constant(Type type, std::span<const std::int64_t> lanes);
  ValueId poison(Type type);

  /// Emits any operation but a phi. Operands, `imm`, `flags` and `array` are the caller's to set.
  ValueId emit(Inst inst) { return emit_in_place(inst); }
  ValueId op(Op op, Type type, std::initializer_list<ValueId> args, std::int64_t imm = 0);
  ValueId unary(Op op, ValueId a) { return this->op(op, type_of(a), {a}); }
  /// Arithmetic or a comparison.
  ValueId binary(Op op, ValueId a, ValueId b);
  ValueId binary(Op op, ValueId a, std::int64_t b) { return binary(op, a, constant(type_of(a), b)); }
  ValueId select(ValueId condition, ValueId a, ValueId b) { return op(Op::Select, type_of(a), {condition, a, b}); }
  /// A conversion to lanes of `element`; the identity if they are that already.
  ValueId convert(Op op, Type element, ValueId a);
  /// Extends or narrows integer lanes.
  ValueId resize(Type element, ValueId a, bool is_signed);
  ValueId shuffle(ValueId a, ValueId b, std::span<const std::uint8_t> pattern);
  ValueId argument(Type type, int slot, std::uint8_t flags = 0);
  /// An operation on `array`.
  ValueId access(Op op, Type type, ArrayId array, std::initializer_list<ValueId> args);
  /// Puts a load that is safe there before the open loop at `depth`, 0 being the outermost.
  ValueId emit_before_loop(Inst inst, int depth);
  ValueId call(Type result, std::span<const ValueId> address_and_args, std::uint8_t flags = 0);

  BlockId new_block(bool cold = false);
  /// Makes `block` current, and says whether any path leads to it. The previous one must have ended.
  bool start(BlockId block);
  /// The same, but if only the block that just ended jumps to `block`, that one goes on instead.
  bool start_or_resume(BlockId block);
  BlockId current() const { return current_; }
  bool reachable() const { return current_ != BlockId::none; }
  /// One input for each predecessor of the block just started. Gives the input itself if all that are not poison agree.
  ValueId phi(Type type, std::span<const ValueId> inputs, std::int64_t name = -1);

  /// These end the current block. A branch whose outcome is known becomes a jump.
  void jump(BlockId target);
  void branch(ValueId condition, BlockId if_true, BlockId if_false);
  void finish();
  void fail(std::int64_t site, std::span<const ValueId> values);
  /// Goes on in a new block if `condition` holds, and otherwise fails.
  void check(ValueId condition, std::int64_t site, std::span<const ValueId> values);

  /// Jumps to a new header and starts it. Its phis are made by `loop_phi`.
  void begin_loop(std::int32_t source_loop = -1, LoopHints hints = {});
  ValueId loop_phi(ValueId initial, std::int64_t name = -1);
  /// The value for the next iteration, which is the phi itself until this is called.
  void set_next(ValueId phi, ValueId next);
  /// Jumps from the current block, if it is reachable, back to the header.
  void end_loop();

  /// What the branches that lead here say of a condition.
  std::optional<bool> outcome(ValueId condition) const;
  bool dominates(BlockId above, BlockId below) const;
  /// How many of the open loops `value` is defined in.
  int loop_depth_of(ValueId value) const;
  int loop_depth() const { return static_cast<int>(loops_.size()); }

 private:
  struct Dominance {
    BlockId parent = BlockId::none;
    BlockId skip = BlockId::entry;  // A far ancestor, so that queries take logarithmic time (Myers, 1983).
    std::uint32_t depth = 0;
    std::uint32_t position = 0;  // In `order`.
  };
  struct OpenLoop {
    BlockId preheader;
    BlockId header;
  };
  /// A condition's value in the blocks that `where` dominates.
  struct Outcome {
    BlockId where = BlockId::none;
    bool value = false;
  };

  /// A copy of an instruction that was just written field by field would wait for those stores.
  ValueId emit_in_place(Inst& inst);
  ValueId number(const Inst& inst);
  void grow_numbering();
  ValueId append_phi(const Inst& phi);
  BlockId placement(const Inst& inst) const;
  BlockId ancestor_at(BlockId block, std::uint32_t depth) const;
  BlockId common_dominator(BlockId a, BlockId b) const;
  void learn(ValueId condition, bool value);
  void end_block(Terminator terminator);

  Function& function_;
  BlockId current_ = BlockId::none;
  std::uint32_t line_ = 0;
  bool fast_ = false;
  bool folds_branches_ = true;
  Table<BlockId, Dominance> dominance_;
  Table<ValueId, Outcome> outcomes_;
  std::vector<OpenLoop> loops_;
  std::vector<ValueId> numbering_;  // An open-addressed set of the pure values.
  std::size_t numbered_ = 0;
};

/// A point where paths meet, each bringing the same list of values.
class Join {
 public:
  explicit Join(Builder& builder) : builder_(builder), block_(builder.new_block()) {}

  /// Ends the current block by going here.
  void arrive(std::span<const ValueId> values);
  /// Goes here if `condition` holds, and otherwise on in a new block.
  void arrive_if(ValueId condition, std::span<const ValueId> values, bool rest_is_cold = false);
  /// The same, but where the builder folds no branches, this stays a way in even if the condition is always false.
  void branch_here_if(ValueId condition, std::span<const ValueId> values, bool rest_is_cold = false);
  /// Starts the block, and gives the merged values: none at all if no path arrived.
  Values start();

 private:
  Builder& builder_;
  BlockId block_;
  Values incoming_;  // One row for each predecessor.
};

}  // namespace lanewise::ir
