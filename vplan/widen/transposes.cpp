// The members of `Memory` for lanes that each have a short row somewhere: whole rows move, and registers transpose
// them.

#include "vplan/widen/memory.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Values;
using Pattern = ir::SmallVector<std::uint8_t, 64>;

namespace {

/// One round of a perfect shuffle of all the lanes, or of its inverse.
Values riffle(ir::Builder& builder, const Values& vectors, bool is_inverse) {
  const int lanes = builder.type_of(vectors[0]).lanes;
  const std::size_t half = vectors.size() / 2;
  Values result(vectors.size(), ValueId::none);
  for (int side = 0; side < 2; ++side) {
    Pattern pattern;
    for (int lane = 0; lane < lanes; ++lane) {
      pattern.push_back(
          static_cast<std::uint8_t>(is_inverse ? 2 * lane + side : lane % 2 * lanes + side * lanes / 2 + lane / 2));
    }
    for (std::size_t k = 0; k < half; ++k) {
      if (is_inverse)
        result[side * half + k] = builder.shuffle(vectors[2 * k], vectors[2 * k + 1], pattern);
      else
        result[2 * k + side] = builder.shuffle(vectors[k], vectors[half + k], pattern);
    }
  }
  return result;
}

}  // namespace

Values transpose(ir::Builder& builder, Values vectors, bool to_fields) {
  for (std::size_t done = 1; done < vectors.size(); done *= 2) vectors = riffle(builder, vectors, to_fields);
  return vectors;
}

/// An idle lane borrows the row of the last active one.
ValueId Memory::row_of(const AccessGroup& group, int lane) {
  const AccessGroup::Member leader = group.members[0];
  const ValueId index = recipes_[leader.access].args[1];
  ValueId row = builder_.i64(lane);
  if (lanes_.is_masked() && lane > 0)
    row = builder_.binary(Op::UMin, builder_.binary(Op::Add, lanes_.count(), -1), row);
  return builder_.binary(Op::Add, lanes_.lane_value(index, row), -leader.offset);
}

void Memory::load_rows(const AccessGroup& group) {
  const ir::Inst& inst = recipes_[group.members[0].access];
  const int lanes = widening_.lanes_at(inst.type.bits());
  std::vector<Values> fields(group.span);
  for (int first = 0; first < lanes_.total(); first += lanes) {
    Values rows;
    for (int lane = first; lane < first + lanes; ++lane) {
      rows.push_back(lowering_.load(inst.type.with_lanes(group.span), inst.array, lanes_.scalar(inst.args[0]),
                                    row_of(group, lane)));
    }
    while (std::ssize(rows) > group.span) {
      for (std::size_t k = 0; k < rows.size() / 2; ++k) rows[k] = lanes_.join(rows[2 * k], rows[2 * k + 1]);
      rows.resize(rows.size() / 2);
    }
    const Values columns = transpose(builder_, rows, true);
    for (int field = 0; field < group.span; ++field) fields[field].push_back(columns[field]);
  }
  for (const AccessGroup::Member& member : group.members) lanes_.set_pieces(member.access, fields[member.offset]);
}

void Memory::store_rows(const AccessGroup& group) {
  const ir::Inst& inst = recipes_[group.members[0].access];
  const int lanes = widening_.lanes_at(recipes_.element_of(group.members[0].access).bits());
  const int rows_in_vector = lanes / group.span;
  // In a masked step the last lane goes first, so that what idle lanes store is overwritten.
  const auto nth = [&](int k, int count) { return lanes_.is_masked() ? count - 1 - k : k; };
  for (int k = 0; k * lanes < lanes_.total(); ++k) {
    const int piece = nth(k, lanes_.total() / lanes);
    Values columns(group.span, ValueId::none);
    for (const AccessGroup::Member& member : group.members)
      columns[member.offset] = lanes_.piece(recipes_[member.access].args[2], lanes, piece);
    const Values rows = transpose(builder_, columns, false);
    for (int j = 0; j < lanes; ++j) {
      const int lane = nth(j, lanes);
      const ValueId row = lowering_.slice(rows[lane / rows_in_vector], lane % rows_in_vector * group.span, group.span);
      lowering_.store(inst.array, lanes_.scalar(inst.args[0]), row_of(group, piece * lanes + lane), row);
    }
  }
}

}  // namespace lanewise::vplan
