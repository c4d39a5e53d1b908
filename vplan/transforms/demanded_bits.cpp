#include "vplan/transforms/demanded_bits.h"

#include <bit>

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

namespace {

constexpr int kAllBits = 64;

int demand_on_operands(const ir::Function& function, const ir::Inst& inst, int demanded) {
  const auto constant = inst.arg_count == 2 ? function.constant(inst.args[1]) : std::nullopt;
  if (inst.op == Op::And && constant) {
    return std::min(demanded, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(*constant))));
  }
  if ((inst.op == Op::LShr || inst.op == Op::AShr) && constant) return demanded + static_cast<int>(*constant);
  const bool resizes = ir::is_resizing(inst.op);
  return inst.type.is_integer() && (resizes || keeps_low_bits(function, inst)) ? demanded : kAllBits;
}

}  // namespace

bool keeps_low_bits(const ir::Function& function, const ir::Inst& inst) {
  switch (inst.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::Select:
    case Op::Phi: return true;
    case Op::Shl: return function.constant(inst.args[1]).has_value();
    default: return false;
  }
}

ir::Table<ValueId, std::uint8_t> find_demanded_bits(const ir::Function& function, const ir::Values& halved) {
  ir::Table<ValueId, std::uint8_t> demanded(function.insts.size());
  std::vector<ValueId> pending;
  pending.reserve(function.insts.size());
  ir::Table<ValueId, std::uint8_t> is_pending(function.insts.size(), 1);
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) pending.push_back(value);
  }
  while (!pending.empty()) {
    const ValueId value = pending.back();
    pending.pop_back();
    is_pending[value] = 0;
    const ir::Inst& inst = function[value];
    const bool takes_half = inst.op == Op::Result && halved.contains(inst.args[0]);
    const int bits = takes_half ? kAllBits / 2 : demand_on_operands(function, inst, demanded[value]);
    for (ValueId arg : function.args(value)) {
      const int wanted = std::min(bits, function[arg].type.bits());
      if (wanted <= demanded[arg]) continue;
      demanded[arg] = static_cast<std::uint8_t>(wanted);
      if (std::exchange(is_pending[arg], 1) == 0) pending.push_back(arg);
    }
  }
  return demanded;
}

}  // namespace lanewise::vplan
