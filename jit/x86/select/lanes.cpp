#include "jit/x86/select/lanes.h"

#include "jit/x86/select/conversions.h"
#include "jit/x86/select/masks.h"
#include "jit/x86/select/memory.h"
#include "jit/x86/select/shuffles.h"

namespace lanewise::jit {
namespace {

/// For each mask of eight lanes, a byte for each lane that says where it comes from.
constexpr std::array<std::uint8_t, 256 * 8> packing_table(bool compresses) {
  std::array<std::uint8_t, 256 * 8> table{};
  for (int mask = 0; mask < 256; ++mask) {
    std::uint8_t chosen = 0;
    for (std::uint8_t lane = 0; lane < 8; ++lane) {
      if ((mask >> lane & 1) == 0) continue;
      table[mask * 8 + (compresses ? chosen : lane)] = compresses ? lane : chosen;
      ++chosen;
    }
  }
  return table;
}
constexpr auto kCompressTable = packing_table(true);
constexpr auto kExpandTable = packing_table(false);

Value to_vector(Builder& builder, Type element, Value scalar) {
  if (element.is_float()) return scalar;
  const int width = general_width(element);
  return builder.vector(Inst(for_lanes(Opcode::Vmovd, width)).a(scalar, width), 16);
}

/// Looks up in registers of one size, with an instruction that can index `part_bytes` of table.
class TableReader {
 public:
  TableReader(Builder& builder, Arithmetic lanes, Value indices)
      : builder_(builder), lanes_(lanes), indices_(indices) {}

  /// The indices are below the number of lanes in all the `parts`.
  Value read(Opcode opcode, std::span<const Value> parts, int lanes_per_part) const {
    if (parts.size() == 1) {
      return opcode == Opcode::Vpshufb ? lanes_.inst(opcode, parts[0], indices_)
                                       : lanes_.inst(opcode, indices_, parts[0]);
    }
    const std::size_t half = parts.size() / 2;
    const Value low = read(opcode, parts.first(half), lanes_per_part);
    const Value high = read(opcode, parts.last(half), lanes_per_part);
    const int bit = log2_of(static_cast<int>(half) * lanes_per_part);
    if (builder_.is_avx512()) {
      return lanes_.blend(lanes_.compare(Op::Ne, lanes_.apply(Op::And, indices_, 1 << bit), lanes_.constant(0)), high,
                          low);
    }
    // A variable blend reads only the sign of each lane.
    const int width = lanes_.width();
    const Value sign = lanes_.inst_with_imm(Opcode::Vpslld, indices_, lanes_.type().bits() - 1 - bit);
    const Opcode blend = opcode == Opcode::Vpshufb ? Opcode::Vpblendvb : Opcode::Vblendvps;
    return builder_.vector(Inst(blend).a(low, width).b(high, width).with(kC, sign, width), width);
  }

 private:
  Builder& builder_;
  Arithmetic lanes_;
  Value indices_;
};

Value lookup_bytes(Builder& builder, Type type, Value indices, int table_bytes, std::span<const Value> tables) {
  const Arithmetic bytes(builder, type);
  ir::SmallVector<Value, 8> blocks;
  for (const Value table : tables) {
    for (int block = 0; block * 16 < table_bytes; ++block) {
      Pattern everywhere{.grain = 16, .count = bytes.width() / 16};
      everywhere.lanes.fill(static_cast<std::uint8_t>(block));
      blocks.push_back(shuffle(builder, everywhere, table, table));
    }
  }
  indices = bytes.apply(Op::And, indices, table_bytes * std::ssize(tables) - 1);
  return TableReader(builder, bytes, indices).read(Opcode::Vpshufb, blocks, 16);
}

}  // namespace

Value broadcast(Builder& builder, Type type, Value scalar) {
  if (const auto known = builder.constant(scalar, type.element())) return builder.splat(type, *known);
  if (!builder.is_avx512()) scalar = to_vector(builder, type.element(), scalar);
  const Inst inst = Inst(for_lanes(Opcode::Vpbroadcastb, type)).a(scalar, type.lane_bytes());
  return builder.shared_vector(inst, vector_width(type));
}

Value extract_part(Builder& builder, Value vector, int width, int bytes, int index) {
  if (index == 0) return vector;
  const Opcode opcode = bytes == 16 ? Opcode::Vextracti128 : Opcode::Vextracti64x4;
  return builder.shared_vector(Inst(opcode).a(vector, width).with_imm(index), bytes);
}

Value extract(Builder& builder, Type type, Value vector, Value lane) {
  const Type element = type.element();
  const auto known = builder.constant(lane, ir::kI64);
  if (!known) {
    Address buffer = builder.stack_buffer();
    store(builder, type, buffer, vector);
    buffer.index = Arithmetic(builder, ir::kI32).apply(Op::And, lane, type.lanes - 1);
    buffer.scale = element.bytes();
    return load(builder, element, buffer);
  }
  const auto index = static_cast<std::uint8_t>(*known & (type.lanes - 1));
  if (element.is_float())
    return shuffle(builder, {.grain = element.bytes(), .count = 1, .lanes = {index}}, vector, vector);
  const int per_block = 16 / element.bytes();
  const Value block = extract_part(builder, vector, vector_width(type), 16, index / per_block);
  const int width = general_width(element);
  if (index % per_block == 0) return builder.general(Inst(for_lanes(Opcode::Vmovd, width)).a(block, 16), width);
  return builder.general(Inst(for_lanes(Opcode::Vpextrb, element)).a(block, 16).with_imm(index % per_block), width);
}

Value insert(Builder& builder, Type type, Value vector, Value scalar, int lane) {
  const Type element = type.element();
  if (lane == 0 && builder.is_poison(vector)) return to_vector(builder, element, scalar);
  if (type.bytes() <= 16 && element.is_integer()) {
    const Inst inst = Inst(for_lanes(Opcode::Vpinsrb, element)).a(vector, 16).b(scalar, element.bytes()).with_imm(lane);
    return builder.vector(inst, 16);
  }
  if (type.bytes() <= 16 && element == ir::kF32) {
    return builder.vector(Inst(Opcode::Vinsertps).a(vector, 16).b(scalar, 16).with_imm(lane << 4), 16);
  }
  if (type.bytes() <= 16 && lane == 1) return Arithmetic(builder, type).inst(Opcode::Vpunpcklqdq, vector, scalar);
  Pattern pattern{.grain = element.bytes(), .count = type.lanes};
  for (int k = 0; k < type.lanes; ++k) pattern.lanes[k] = k == lane ? Pattern::kSecond + k : k;
  return shuffle(builder, pattern, vector,
                 lane == 0 ? to_vector(builder, element, scalar) : broadcast(builder, type, scalar));
}

Value lookup(Builder& builder, Type type, Value indices, Type table_type, std::span<const Value> tables) {
  const int lane_bytes = type.lane_bytes();
  const bool has_instruction =
      builder.is_avx512() ? lane_bytes > 1 || builder.target().has(Feature::Vbmi) : lane_bytes >= 4;
  const int smallest = !has_instruction ? 16 : lane_bytes >= 4 ? 32 : 16;
  const int width = std::max({smallest, type.bytes(), has_instruction ? table_type.bytes() : 0});
  if (tables.size() == 2 && 2 * table_type.bytes() <= (has_instruction ? width : 16)) {
    Pattern both{.grain = table_type.bytes(), .count = 2, .lanes = {0, Pattern::kSecond}};
    const Value joined = shuffle(builder, both, tables[0], tables[1]);
    return lookup(builder, type, indices, table_type.with_lanes(2 * table_type.lanes), {&joined, 1});
  }

  const Arithmetic lanes(builder, ir::integer_type(type.bits()).with_lanes(width / lane_bytes));
  const std::int64_t last_index = table_type.lanes * std::ssize(tables) - 1;
  if (!has_instruction) {
    if (lane_bytes == 2) {
      const Value twice = lanes.apply(Op::Mul, lanes.apply(Op::And, indices, last_index), 0x0202);
      indices = lanes.apply(Op::Add, twice, 0x0100);
    }
    return lookup_bytes(builder, lanes.as(ir::kI8).type(), indices, table_type.bytes(), tables);
  }
  if (table_type.bytes() < width) {
    // Copies of a table, made before the loop, save wrapping the indices in it.
    const Pattern copies{.grain = table_type.bytes(), .count = width / table_type.bytes()};
    const Value repeated = shuffle(builder, copies, tables[0], tables[0]);
    return lookup(builder, type, indices, table_type.with_lanes(width / lane_bytes), {&repeated, 1});
  }
  if (builder.is_avx512()) {
    if (tables.size() == 1) return lanes.inst(for_lanes(Opcode::Vpermb, type), indices, tables[0]);
    const Inst inst =
        Inst(for_lanes(Opcode::Vpermi2b, type)).tied(indices, width).a(tables[0], width).b(tables[1], width);
    return builder.vector(inst, width);
  }
  const Arithmetic words = lanes.as(ir::kI32);
  if (lane_bytes == 8) {
    constexpr int kEvenLanesTwice = 0xA0;
    const Value twice = words.inst_with_imm(Opcode::Vpshufd, words.apply(Op::Add, indices, indices), kEvenLanesTwice);
    indices = lanes.apply(Op::Or, twice, std::int64_t{1} << 32);
  }
  return TableReader(builder, words, indices).read(Opcode::Vpermd, tables, 8);
}

Value pack_lanes(Builder& builder, Op op, Type type, Value vector, Mask mask) {
  const int width = vector_width(type);
  if (!builder.is_avx512()) {
    // A long lane is two short ones that are chosen together.
    const Value lanes = with_lane_bytes(builder, mask, type.lane_bytes()).value;
    const Value bits = builder.general(Inst(Opcode::Vmovmskps).a(lanes, width), 4);
    const std::int32_t table = builder.static_table(op == Op::Compress ? kCompressTable : kExpandTable);
    const Address row{.base = builder.homed(Bank::General, 8, Home::DataAddress, table), .index = bits, .scale = 8};
    const Value sources = builder.vector(Inst(Opcode::Vpmovzxbd).at(kA, row, 8), 32);
    return builder.vector(Inst(Opcode::Vpermd).a(sources, 32).b(vector, 32), 32);
  }
  if (type.bits() < 32 && !builder.target().has(Feature::Vbmi2)) {
    const Type wide = type.with_element(ir::kI32);
    const Value packed = pack_lanes(builder, op, wide, extend_lanes(builder, wide, type, vector, false), mask);
    return resize_lanes(builder, type, wide, packed, false);
  }
  // Merging into the source, since the zeroing form waits for its destination on Zen 4 and Zen 5.
  const Opcode opcode = for_lanes(op == Op::Compress ? Opcode::Vpcompressb : Opcode::Vpexpandb, type);
  return builder.vector(Inst(opcode).tied(vector, width).a(vector, width).masked(mask.value), width);
}

}  // namespace lanewise::jit
