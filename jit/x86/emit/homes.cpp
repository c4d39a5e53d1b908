#include "jit/x86/emit/homes.h"

#include <cstring>

#include "jit/machine/constraints.h"

namespace lanewise::jit {

void Homes::emit(const Move& move, bool keeps_flags) {
  const ValueInfo& info = function_.values[move.value];
  const auto end = [&](Register reg) {
    return reg == kAtHome ? operand(move.value, info.bytes, Opcode::Mov) : Operand::of(reg, info.bytes);
  };
  Opcode opcode = move.exchanges ? Opcode::Xchg : Opcode::Mov;
  if (info.bank != Bank::General) opcode = info.bank == Bank::Vector ? Opcode::Vmovaps : Opcode::Kmovq;
  if (move.from == kAtHome) {
    if (info.home == Home::Constant) return load_constant(move.to, move.value, keeps_flags);
    if (info.home == Home::DataAddress || info.home == Home::StackAddress) {
      return assembler_.emit(Opcode::Lea, {end(move.to), operand(move.value, 0, Opcode::Lea)});
    }
    if (info.home == Home::Argument && info.bank == Bank::Vector) {
      return assembler_.emit(Opcode::Vmovsd, {Operand::of(move.to, 16), operand(move.value, 8, Opcode::Vmovsd)});
    }
  }
  assembler_.emit(opcode, {end(move.to), end(move.from)});
}

void Homes::fill(Register reg, int bytes, bool ones) {
  if (bank_of(reg) == Bank::Mask) {
    const Operand unchanging = Operand::of(kFirstMask, 8);  // Nothing waits for k0.
    return assembler_.emit(ones ? Opcode::Kxnorq : Opcode::Kxorq, {Operand::of(reg, 8), unchanging, unchanging});
  }
  const Operand whole = Operand::of(reg, ones ? bytes : 16);
  assembler_.emit(ones ? Opcode::Vpcmpeqd : Opcode::Vpxord, {whole, whole, whole});
}

void Homes::load_constant(Register reg, Value value, bool keeps_flags) {
  const ValueInfo& info = function_.values[value];
  if (info.bank == Bank::General) {
    const Operand low_half = Operand::of(reg, 4);
    if (info.bits == 0 && !keeps_flags) return assembler_.emit(Opcode::Xor, {low_half, low_half});
    const bool is_small = info.bits >= 0 && info.bits <= UINT32_MAX;
    return assembler_.emit(Opcode::Mov, {is_small ? low_half : Operand::of(reg, 8), Operand::imm(info.bits)});
  }
  const bool can_set_all = info.bank == Bank::Mask || (info.bytes <= 32 && !contains(kHighVectors, reg));
  if (info.bits == 0 || (info.bits == -1 && can_set_all)) return fill(reg, info.bytes, info.bits != 0);
  const Opcode opcode = info.bank == Bank::Mask ? Opcode::Kmovq : Opcode::Vpbroadcastq;
  assembler_.emit(opcode, {Operand::of(reg, info.bytes), Operand::in_data(pool(value, false), 8)});
}

Operand Homes::operand(Value value, int bytes, Opcode user) {
  const ValueInfo& info = function_.values[value];
  switch (info.home) {
    case Home::Argument: return Operand::at(frame_register(function_), 8 * info.bits, bytes);
    case Home::Data:
    case Home::DataAddress: return Operand::in_data(info.bits, bytes);
    case Home::Constant: break;
    default: return Operand::at(kRsp, info.bits, bytes);
  }
  if (bytes <= 8) return Operand::in_data(pool(value, false), bytes);
  const int lane = lane_bytes(user);
  const bool repeats_each_lane =
      lane == 8 || (lane == 4 && std::rotl<std::uint64_t>(info.bits, 32) == std::uint64_t(info.bits));
  if (!has_evex(function_) || !has(user, kBroadcasts) || !repeats_each_lane)
    return Operand::in_data(pool(value, true), bytes);
  Operand one_lane = Operand::in_data(pool(value, false), lane);
  one_lane.copies = static_cast<std::uint8_t>(bytes / lane);
  return one_lane;
}

std::int32_t Homes::pool(Value value, bool repeated) {
  std::int32_t& offset = repeated ? pooled_[value].repeated : pooled_[value].once;
  if (offset >= 0) return offset;
  const ValueInfo& info = function_.values[value];
  const std::size_t size = repeated ? info.bytes : 8;
  const std::size_t start = (data_.size() + size - 1) / size * size;
  data_.resize(start + size);
  for (std::size_t byte = start; byte < data_.size(); byte += 8) std::memcpy(&data_[byte], &info.bits, 8);
  return offset = static_cast<std::int32_t>(start);
}

}  // namespace lanewise::jit
