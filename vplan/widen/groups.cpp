// The members of `Memory` that turn records into one vector for each field, and back.

#include "vplan/widen/memory.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Values;
using Places = ir::SmallVector<int, 64>;

namespace {

bool is_quicker_transposed(const AccessGroup& group, int lanes) {
  return (group.stride == 4 || group.stride == 8) && std::ssize(group.members) == group.stride && lanes >= group.stride;
}

}  // namespace

ValueId Memory::covered(const AccessGroup& group, int lanes, int vector) {
  if (!lanes_.is_masked()) return ValueId::none;
  const ValueId records = lowering_.binary(Op::Mul, lanes_.count(), builder_.i64(group.stride));
  const ValueId elements = builder_.binary(Op::Add, records, group.span - group.stride);
  return builder_.op(Op::LanesBelow, ir::kBool.with_lanes(lanes), {elements}, std::int64_t{vector} * lanes);
}

void Memory::load_group(const AccessGroup& group) {
  const AccessGroup::Member leader = group.members[0];
  const ir::Inst& inst = recipes_[leader.access];
  const int lanes = widening_.lanes_at(inst.type.bits());
  const ValueId base = lanes_.scalar(inst.args[0]);
  const ValueId first = builder_.binary(Op::Add, lanes_.scalar(inst.args[1]), -leader.offset);
  load_packs(group, first);
  if (!recipes_.is_taken_apart(group)) return;

  // The gap after the last record may lie outside the array, so the last vector ends early and overlaps its neighbour.
  const int vectors = lanes_.total() / lanes * group.stride;
  const int last_start = lanes_.is_masked() ? INT32_MAX : vectors * lanes - (group.stride - group.span) - lanes;
  const auto start_of = [&](int vector) { return std::min(vector * lanes, last_start); };
  Values loaded;
  for (int vector = 0; vector < vectors; ++vector) {
    const ValueId index = builder_.binary(Op::Add, first, start_of(vector));
    loaded.push_back(
        lowering_.load(inst.type.with_lanes(lanes), inst.array, base, index, covered(group, lanes, vector)));
  }
  if (is_quicker_transposed(group, lanes)) {
    std::vector<Values> fields(group.stride);
    for (int first_vector = 0; first_vector < vectors; first_vector += group.stride) {
      const Values columns = transpose(builder_, Values(std::span(loaded).subspan(first_vector, group.stride)), true);
      for (int field = 0; field < group.stride; ++field) fields[field].push_back(columns[field]);
    }
    for (const AccessGroup::Member& member : group.members) lanes_.set_pieces(member.access, fields[member.offset]);
    return;
  }
  for (const AccessGroup::Member& member : group.members) {
    Values pieces;
    for (int k = 0; k * lanes < lanes_.total(); ++k) {
      Places from;
      for (int lane = 0; lane < lanes; ++lane) {
        const int element = (k * lanes + lane) * group.stride + member.offset;
        const int vector = element / lanes;
        from.push_back((vector - k * group.stride) * lanes + element - start_of(vector));
      }
      pieces.push_back(
          lanes_.permute(std::span(loaded).subspan(static_cast<std::size_t>(k) * group.stride, group.stride), from));
    }
    lanes_.set_pieces(member.access, pieces);
  }
}

void Memory::store_group(const AccessGroup& group) {
  const AccessGroup::Member leader = group.members[0];
  const ir::Inst& inst = recipes_[leader.access];
  const int lanes = widening_.lanes_at(recipes_.element_of(leader.access).bits());
  const ir::Type mask_type = ir::kBool.with_lanes(lanes);
  const ValueId base = lanes_.scalar(inst.args[0]);
  const ValueId first = builder_.binary(Op::Add, lanes_.scalar(inst.args[1]), -leader.offset);
  const ValueId own_mask = recipes_.mask_of(leader.access);
  if (group.pack >= 0) {
    store_pack(group, first);
    return;
  }

  for (int k = 0; k * lanes < lanes_.total(); ++k) {
    Values fields;
    for (const AccessGroup::Member& member : group.members)
      fields.push_back(lanes_.piece(recipes_[member.access].args[2], lanes, k));
    Values transposed;
    if (is_quicker_transposed(group, lanes)) {
      transposed = fields;
      for (std::size_t field = 0; field < fields.size(); ++field)
        transposed[group.members[field].offset] = fields[field];
      transposed = transpose(builder_, transposed, false);
    }
    for (int part = 0; part < group.stride; ++part) {
      Places from;
      Places records;
      std::uint64_t written = 0;
      for (int lane = 0; lane < lanes; ++lane) {
        const int element = part * lanes + lane;
        const auto* member = std::ranges::find(group.members, element % group.stride, &AccessGroup::Member::offset);
        const bool is_gap = member == group.members.end();
        records.push_back(element / group.stride);
        from.push_back(is_gap ? -1 : static_cast<int>(member - group.members.begin()) * lanes + records.back());
        written |= std::uint64_t{is_gap ? 0U : 1U} << lane;
      }
      if (written == 0) continue;
      const int vector = k * group.stride + part;
      ValueId mask = covered(group, lanes, vector);
      const auto restrict_to = [&](ValueId more) {
        mask = mask == ValueId::none ? more : builder_.binary(Op::And, mask, more);
      };
      if (std::ssize(group.members) < group.stride) {
        restrict_to(builder_.op(Op::MaskFromBits, mask_type, {builder_.i64(static_cast<std::int64_t>(written))}));
      }
      if (own_mask != ValueId::none) restrict_to(lanes_.permute(std::array{lanes_.piece(own_mask, lanes, k)}, records));
      lowering_.store(inst.array, base, builder_.binary(Op::Add, first, std::int64_t{vector} * lanes),
                      transposed.empty() ? lanes_.permute(fields, from) : transposed[part], mask);
    }
  }
}

}  // namespace lanewise::vplan
