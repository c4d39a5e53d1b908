#include "jit/x86/select/addresses.h"

#include <cstdlib>

namespace lanewise::jit {
namespace {

/// Moves constants that are added to `id` into `offset`, and gives the rest: none if nothing is left.
ValueId peel_constant(const Operands& operands, ValueId id, int scale, std::int32_t& offset) {
  constexpr std::int64_t kLargest = 1 << 26;  // Leaves room for a place on the stack to be added.
  const auto absorbs = [&](ValueId term) {
    const auto known = operands.function.constant(term);
    if (!known || *known <= -kLargest || *known >= kLargest || std::abs(offset) >= kLargest) return false;
    offset += static_cast<std::int32_t>(*known * scale);
    return true;
  };
  // Looking through the step of an induction would keep its old value alive beside the new.
  while (operands.function[id].op == Op::Add && !operands.uses[id].feeds_phi &&
         absorbs(operands.function[id].args[1])) {
    id = operands.function[id].args[0];
  }
  return absorbs(id) ? ValueId::none : id;
}

}  // namespace

Address origin_of(Operands& operands, ValueId base) {
  Address address;
  const ValueId rest = operands.function.constant(base) ? base : peel_constant(operands, base, 1, address.offset);
  address.base = rest == ValueId::none ? operands.builder.number(0) : operands.value(rest);
  if (const ValueInfo& info = operands.builder.function().values[address.base]; info.home == Home::StackAddress) {
    return {.segment = Segment::Stack, .offset = address.offset + static_cast<std::int32_t>(info.bits)};
  }
  return address;
}

Address address_of(Operands& operands, const ir::Inst& access, int lane_bytes) {
  Address address = origin_of(operands, access.args[0]);
  address.scale = lane_bytes;
  ValueId index = peel_constant(operands, access.args[1], lane_bytes, address.offset);
  if (index == ValueId::none) return address;
  const ir::Inst& inst = operands.function[index];
  if (inst.op == Op::Shl || inst.op == Op::Mul) {
    const std::int64_t amount = operands.function.constant(inst.args[1]).value_or(0);
    const std::int64_t factor = inst.op == Op::Mul ? amount : amount >= 1 && amount <= 3 ? 1 << amount : 0;
    if ((factor == 2 || factor == 4 || factor == 8) && factor * lane_bytes <= 8) {
      address.scale *= static_cast<int>(factor);
      index = peel_constant(operands, inst.args[0], address.scale, address.offset);
    }
  }
  if (index != ValueId::none) address.index = operands.value(index);
  return address;
}

}  // namespace lanewise::jit
