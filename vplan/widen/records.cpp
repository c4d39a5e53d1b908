// The members of `Memory` that compute records as they lie in memory. Their pieces count fields, not iterations.

#include <algorithm>

#include "vplan/widen/memory.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Values;
using Kind = RecordPack::Kind;

int Memory::lanes_of(const RecordPack& pack) const { return widening_.lanes_at(recipes_.width_of(pack)); }

void Memory::load_packs(const AccessGroup& group, ValueId first) {
  const ir::Inst& inst = recipes_[group.members[0].access];
  Values loaded;
  for (std::size_t k = 0; k < recipes_.packs.size(); ++k) {
    const RecordPack& pack = recipes_.packs[k];
    if (pack.kind != Kind::Loaded || &recipes_.group_of(pack.fields[0]) != &group) continue;
    const int lanes = lanes_of(pack);
    const int vectors = lanes_.total() * group.stride / lanes;
    if (std::ssize(loaded) != vectors) loaded.clear();
    for (auto vector = static_cast<int>(loaded.size()); vector < vectors; ++vector) {
      const ValueId index = builder_.binary(Op::Add, first, std::int64_t{vector} * lanes);
      loaded.push_back(lowering_.load(inst.type.with_lanes(lanes), inst.array, lanes_.scalar(inst.args[0]), index,
                                      covered(group, lanes, vector)));
    }
    packed_[k] = loaded;
  }
}

ValueId Memory::reorder_fields(const RecordPack& pack, ValueId loaded) {
  const AccessGroup& group = recipes_.group_of(pack.fields[0]);
  ir::SmallVector<std::uint8_t, 64> pattern;
  bool is_in_order = true;
  for (int lane = 0; lane < lanes_of(pack); ++lane) {
    const int field = lane % group.stride;
    const int offset = std::ranges::find(group.members, pack.fields[field], &AccessGroup::Member::access)->offset;
    pattern.push_back(static_cast<std::uint8_t>(lane - field + offset));
    is_in_order &= offset == field;
  }
  return is_in_order ? loaded : builder_.shuffle(loaded, loaded, pattern);
}

ValueId Memory::packed_piece(int index, int lanes, int piece) {
  const RecordPack& pack = recipes_.packs[index];
  if (pack.kind == Kind::Shared || pack.kind == Kind::Pattern) return spread(pack, lanes, piece);
  const int own_lanes = lanes_of(pack);
  if (lanes > own_lanes) {
    const ValueId low = packed_piece(index, lanes / 2, 2 * piece);
    return lanes_.join(low, packed_piece(index, lanes / 2, 2 * piece + 1));
  }
  const int own_piece = piece * lanes / own_lanes;
  if (packed_[index][own_piece] == ValueId::none) packed_[index][own_piece] = compute_piece(pack, own_piece);
  const ValueId whole = packed_[index][own_piece];
  return lowering_.slice(pack.kind == Kind::Loaded ? reorder_fields(pack, whole) : whole, piece * lanes % own_lanes,
                         lanes);
}

ValueId Memory::spread(const RecordPack& pack, int lanes, int piece) {
  const int stride = static_cast<int>(pack.fields.size());
  const ValueId first = pack.fields[0];
  if (pack.kind == Kind::Shared && recipes_.shape(first).is_uniform()) return lanes_.piece(first, lanes, 0);

  ir::SmallVector<int, 64> from;
  for (int element = piece * lanes; element < (piece + 1) * lanes; ++element) {
    from.push_back(pack.kind == Kind::Shared ? element / stride % lanes : element % stride);
  }
  if (pack.kind == Kind::Shared) return lanes_.permute(std::array{lanes_.piece(first, lanes, piece / stride)}, from);

  Values sources;
  for (int field = 0; field < stride; ++field) {
    const ValueId scalar = lanes_.scalar(pack.fields[field]);
    if (field % lanes == 0) {
      sources.push_back(lanes_.broadcast(scalar, lanes));
    } else {
      sources.back() =
          builder_.op(Op::Insert, builder_.type_of(sources.back()), {sources.back(), scalar}, field % lanes);
    }
  }
  return lanes_.permute(sources, from);
}

ValueId Memory::compute_piece(const RecordPack& pack, int piece) {
  ir::Inst inst = recipes_[pack.fields[0]];
  std::array<analysis::Interval, 2> ranges;
  for (int k = 0; k < 2 && ir::is_division(inst.op); ++k) {
    ranges[k] = recipes_.analyses->ranges[inst.args[k]];
    for (ValueId field : pack.fields) ranges[k] = hull(ranges[k], recipes_.analyses->ranges[recipes_[field].args[k]]);
  }
  inst.type = inst.type.with_lanes(lanes_of(pack));
  for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = packed_piece(pack.operands[k], inst.type.lanes, piece);
  builder_.set_line(inst.line);
  if (std::ranges::any_of(pack.fields, [&](ValueId field) { return recipes_[field].op != inst.op; })) {
    return builder_.op(Op::Fma, inst.type, {inst.args[1], signs_of(pack, inst.type, piece), inst.args[0]});
  }
  return lowering_.emit(inst, ranges[0], ranges[1]);
}

ValueId Memory::signs_of(const RecordPack& pack, ir::Type type, int piece) {
  ir::SmallVector<std::int64_t, 16> signs;
  for (int element = piece * type.lanes; element < (piece + 1) * type.lanes; ++element) {
    const bool subtracts = recipes_[pack.fields[element % std::ssize(pack.fields)]].op == Op::FSub;
    signs.push_back(builder_[builder_.float_constant(type.element(), subtracts ? -1 : 1)].imm);
  }
  return builder_.vector_constant(type, signs);
}

/// Each vector is computed as it is stored, which holds few registers.
void Memory::store_pack(const AccessGroup& group, ValueId first) {
  for (std::size_t k = 0; k < recipes_.packs.size(); ++k) {
    const RecordPack& pack = recipes_.packs[k];
    if (pack.kind == Kind::Operation)
      packed_[k] = Values(lanes_.total() * pack.fields.size() / lanes_of(pack), ValueId::none);
  }
  const ir::Inst& inst = recipes_[group.members[0].access];
  const int lanes = lanes_of(recipes_.packs[group.pack]);
  for (int vector = 0; vector * lanes < lanes_.total() * group.stride; ++vector) {
    const ValueId index = builder_.binary(Op::Add, first, std::int64_t{vector} * lanes);
    const ValueId value = packed_piece(group.pack, lanes, vector);
    lowering_.store(inst.array, lanes_.scalar(inst.args[0]), index, value, covered(group, lanes, vector));
  }
}

}  // namespace lanewise::vplan
