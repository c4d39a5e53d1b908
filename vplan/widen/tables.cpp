// The members of `Memory` for small tables, which stay in registers.

#include <bit>

#include "vplan/widen/memory.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::Values;

namespace {

constexpr ValueId kNone = ValueId::none;

/// One lookup reads two registers, and a higher bit of the index chooses among the lookups.
ValueId read_table(ir::Builder& builder, Type type, std::span<const ValueId> registers, ValueId indices) {
  if (registers.size() == 1) return builder.op(Op::Lookup, type, {indices, registers[0]});
  if (registers.size() == 2) return builder.op(Op::Lookup, type, {indices, registers[0], registers[1]});
  const std::size_t half = std::bit_ceil(registers.size()) / 2;
  const ValueId low = read_table(builder, type, registers.first(half), indices);
  const ValueId high = read_table(builder, type, registers.subspan(half), indices);
  const auto bit = static_cast<std::int64_t>(half * builder.type_of(registers[0]).lanes);
  return builder.select(builder.binary(Op::Eq, builder.binary(Op::And, indices, bit), 0), low, high);
}

}  // namespace

void Memory::load_table(ValueId access) {
  const ir::Inst& inst = recipes_[access];
  const std::int64_t extent = recipes_[recipes_[inst.args[1]].args[3]].imm;
  const int lanes = std::min(static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(extent))),
                             widening_.target.vector_bytes / inst.type.bytes());
  Table& table = tables_.emplace_back(Table{access});
  for (std::int64_t first = 0; first < extent; first += lanes) {
    const bool is_whole = first + lanes <= extent;
    const ValueId mask =
        is_whole ? kNone : builder_.op(Op::LanesBelow, ir::kBool.with_lanes(lanes), {builder_.i64(extent)}, first);
    table.parts.push_back(lowering_.load(inst.type.with_lanes(lanes), inst.array, lanes_.scalar(inst.args[0]),
                                         builder_.i64(first), mask));
  }
}

void Memory::look_up(ValueId access) {
  const ir::Inst& inst = recipes_[access];
  const Values& registers = std::ranges::find(tables_, access, &Table::access)->parts;
  const auto entries = static_cast<int>(builder_.type_of(registers[0]).lanes * std::bit_ceil(registers.size()));
  const IndexParts parts = split_index(recipes_, inst.args[1]);
  const ValueId subscript = parts.narrow != kNone ? parts.narrow : recipes_[inst.args[1]].args[1];
  const Type type = inst.type.with_lanes(lanes_.lanes_of(access));
  Values found;
  for (int k = 0; k * type.lanes < lanes_.total(); ++k) {
    ValueId indices = lanes_.resized_piece(subscript, type.with_element(ir::integer_type(type.bits())), false, k);
    // The lookup wraps its indices anyway.
    const ir::Inst& wrap = builder_[indices];
    if (wrap.op == Op::And && builder_.function().constant(wrap.args[1]) == entries - 1) indices = wrap.args[0];
    found.push_back(read_table(builder_, type, registers, indices));
  }
  lanes_.set_pieces(access, found);
}

}  // namespace lanewise::vplan
