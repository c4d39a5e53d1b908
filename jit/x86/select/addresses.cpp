#include "jit/x86/select/addresses.h"

#include <cstdlib>
#include <optional>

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

/// For an access at a constant index, from a base that its own block computes as `origin + (index << shift)`.
std::optional<Address> indexed_base(Operands& operands, const ir::Inst& access, int lane_bytes) {
  const ir::Function& function = operands.function;
  std::int32_t offset = 0;
  if (!function.constant(access.args[1]) || function.constant(access.args[0])) return std::nullopt;
  if (peel_constant(operands, access.args[1], lane_bytes, offset) != ValueId::none) return std::nullopt;
  const ValueId base = peel_constant(operands, access.args[0], 1, offset);
  const ir::Inst& sum = function[base];
  if (sum.op != Op::Add || sum.block != access.block || operands.uses[base].feeds_phi) return std::nullopt;

  const auto shift_of = [&](ValueId term) {
    const std::int64_t count = function[term].op == Op::Shl ? function.constant(function[term].args[1]).value_or(0) : 0;
    return count >= 1 && count <= 3 ? static_cast<int>(count) : 0;
  };
  const int side = shift_of(sum.args[1]) != 0 ? 1 : 0;
  const int shift = shift_of(sum.args[side]);
  Address address{.base = operands.value(sum.args[1 - side]), .offset = offset};
  address.index = operands.value(shift == 0 ? sum.args[side] : function[sum.args[side]].args[0]);
  address.scale = 1 << shift;
  return address;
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
  if (const auto address = indexed_base(operands, access, lane_bytes)) return *address;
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
