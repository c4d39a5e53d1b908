#include "jit/machine/function.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace lanewise::jit {
namespace {

/// The runtime gives a large frame a stack of its own.
constexpr std::int64_t kMaxStackBytes = 64 << 20;

}  // namespace

Inst& Inst::at(Slot slot, const Address& address, int width) {
  remove(slot);
  memory = slot;
  bytes[slot] = static_cast<std::uint8_t>(width);
  segment = address.segment;
  offset = address.offset;
  scale = static_cast<std::uint8_t>(address.scale);
  if (address.base != Value::none) with(kBase, address.base, 8);
  if (address.index != Value::none) with(kIndex, address.index, address.index_bytes);
  return *this;
}

Address Inst::address() const {
  const Value base = has(kBase) ? values[kBase] : Value::none;
  const Value index = has(kIndex) ? values[kIndex] : Value::none;
  return {segment, base, offset, index, scale, bytes[kIndex]};
}

bool computes_same(const Inst& made, const Inst& inst, int bytes) {
  if (made.opcode != inst.opcode || made.imm != inst.imm || made.has_memory() || inst.has_memory()) return false;
  if (made.present != (inst.present | 1U << kDef) || made.bytes[kDef] != bytes) return false;
  for (const int slot : inst.uses()) {
    if (made.values[slot] != inst.values[slot] || made.bytes[slot] != inst.bytes[slot]) return false;
  }
  return true;
}

bool flags_may_be_live(const Function& function, std::uint32_t position) {
  constexpr std::uint32_t kReach = 16;
  for (const std::uint32_t end = position + kReach; position < end; ++position) {
    const Opcode opcode = function.insts[position].opcode;
    if (has(opcode, kReadsFlags)) return true;
    if (has(opcode, kSetsFlags) || opcode == Opcode::Jump || opcode == Opcode::Return) return false;
  }
  return true;
}

std::int32_t Function::reserve_stack(std::int64_t bytes, int alignment) {
  const std::int32_t start = (stack_bytes + alignment - 1) / alignment * alignment;
  if (bytes > kMaxStackBytes - start) throw std::length_error("the kernel needs more than 64 MB of stack");
  stack_bytes = start + static_cast<std::int32_t>(bytes);
  stack_alignment = std::max(stack_alignment, alignment);
  return start;
}

}  // namespace lanewise::jit
