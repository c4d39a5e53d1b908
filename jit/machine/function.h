#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/small_vector.h"
#include "ir/table.h"
#include "jit/machine/architecture.h"

/// Machine instructions in SSA form. Selection makes them; allocation gives each operand a register and adds moves.
///
/// Flags are no value: they are read soon after they are set, in the same block, and no move changes them.
namespace lanewise::jit {

enum class Value : std::uint32_t { none = ~0U };
inline constexpr std::uint32_t kNone = ~0U;  // No block, loop or instruction.

/// Where a value is while it has no register. Only those with a `Slot` have a definition.
enum class Home : std::uint8_t {
  Slot,          // On the stack, once spilled; `bits` is then the offset.
  Constant,      // `bits`, repeated to fill a vector.
  Data,          // The bytes at data[bits].
  Argument,      // frame[bits].
  DataAddress,   // The address of data[bits].
  StackAddress,  // The stack pointer + bits.
  Poison
};

struct ValueInfo {
  Bank bank = Bank::General;
  std::uint8_t bytes = 8;  // That a move must keep.
  Home home = Home::Slot;
  std::uint32_t block = kNone;
  std::uint32_t definition = kNone;  // None for a phi.
  std::uint32_t uses = 0;
  std::int64_t bits = 0;
};

/// The operands of an instruction. It is written `opcode def{mask}, a, b, c, imm`, with one of the first three
/// perhaps in memory. `kTied` is what the register of `kDef` must hold beforehand.
enum Slot : std::uint8_t { kDef, kTied, kA, kB, kC, kMask, kBase, kIndex, kSlotCount };

/// What an address is relative to, besides its index.
enum class Segment : std::uint8_t { Base, Stack, Frame };

struct Address {
  Segment segment = Segment::Base;
  Value base = Value::none;
  std::int32_t offset = 0;
  Value index = Value::none;
  int scale = 1;
  int index_bytes = 8;  // Or the width of a vector of indices.

  bool operator==(const Address&) const = default;
};

struct Inst {
  explicit Inst(Opcode code) : opcode(code) {}

  Inst& with(Slot slot, Value value, int width) {
    values[slot] = value;
    bytes[slot] = static_cast<std::uint8_t>(width);
    present |= 1U << slot;
    return *this;
  }
  Inst& tied(Value value, int width) { return with(kTied, value, width); }
  Inst& a(Value value, int width) { return with(kA, value, width); }
  Inst& b(Value value, int width) { return with(kB, value, width); }
  /// Lanes that are off keep the tied operand, or else become zero.
  Inst& masked(Value mask) { return with(kMask, mask, 8); }
  Inst& with_imm(std::int64_t value) {
    imm = static_cast<std::int32_t>(value);
    has_imm = true;
    return *this;
  }
  Inst& when(Condition holds) {
    condition = holds;
    return *this;
  }
  /// Puts the operand `slot` in memory.
  Inst& at(Slot slot, const Address& address, int width);
  void remove(Slot slot) { present &= ~(1U << slot); }

  bool has(Slot slot) const { return (present >> slot & 1) != 0; }
  bool has_memory() const { return memory != kSlotCount; }
  bool stores() const { return memory == kDef; }
  Address address() const;
  SetBits uses() const { return SetBits(present & ~1U); }
  /// The operand that `kFolds` speaks of.
  Slot last_source() const { return has(kB) ? kB : kA; }

  Opcode opcode;
  std::uint8_t present = 0;  // A bit for each slot that holds a value.
  Slot memory = kSlotCount;
  Segment segment = Segment::Base;
  std::uint8_t scale = 1;
  Condition condition = Condition::Equal;
  bool has_imm : 1 = false;
  bool is_plain_load : 1 = false;  // Its result starts with the bytes that it reads.
  bool broadcasts : 1 = false;     // Its memory operand is one lane.
  bool is_destroyed : 1 = false;   // Its result's one user overwrites it, so it must be made anew each time.
  bool is_poll : 1 = false;        // It compares the stop flag with 0; see jit/pauses.h.
  std::array<Value, kSlotCount> values{};
  std::array<std::uint8_t, kSlotCount> bytes{};  // How much of each operand it touches.
  std::array<Register, kSlotCount> registers{};
  std::int32_t imm = 0;
  std::int32_t offset = 0;
  std::uint32_t line = 0;
};

/// Whether `made` gives the result that `inst` would at a width of `bytes`, reading no memory.
bool computes_same(const Inst& made, const Inst& inst, int bytes);

struct Phi {
  Value value;
  std::uint32_t first_input;  // In `phi_inputs`; one for each predecessor.
};

/// No edge is critical: the predecessors of a block that has several all end in a jump.
struct Block {
  std::uint32_t begin = 0;  // Its instructions, of which the last is a jump, a branch or a return.
  std::uint32_t end = 0;
  std::uint32_t first_phi = 0;
  std::uint32_t phi_count = 0;
  ir::SmallVector<std::uint32_t, 2> predecessors;
  ir::SmallVector<std::uint32_t, 2> successors;
  std::uint32_t edge = 0;      // If it ends in a jump, its index among its successor's predecessors.
  std::uint32_t loop = kNone;  // The innermost.
  bool cold = false;
};

/// The blocks from `header` to `latch`. The header's first predecessor is the preheader.
struct Loop {
  std::uint32_t header = 0;
  std::uint32_t latch = 0;
  std::uint32_t parent = kNone;
  int depth = 1;
  bool is_innermost = true;

  bool contains(std::uint32_t block) const { return block >= header && block <= latch; }
};

/// A copy that allocation adds. One of its ends may be `kAtHome`, which is the home of `value`.
struct Move {
  std::uint32_t before;  // An instruction.
  Value value;
  Register to;
  Register from;
  bool exchanges = false;  // Of two general registers.
};

struct Function {
  std::span<const Phi> phis_of(const Block& block) const { return {phis.data() + block.first_phi, block.phi_count}; }
  Value input(const Phi& phi, std::uint32_t edge) const { return phi_inputs[phi.first_input + edge]; }
  bool is_header(std::uint32_t block) const {
    return blocks[block].loop != kNone && loops[blocks[block].loop].header == block;
  }
  /// Takes stack memory, and gives its offset from the stack pointer. Throws `std::length_error`.
  std::int32_t reserve_stack(std::int64_t bytes, int alignment);

  ir::Table<Value, ValueInfo> values;
  std::vector<Inst> insts;
  std::vector<Block> blocks;  // Only a latch's edge goes backwards.
  std::vector<Loop> loops;    // Parents first.
  std::vector<Phi> phis;
  std::vector<Value> phi_inputs;
  std::vector<std::uint8_t> data;  // Aligned to 64 bytes.
  std::int32_t stack_bytes = 0;
  int stack_alignment = 8;
  RegisterSet registers = 0;  // Those of the target that may hold values.
  bool has_calls = false;

  // Set by allocation.
  std::vector<Move> moves;  // In order.
  RegisterSet used_registers = 0;
};

/// Whether the flags might be read from instruction `position` on. It looks only a short way ahead.
bool flags_may_be_live(const Function& function, std::uint32_t position);

}  // namespace lanewise::jit
