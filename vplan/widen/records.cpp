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
  for (std::size_t k = 0; k < recipes_.packs.size(); ++k) {
    const RecordPack& pack = recipes_.packs[k];
    if (pack.kind != Kind::Loaded || &recipes_.group_of(pack.fields[0]) != &group) continue;
    const int lanes = lanes_of(pack);
    ir::SmallVector<std::uint8_t, 64> pattern;
    bool is_in_order = true;
    for (int lane = 0; lane < lanes; ++lane) {
      const int field = lane % group.stride;
      const int offset = std::ranges::find(group.members, pack.fields[field], &AccessGroup::Member::access)->offset;
      pattern.push_back(static_cast<std::uint8_t>(lane - field + offset));
      is_in_order &= offset == field;
    }

    packed_[k].clear();
    for (int vector = 0; vector * lanes < lanes_.total() * group.stride; ++vector) {
      const ValueId index = builder_.binary(Op::Add, first, std::int64_t{vector} * lanes);
      const ValueId loaded = lowering_.load(inst.type.with_lanes(lanes), inst.array, lanes_.scalar(inst.args[0]), index,
                                            covered(group, lanes, vector));
      packed_[k].push_back(is_in_order ? loaded : builder_.shuffle(loaded, loaded, pattern));
    }
  }
}

ValueId Memory::packed_piece(int index, int lanes, int piece) {
  const RecordPack& pack = recipes_.packs[index];
  if (pack.kind == Kind::Shared || pack.kind == Kind::Pattern) return spread(pack, lanes, piece);
  const int own_lanes = lanes_of(pack);
  if (lanes > own_lanes) {
    const ValueId low = packed_piece(index, lanes / 2, 2 * piece);
    return lanes_.join(low, packed_piece(index, lanes / 2, 2 * piece + 1));
  }
  return lowering_.slice(packed_[index][piece * lanes / own_lanes], piece * lanes % own_lanes, lanes);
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

void Memory::compute_pack(int index, std::vector<bool>& is_done) {
  const RecordPack& pack = recipes_.packs[index];
  if (pack.kind != Kind::Operation || is_done[index]) return;
  is_done[index] = true;
  for (int operand : pack.operands) compute_pack(operand, is_done);

  ir::Inst inst = recipes_[pack.fields[0]];
  std::array<analysis::Interval, 2> ranges;
  for (int k = 0; k < 2 && ir::is_division(inst.op); ++k) {
    ranges[k] = recipes_.analyses->ranges[inst.args[k]];
    for (ValueId field : pack.fields) ranges[k] = hull(ranges[k], recipes_.analyses->ranges[recipes_[field].args[k]]);
  }
  const int lanes = lanes_of(pack);
  inst.type = inst.type.with_lanes(lanes);
  const bool has_both_signs =
      std::ranges::any_of(pack.fields, [&](ValueId field) { return recipes_[field].op != inst.op; });
  if (has_both_signs) inst.op = Op::FAdd;
  builder_.set_line(inst.line);
  packed_[index].clear();
  for (int piece = 0; piece * lanes < lanes_.total() * std::ssize(pack.fields); ++piece) {
    for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = packed_piece(pack.operands[k], lanes, piece);
    if (has_both_signs) inst.args[1] = negate_subtrahends(pack, inst.args[1], piece);
    packed_[index].push_back(lowering_.emit(inst, ranges[0], ranges[1]));
  }
}

ValueId Memory::negate_subtrahends(const RecordPack& pack, ValueId vector, int piece) {
  const ir::Type type = builder_.type_of(vector);
  const ir::Type bits = type.with_element(ir::integer_type(type.bits()));
  ir::SmallVector<std::int64_t, 16> signs;
  for (int element = piece * type.lanes; element < (piece + 1) * type.lanes; ++element) {
    const bool subtracts = recipes_[pack.fields[element % std::ssize(pack.fields)]].op == Op::FSub;
    signs.push_back(subtracts ? ir::signed_min(bits) : 0);
  }
  const ValueId flipped =
      builder_.binary(Op::Xor, builder_.op(Op::Bitcast, bits, {vector}), builder_.vector_constant(bits, signs));
  return builder_.op(Op::Bitcast, type, {flipped});
}

void Memory::store_pack(const AccessGroup& group, ValueId first) {
  std::vector<bool> is_done(recipes_.packs.size());
  compute_pack(group.pack, is_done);
  const ir::Inst& inst = recipes_[group.members[0].access];
  const int lanes = lanes_of(recipes_.packs[group.pack]);
  for (int vector = 0; vector * lanes < lanes_.total() * group.stride; ++vector) {
    const ValueId index = builder_.binary(Op::Add, first, std::int64_t{vector} * lanes);
    const ValueId value = packed_piece(group.pack, lanes, vector);
    lowering_.store(inst.array, lanes_.scalar(inst.args[0]), index, value, covered(group, lanes, vector));
  }
}

}  // namespace lanewise::vplan
