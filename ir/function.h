#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ir/kernel_info.h"
#include "ir/ops.h"
#include "ir/small_vector.h"
#include "ir/table.h"
#include "ir/type.h"

namespace lanewise::ir {

using Values = SmallVector<ValueId, 8>;

/// Bits of `Inst::flags`.
inline constexpr std::uint8_t kFast = 1;       // Float operations: the freedoms of a `fast` kernel.
inline constexpr std::uint8_t kExtent = 2;     // `argument`: lies in 0..kMaxExtent.
inline constexpr std::uint8_t kPureCall = 4;   // `call`: touches no array, so calls may be reordered.
inline constexpr std::uint8_t kStreaming = 8;  // `store`: a whole aligned vector that bypasses the cache.
inline constexpr std::uint8_t kNoWrap = 16;    // An extension in a predicated body: its operand is known not to wrap.

/// An instruction and the value that it defines.
struct Inst {
  static constexpr std::size_t kInlineArgs = 4;

  Op op = Op::Poison;
  Type type;
  std::uint8_t flags = 0;
  ArrayId array = ArrayId::none;
  std::uint16_t arg_count = 0;
  /// Past `kInlineArgs` (phis and calls), args[0] is an offset into `Function::long_args`; use `Function::args`.
  std::array<ValueId, kInlineArgs> args{ValueId::none, ValueId::none, ValueId::none, ValueId::none};
  std::int64_t imm = 0;
  BlockId block = BlockId::entry;
  ValueId next = ValueId::none;  // In its block.
  std::uint32_t line = 0;        // In the user's source; 0 if none.
  std::int32_t spelling = -1;    // In `KernelInfo::variables`: an access as written, or a value's name; or -1.
};
static_assert(sizeof(Inst) == 48);

enum class Terminator : std::uint8_t { None, Jump, Branch, Return, Fail };

/// What the pass that tiled a nest has settled about one of its loops.
struct LoopHints {
  bool is_independent = false;  // No iteration touches an element that another writes.
  bool is_arranged = false;     // It must not be reshaped.
  std::uint8_t lanes = 0;       // Its VF. 1 keeps it scalar, and 0 leaves the choice to the planner.
  std::uint8_t parts = 0;       // Likewise its UF.
};

struct Block {
  ValueId first = ValueId::none;  // Phis come first.
  ValueId last = ValueId::none;
  Terminator terminator = Terminator::None;
  bool cold = false;                  // Rarely runs: keep it out of the way.
  bool is_brief = false;              // On a loop's header: it ends within a few hundred iterations, so needs no poll.
  std::uint16_t loop_depth = 0;       // As built; a weight, not a fact to reason with.
  ValueId condition = ValueId::none;  // A scalar Bool; true goes to targets[0].
  std::array<BlockId, 2> targets{BlockId::none, BlockId::none};
  SmallVector<BlockId, 2> predecessors;
  std::int32_t source_loop = -1;  // On a loop's header: an index into `KernelInfo::loops`, or -1.
  LoopHints hints;                // On a loop's header.

  std::span<const BlockId> successors() const {
    return {targets.data(), terminator == Terminator::Branch ? 2U : terminator == Terminator::Jump ? 1U : 0U};
  }
};

/// SSA code: scalar from the frontend, with vectors in a plan.
///
/// The graph is reducible. A loop's header has two predecessors: first its preheader, which ends in a jump,
/// then its latch. The two targets of a branch differ. Edges may be critical.
struct Function {
  std::shared_ptr<const KernelInfo> info;
  Table<ValueId, Inst> insts;
  Table<BlockId, Block> blocks;
  /// The blocks in use, from the entry. Only an edge from a latch to its header goes backwards.
  std::vector<BlockId> order;
  std::vector<ValueId> long_args;
  std::vector<std::uint8_t> data;  // Constant tables and vectors, and shuffle patterns.

  const Inst& operator[](ValueId value) const { return insts[value]; }
  Inst& operator[](ValueId value) { return insts[value]; }
  const Block& operator[](BlockId block) const { return blocks[block]; }
  Block& operator[](BlockId block) { return blocks[block]; }

  std::span<const ValueId> args(const Inst& inst) const {
    const bool is_long = inst.arg_count > Inst::kInlineArgs;
    return {is_long ? &long_args[index_of(inst.args[0])] : inst.args.data(), inst.arg_count};
  }
  std::span<const ValueId> args(ValueId value) const { return args(insts[value]); }
  std::span<ValueId> mutable_args(ValueId value) {
    const auto view = args(value);
    return {const_cast<ValueId*>(view.data()), view.size()};
  }
  void set_args(Inst& inst, std::span<const ValueId> values);

  /// The value of every lane, if that is one constant.
  std::optional<std::int64_t> constant(ValueId value) const {
    return insts[value].op == Op::Const ? std::optional(insts[value].imm) : std::nullopt;
  }

  /// Adds bytes to `data`, at a multiple of `alignment`, and gives their offset.
  std::int64_t add_data(std::span<const std::uint8_t> bytes, std::size_t alignment);
  /// Puts `inst` into `block` after `previous`, or first if that is none.
  ValueId insert_after(BlockId block, ValueId previous, const Inst& inst);
  ValueId append(BlockId block, const Inst& inst) { return insert_after(block, blocks[block].last, inst); }

  struct InstIterator {
    const Function* function;
    ValueId value;
    ValueId operator*() const { return value; }
    void operator++() { value = function->insts[value].next; }
    bool operator==(const InstIterator& other) const { return value == other.value; }
  };
  struct InstRange {
    InstIterator first;
    InstIterator begin() const { return first; }
    static InstIterator end() { return {nullptr, ValueId::none}; }
  };
  InstRange insts_of(BlockId block) const { return {{this, blocks[block].first}}; }
};

/// The phis at the start of a block.
Values phis_of(const Function& function, BlockId block);

/// Whether `block` reports a failure, and only one branch leads to it: the other side of a check.
inline bool fails_at_once(const Function& function, BlockId block) {
  return function[block].terminator == Terminator::Fail && function[block].predecessors.size() == 1;
}

/// Whether one condition holds exactly when the other does not.
bool are_opposite(const Function& function, ValueId a, ValueId b);

/// An empty function for a pass to fill, with the tables that the source's constants refer to.
inline Function empty_like(const Function& source) { return {.info = source.info, .data = source.data}; }

/// Unlinks every instruction that no effect or branch needs.
void remove_dead_code(Function& function);

}  // namespace lanewise::ir
