#include "jit/x86/select/memory.h"

#include "jit/x86/select/masks.h"

namespace lanewise::jit {
namespace {

Opcode move_opcode(Type type) { return for_lanes(type.is_float() ? Opcode::Vmovups : Opcode::Vmovdqu8, type); }

/// The operands of a hardware gather or scatter.
struct HardwareAccess {
  HardwareAccess(Builder& builder, Type type, const Scattered& lanes, Opcode first)
      : opcode(for_lanes(first + (lanes.index_type.bits() == 64 ? 2 : 0), type)), address(lanes.origin) {
    const Type widest = type.bits() >= lanes.index_type.bits() ? type : lanes.index_type;
    const int lane_count = vector_width(widest) / widest.lane_bytes();
    width = vector_width(type);
    address.index = lanes.indices;
    address.index_bytes = vector_width(lanes.index_type);
    address.scale = type.lane_bytes();

    // The instruction clears its mask, so it gets a copy of its own.
    const Bank bank = builder.is_avx512() ? Bank::Mask : Bank::Vector;
    Inst copy = Inst(Opcode::Fresh).with_imm(-1);
    if (lanes.mask || lane_count != type.lanes) {
      const Mask wanted = lanes.mask.value_or(constant_mask(builder, type.lanes, true));
      const Value exact = lane_count == type.lanes ? with_lane_bytes(builder, wanted, type.lane_bytes()).value
                                                   : exact_mask(builder, type, wanted);
      copy = bank == Bank::Mask ? Inst(Opcode::Kmovw).a(exact, 8) : Inst(Opcode::Vmovaps).a(exact, width);
    }
    copy.is_destroyed = true;
    mask = bank == Bank::Mask ? builder.mask(copy) : builder.vector(copy, width);
  }

  Opcode opcode;
  Address address;
  int width;
  Value mask;
};

}  // namespace

Value load(Builder& builder, Type type, const Address& address) {
  const int bytes = type.bytes();
  const auto reading = [&](Opcode opcode) {
    Inst inst(opcode);
    inst.is_plain_load = true;
    return inst.at(kA, address, bytes);
  };
  if (is_general(type)) return builder.general(reading(bytes < 4 ? Opcode::Movzx : Opcode::Mov), general_width(type));
  if (bytes >= 16) return builder.vector(reading(move_opcode(type)), bytes);
  if (bytes == 2) return builder.vector(reading(Opcode::Vpbroadcastw), 16);
  return builder.vector(reading(for_lanes(Opcode::Vmovss, bytes)), 16);
}

void store(Builder& builder, Type type, const Address& address, Value value) {
  const int bytes = type.bytes();
  const auto writing = [&](Opcode opcode) { return Inst(opcode).at(kDef, address, bytes); };
  const auto known = type.is_vector() ? std::nullopt : builder.constant(value, ir::integer_type(type.bits()));
  if (known && fits_imm(*known)) return builder.emit(writing(Opcode::Mov).with_imm(*known));
  if (is_general(type)) return builder.emit(writing(Opcode::Mov).a(value, bytes));
  if (bytes >= 16) return builder.emit(writing(move_opcode(type)).a(value, bytes));
  if (bytes == 2) return builder.emit(writing(Opcode::Vpextrw).a(value, 16).with_imm(0));
  builder.emit(writing(for_lanes(Opcode::Vmovss, bytes)).a(value, 16));
}

void store_streaming(Builder& builder, Type type, const Address& address, Value value) {
  if (type.bytes() < 16) return store(builder, type, address, value);
  builder.emit(Inst(Opcode::Vmovntps).at(kDef, address, type.bytes()).a(value, type.bytes()));
}

Value load_masked(Builder& builder, Type type, const Address& address, Mask mask) {
  const int width = vector_width(type);
  const Value exact = exact_mask(builder, type, mask);
  if (builder.is_avx512()) return builder.vector(Inst(move_opcode(type)).at(kA, address, width).masked(exact), width);
  return builder.vector(Inst(for_lanes(Opcode::Vpmaskmovd, type)).a(exact, width).at(kB, address, width), width);
}

void store_masked(Builder& builder, Type type, const Address& address, Value value, Mask mask) {
  const int width = vector_width(type);
  const Value exact = exact_mask(builder, type, mask);
  if (builder.is_avx512()) {
    return builder.emit(Inst(move_opcode(type)).at(kDef, address, width).a(value, width).masked(exact));
  }
  builder.emit(Inst(for_lanes(Opcode::Vpmaskmovd, type)).at(kDef, address, width).a(exact, width).b(value, width));
}

Value gather(Builder& builder, Type type, const Scattered& lanes) {
  const HardwareAccess access(builder, type, lanes, Opcode::Vpgatherdd);
  // A cleared destination waits for nothing, and cannot share the register of the indices.
  Inst clearing = Inst(Opcode::Fresh).with_imm(0);
  clearing.is_destroyed = true;
  const Value cleared = builder.vector(clearing, access.width);
  Inst inst = Inst(access.opcode).tied(cleared, access.width).at(kA, access.address, 0);
  return builder.vector(builder.is_avx512() ? inst.masked(access.mask) : inst.b(access.mask, access.width),
                        access.width);
}

void scatter(Builder& builder, Type type, const Scattered& lanes, Value values) {
  const HardwareAccess access(builder, type, lanes, Opcode::Vpscatterdd);
  builder.emit(Inst(access.opcode).at(kDef, access.address, 0).a(values, access.width).masked(access.mask));
}

}  // namespace lanewise::jit
