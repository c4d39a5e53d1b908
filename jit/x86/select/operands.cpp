#include "jit/x86/select/operands.h"

#include "jit/x86/select/masks.h"

namespace lanewise::jit {

Bank Operands::bank_for(Type type) const {
  if (is_general(type)) return Bank::General;
  return type.is_mask() && builder.is_avx512() ? Bank::Mask : Bank::Vector;
}

Value Operands::value(ValueId id) {
  Selected& selected = selected_[id];
  if (selected.value != Value::none) return selected.value;
  const ir::Inst& inst = function[id];
  if (inst.type.is_mask() && !builder.is_avx512()) selected.mask_lane_bytes = natural_lane_bytes(inst.type.lanes);
  return selected.value = make_constant(inst);
}

Mask Operands::mask(ValueId id) {
  const Value lanes = value(id);
  return {lanes, type_of(id).lanes, selected_[id].mask_lane_bytes};
}

void Operands::bind(ValueId id, Mask mask) {
  selected_[id].value = mask.value;
  selected_[id].mask_lane_bytes = static_cast<std::uint8_t>(mask.lane_bytes);
}

Value Operands::make_constant(const ir::Inst& inst) {
  switch (inst.op) {
    case Op::Const:
      if (inst.type.is_mask()) return constant_mask(builder, inst.type.lanes, inst.imm != 0).value;
      return Arithmetic(builder, inst.type).constant(inst.imm);
    case Op::ConstVector: return builder.bytes_constant(std::span(function.data).subspan(inst.imm, inst.type.bytes()));
    case Op::DataAddress:
      if (data_offset_ < 0) data_offset_ = builder.add_data(function.data, 64);
      return builder.homed(Bank::General, 8, Home::DataAddress, data_offset_ + inst.imm);
    default:
      // Logic on Bools counts on each being 0 or 1, even one whose value does not matter.
      if (inst.type == ir::kBool) return Arithmetic(builder, inst.type).constant(0);
      return builder.homed(bank_for(inst.type), 8, Home::Poison, 0);
  }
}

}  // namespace lanewise::jit
