#include "frontend/emit/storage.h"

namespace lanewise::frontend {
namespace {

using dsl::Type;
using ir::Op;

constexpr int kDroppedByBF16 = 16;

ValueId bits_of(Emitter& emit, ValueId single) { return emit.op(Op::Bitcast, ir::kI32, {single}); }

ValueId to_bf16(Emitter& emit, ValueId value) {
  const ValueId bits = bits_of(emit, value);
  const bool is_exact = emit[bits].op == Op::Shl && emit.known(emit[bits].args[1]) == kDroppedByBF16;
  if (is_exact) return emit.convert(Op::Narrow, ir::kI16, emit[bits].args[0]);
  // AVX-512's own instruction would flush subnormals to zero.
  constexpr std::int64_t kQuietNan = 0x7FC0;
  const ValueId is_odd = emit.binary(Op::And, emit.binary(Op::LShr, bits, kDroppedByBF16), 1);
  const ValueId rounded = emit.binary(Op::Add, emit.binary(Op::Add, bits, 0x7FFF), is_odd);
  const ValueId high = emit.select(emit.binary(Op::FNe, value, value), emit.constant(ir::kI32, kQuietNan),
                                   emit.binary(Op::LShr, rounded, kDroppedByBF16));
  return emit.convert(Op::Narrow, ir::kI16, high);
}

// A value that is rounded *to odd*, which is towards zero with the last bit set if anything was lost, can be rounded
// again to a much shorter format with no harm (Boldo and Melquiond, 2008).

ValueId odd_double(Emitter& emit, Type from, ValueId integer) {
  if (dsl::size_of(from) == 8) {
    constexpr std::int64_t kLostBits = 0x7FF;
    const ValueId sticky = emit.binary(Op::Add, emit.binary(Op::And, integer, kLostBits), kLostBits);
    const ValueId gathered = emit.binary(Op::And, emit.binary(Op::Or, integer, sticky), ~kLostBits);
    const ValueId size = dsl::is_signed(from) ? emit.unary(Op::Abs, integer) : integer;
    integer = emit.select(emit.binary(Op::ULt, size, std::int64_t{1} << 53), integer, gathered);
  }
  return emit.convert(dsl::is_signed(from) ? Op::SToF : Op::UToF, ir::kF64, integer);
}

ValueId odd_single(Emitter& emit, ValueId value) {
  const ValueId nearest = emit.convert(Op::FConvert, ir::kF32, value);
  const ValueId given = emit.unary(Op::FAbs, value);
  const ValueId got = emit.unary(Op::FAbs, emit.convert(Op::FConvert, ir::kF64, nearest));
  const ValueId is_larger = emit.binary(Op::FLt, given, got);
  const ValueId towards_zero =
      emit.binary(Op::Add, bits_of(emit, nearest), emit.convert(Op::SExt, ir::kI32, is_larger));
  const ValueId is_inexact = emit.convert(Op::ZExt, ir::kI32, emit.binary(Op::FNe, given, got));
  return emit.op(Op::Bitcast, ir::kF32, {emit.binary(Op::Or, towards_zero, is_inexact)});
}

ValueId as_single(Emitter& emit, Type from, ValueId value) {
  if (from == Type::F32) return value;
  if (dsl::size_of(from) > 2) return odd_single(emit, from == Type::F64 ? value : odd_double(emit, from, value));
  return emit.convert(Op::SToF, ir::kF32, emit.resize(ir::kI32, value, dsl::is_signed(from)));
}

ValueId place_in_byte(Emitter& emit, ValueId position) {
  return emit.convert(Op::Narrow, ir::kI8, emit.binary(Op::And, position, 7));
}

}  // namespace

ValueId from_storage(Emitter& emit, Type type, ValueId bits) {
  if (type == Type::Bool) return emit.binary(Op::Ne, bits, 0);
  if (type == Type::F16) return emit.convert(Op::FromHalf, ir::kF32, bits);
  if (type != Type::BF16) return bits;
  return emit.op(Op::Bitcast, ir::kF32, {emit.binary(Op::Shl, emit.convert(Op::ZExt, ir::kI32, bits), kDroppedByBF16)});
}

ValueId to_storage(Emitter& emit, Type type, ValueId value) {
  if (type == Type::Bool) return emit.convert(Op::ZExt, ir::kI8, value);
  if (type == Type::F16) return emit.convert(Op::ToHalf, ir::kI16, value);
  return type == Type::BF16 ? to_bf16(emit, value) : value;
}

ValueId round_to_half(Emitter& emit, Type half, Type from, ValueId value) {
  return from_storage(emit, half, to_storage(emit, half, as_single(emit, from, value)));
}

ValueId test_bit(Emitter& emit, ValueId byte, ValueId position) {
  return emit.binary(Op::Ne, emit.binary(Op::And, emit.binary(Op::LShr, byte, place_in_byte(emit, position)), 1), 0);
}

ValueId with_bit(Emitter& emit, ValueId byte, ValueId position, ValueId value) {
  const ValueId place = place_in_byte(emit, position);
  const ValueId others = emit.unary(Op::Not, emit.binary(Op::Shl, emit.constant(ir::kI8, 1), place));
  const ValueId cleared = emit.binary(Op::And, byte, others);
  return emit.binary(Op::Or, cleared, emit.binary(Op::Shl, emit.convert(Op::ZExt, ir::kI8, value), place));
}

}  // namespace lanewise::frontend
