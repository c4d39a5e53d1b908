// Interleave groups: accesses to the fields of one record, done together as whole vectors and shuffles.
//
//     memory   r0 g0 b0 r1 | g1 b1 r2 g2 | b2 r3 g3 b3        InterleavedLoad, three fields
//     Field 0  r0 r1 r2 r3      Field 1  g0 g1 g2 g3      Field 2  b0 b1 b2 b3
//
// A group's operands are (base, index of the first record's first field) and, for a store, a value for each field that
// it has. `fields` is the length of a record, and `imm` has a bit for each field in the group; the others are gaps.
// Follows Nuzman, Rosen and Zaks, PLDI 2006.

#include <bit>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/interleave.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;
using Places = ir::SmallVector<int, 64>;

namespace {

/// The gap after a record's last field in the group.
int trailing_gap(const Recipe& group) {
  return group.fields - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(group.imm)));
}

}  // namespace

ValueId covered(Step& step, const Recipe& group, int vector) {
  if (!step.is_masked()) return ValueId::none;
  Emitter& out = step.out;
  const int lanes = step.lanes_of(group);
  const ValueId elements = out.binary(Op::Add, out.binary(Op::Mul, step.count(), group.fields), -trailing_gap(group));
  return out.op(Op::LanesBelow, ir::kBool.with_lanes(lanes), {elements}, std::int64_t{vector} * lanes);
}

void price_whole_vectors(Bill& bill, const Recipe& group) {
  const Type type = bill.type_of(group);
  if (bill.is_masked) bill.emit({Op::LanesBelow, bill.mask_type(type.lanes)}, bill.pieces_of(group));
  bill.latency += bill.emit({group.op, type, {}, bill.is_masked}, bill.pieces_of(group));
}

// InterleavedLoad: the records as they lie in memory.
namespace {

/// The gap after the last record may lie outside the array, so the last vector ends early and overlaps its neighbour.
int start_of(const Step& step, const Recipe& group, int vector) {
  const int lanes = step.lanes_of(group);
  const int last_start = step.lanes * group.fields - trailing_gap(group) - lanes;
  return step.is_masked() ? vector * lanes : std::min(vector * lanes, last_start);
}

ValueId load_vector(Step& step, RecipeId id, int lanes, int vector) {
  const Recipe& group = step.plan[id];
  const ValueId index = step.out.binary(Op::Add, step.scalar(group.index()), start_of(step, group, vector));
  return step.out.load(group.element.with_lanes(lanes), group.array, step.scalar(group.base()), index,
                       covered(step, group, vector));
}

}  // namespace
const Behavior behaviors::kInterleavedLoad{"us", price_whole_vectors, nullptr, load_vector};

// Field (InterleavedLoad): field `imm` of each record.
namespace {

void price_field(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const int shuffles = shuffles_to_permute(std::min<int>(bill.plan[recipe.operands[0]].fields, type.lanes));
  bill.latency = bill.emit({Op::Shuffle, type}, shuffles * bill.pieces_of(recipe));
}

ValueId pick_field(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  const Recipe& group = step.plan[recipe.operands[0]];
  const int first_vector = index * group.fields;
  Values vectors;
  for (int k = 0; k < group.fields; ++k) vectors.push_back(step.piece(recipe.operands[0], lanes, first_vector + k));
  Places from;
  for (int lane = 0; lane < lanes; ++lane) {
    const int element = (index * lanes + lane) * group.fields + static_cast<int>(recipe.imm);
    const int vector = element / lanes;
    from.push_back((vector - first_vector) * lanes + element - start_of(step, group, vector));
  }
  return permute(step.out, vectors, from);
}

}  // namespace
const Behavior behaviors::kField{"v", price_field, nullptr, pick_field};

// TransposingLoad: for records of a power of two of fields without gaps, all fields at once in fewer shuffles.
namespace {

void price_transposing(Bill& bill, const Recipe& group) {
  price_whole_vectors(bill, group);
  const int shuffles = bill.pieces_of(group) / group.fields * shuffles_to_transpose(group.fields);
  bill.latency += bill.emit({Op::Shuffle, bill.type_of(group)}, shuffles);
}

void execute_transposing_load(Step& step, RecipeId id) {
  const Recipe& group = step.plan[id];
  Values vectors;
  for (int k = 0; k < step.pieces_of(group); ++k) vectors.push_back(load_vector(step, id, step.lanes_of(id), k));
  Values columns;
  for (std::size_t first = 0; first < vectors.size(); first += group.fields) {
    columns.append(transpose(step.out, Values(std::span(vectors).subspan(first, group.fields)), /*to_fields=*/true));
  }
  step.set_pieces(id, columns);
}

}  // namespace
const Behavior behaviors::kTransposingLoad{"us", price_transposing, execute_transposing_load};

// Column (TransposingLoad or RowLoad): field `imm`, which the group has made a vector of already.
namespace {

ValueId pick_column(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  const RecipeId group = recipe.operands[0];
  return step.piece(group, lanes, index * step.plan[group].fields + static_cast<int>(recipe.imm));
}

}  // namespace
const Behavior behaviors::kColumn{"v", costs_nothing, nullptr, pick_column};

// InterleavedStore and TransposingStore: the reverse. Gaps, and the records outside the group's mask, are masked off.
namespace {

/// Which value of the group goes to an element of a run of records; negative for a gap.
int value_for(const Recipe& group, int element) {
  const int field = element % group.fields;
  const auto present = static_cast<std::uint64_t>(group.imm);
  return (present >> field & 1) != 0 ? std::popcount(present & ((1U << field) - 1)) : -1;
}

bool has_gaps(const Recipe& group) { return std::ssize(group.operands) - 2 < group.fields; }

/// How many of the group's values reach the `vector`-th vector of a run of records.
int values_in_vector(const Recipe& group, int lanes, int vector) {
  int count = 0;
  for (int lane = 0; lane < std::min<int>(lanes, group.fields); ++lane) {
    count += value_for(group, vector * lanes + lane) >= 0 ? 1 : 0;
  }
  return count;
}

/// The records of a run, as many in a vector as a register holds.
Type vector_of_records(const Geometry& geometry, const Recipe& group) {
  const int bits = group.element.bits() * group.fields;
  return ir::integer_type(bits).with_lanes(std::min(geometry.lanes_of(group), geometry.lanes_at(bits)));
}

void price_masked_records(Bill& bill, const Recipe& group) {
  const Type records = vector_of_records(bill, group);
  const int vectors = bill.lanes / records.lanes;
  const int joins = bill.pieces_of(group) - vectors;
  bill.active(group.mask, records.lanes);
  bill.latency =
      bill.emit({Op::Shuffle, bill.type_of(group)}, bill.pieces_of(group) * shuffles_to_permute(group.fields) + joins);
  bill.emit({Op::Store, records, {}, true}, vectors);
}

void price_interleaved_store(Bill& bill, const Recipe& group) {
  if (masks_whole_records(group)) return price_masked_records(bill, group);
  const Type type = bill.type_of(group);
  const Type mask = bill.mask_type(type.lanes);
  const int runs = bill.lanes / type.lanes;
  const int masks = (bill.is_masked ? 1 : 0) + (has_gaps(group) ? 1 : 0) + (group.is_masked() ? 1 : 0);
  for (int vector = 0; vector < group.fields; ++vector) {
    const int values = values_in_vector(group, type.lanes, vector);
    if (values == 0) continue;
    if (bill.is_masked) bill.emit({Op::LanesBelow, mask}, runs);
    if (has_gaps(group)) bill.emit({Op::MaskFromBits, mask}, runs, /*repeats=*/0);
    if (group.is_masked()) bill.emit({Op::Shuffle, mask}, runs);
    bill.emit({Op::And, mask}, runs * std::max(0, masks - 1));
    bill.latency = bill.emit({Op::Shuffle, type}, runs * shuffles_to_permute(values));
    bill.emit({Op::Store, type, {}, masks > 0}, runs);
  }
}

/// The mask for the `vector`-th vector of the `run`-th run of records, or none.
ValueId mask_of_vector(Step& step, const Recipe& group, int run, int vector) {
  Emitter& out = step.out;
  const int lanes = step.lanes_of(group);
  Places records;
  std::uint64_t written = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    records.push_back((vector * lanes + lane) / group.fields);
    if (value_for(group, vector * lanes + lane) >= 0) written |= std::uint64_t{1} << lane;
  }
  ValueId mask = covered(step, group, run * group.fields + vector);
  const auto restrict_to = [&](ValueId more) { mask = mask == ValueId::none ? more : out.binary(Op::And, mask, more); };
  if (has_gaps(group)) {
    restrict_to(out.op(Op::MaskFromBits, ir::kBool.with_lanes(lanes), {out.i64(static_cast<std::int64_t>(written))}));
  }
  if (group.is_masked()) restrict_to(permute(out, std::array{step.piece(group.mask, lanes, run)}, records));
  return mask;
}

Values stored_values(Step& step, const Recipe& group, int run) {
  Values values;
  for (RecipeId value : std::span(group.operands).subspan(2)) {
    values.push_back(step.piece(value, step.lanes_of(group), run));
  }
  return values;
}

void store_vector(Step& step, const Recipe& group, int vector, ValueId value, ValueId mask) {
  const std::int64_t offset = std::int64_t{vector} * step.lanes_of(group);
  const ValueId index = step.out.binary(Op::Add, step.scalar(group.index()), offset);
  step.out.store(group.array, step.scalar(group.base()), index, value, mask);
}

ValueId interleaved(Step& step, const Recipe& group, const Values& values, int vector) {
  const int lanes = step.lanes_of(group);
  Places from;
  for (int element = vector * lanes; element < (vector + 1) * lanes; ++element) {
    const int value = value_for(group, element);
    from.push_back(value < 0 ? -1 : value * lanes + element / group.fields);
  }
  return permute(step.out, values, from);
}

void store_masked_records(Step& step, const Recipe& group, int run) {
  Emitter& out = step.out;
  const Values values = stored_values(step, group, run);
  Values vectors;
  for (int vector = 0; vector < group.fields; ++vector) vectors.push_back(interleaved(step, group, values, vector));
  const Type records = vector_of_records(step, group);
  while (std::ssize(vectors) * records.lanes > step.lanes_of(group)) {
    for (std::size_t k = 0; k < vectors.size() / 2; ++k) vectors[k] = out.join(vectors[2 * k], vectors[2 * k + 1]);
    vectors.resize(vectors.size() / 2);
  }
  const ValueId address = out.address(step.scalar(group.base()), step.scalar(group.index()), group.element.bytes());
  int piece = run * static_cast<int>(vectors.size());
  for (ValueId vector : vectors) {
    const ValueId mask = step.active(group.mask, records.lanes, piece);
    out.store(group.array, address, out.i64(std::int64_t{piece} * records.lanes),
              out.builder.op(Op::Bitcast, records, {vector}), mask);
    ++piece;
  }
}

void execute_interleaved_store(Step& step, RecipeId id) {
  const Recipe& group = step.plan[id];
  const int lanes = step.lanes_of(id);
  for (int run = 0; run * lanes < step.lanes; ++run) {
    if (masks_whole_records(group)) {
      store_masked_records(step, group, run);
      continue;
    }
    const Values values = stored_values(step, group, run);
    for (int vector = 0; vector < group.fields; ++vector) {
      if (values_in_vector(group, lanes, vector) == 0) continue;
      const ValueId mask = mask_of_vector(step, group, run, vector);
      store_vector(step, group, run * group.fields + vector, interleaved(step, group, values, vector), mask);
    }
  }
}

void execute_transposing_store(Step& step, RecipeId id) {
  const Recipe& group = step.plan[id];
  for (int run = 0; run * step.lanes_of(id) < step.lanes; ++run) {
    int vector = run * group.fields;
    for (ValueId records : transpose(step.out, stored_values(step, group, run), /*to_fields=*/false)) {
      store_vector(step, group, vector, records, covered(step, group, vector));
      ++vector;
    }
  }
}

}  // namespace
const Behavior behaviors::kInterleavedStore{"usvv*", price_interleaved_store, execute_interleaved_store};
const Behavior behaviors::kTransposingStore{"usvv*", price_transposing, execute_transposing_store};

// RowLoad and RowStore: the records lie far apart, so each lane moves its own short row, and registers transpose them.
// Shuffles within 16 bytes are the cheap ones, so rows move in pieces of at most that, each to the block of its lane.
namespace {

struct RowPieces {
  RowPieces(const Recipe& group, int lanes)
      : block(std::min(lanes, kBlockBytes / group.element.bytes())),
        length(std::min<int>(group.fields, block)),
        in_row(group.fields / length),
        in_vector(lanes / length) {}

  /// The lane whose piece comes at `place` in one of the `length` vectors that are transposed together.
  int lane_at(int vector, int place) const {
    const int in_block = block / length;
    return place / in_block * block + vector * in_block + place % in_block;
  }

  static constexpr int kBlockBytes = 16;

  int block;  // In lanes, as is `length`.
  int length;
  int in_row;
  int in_vector;
};

void price_rows(Bill& bill, const Recipe& group) {
  const Type type = bill.type_of(group);
  const RowPieces pieces(group, type.lanes);
  const int runs = bill.lanes / type.lanes;
  bill.scalar(static_cast<float>(bill.is_masked ? 4 * bill.lanes : 0));
  bill.latency = bill.emit({group.op, type.with_lanes(pieces.length)}, bill.lanes * pieces.in_row);
  bill.latency +=
      bill.emit({Op::Shuffle, type}, runs * pieces.in_row * shuffles_to_transpose(pieces.length), /*repeats=*/0.5F);
  // Pieces are joined into vectors, or cut from them.
  const int moves = group.op == Op::Load || pieces.in_vector == 1 ? pieces.in_vector - 1 : pieces.in_vector;
  bill.emit({Op::Shuffle, type}, runs * group.fields * moves, /*repeats=*/0.25F);
}

/// An idle lane borrows the row of the last active one.
ValueId row_of(Step& step, const Recipe& group, int lane) {
  Emitter& out = step.out;
  ValueId row = out.i64(lane);
  if (step.is_masked() && lane > 0) row = out.binary(Op::UMin, out.binary(Op::Add, step.count(), -1), row);
  return value_in_lane(step, group.index(), row);
}

void execute_row_load(Step& step, RecipeId id) {
  const Recipe& group = step.plan[id];
  const int lanes = step.lanes_of(id);
  const RowPieces pieces(group, lanes);
  const Type piece_type = group.element.with_lanes(pieces.length);
  Values columns;
  for (int first = 0; first < step.lanes; first += lanes) {
    for (int field = 0; field < group.fields; field += pieces.length) {
      Values vectors;
      for (int vector = 0; vector < pieces.length; ++vector) {
        Values parts;
        for (int place = 0; place < pieces.in_vector; ++place) {
          const ValueId index =
              step.out.binary(Op::Add, row_of(step, group, first + pieces.lane_at(vector, place)), field);
          parts.push_back(step.out.load(piece_type, group.array, step.scalar(group.base()), index));
        }
        vectors.push_back(join_all(step.out, parts));
      }
      columns.append(transpose_in_blocks(step.out, vectors, pieces.block, /*to_fields=*/true));
    }
  }
  step.set_pieces(id, columns);
}

void execute_row_store(Step& step, RecipeId id) {
  const Recipe& group = step.plan[id];
  const int lanes = step.lanes_of(id);
  const RowPieces pieces(group, lanes);
  const int runs = step.lanes / lanes;
  const int in_block = pieces.block / pieces.length;
  // In a masked step the last lane goes first, so that what idle lanes store is overwritten.
  const auto nth = [&](int k, int count) { return step.is_masked() ? count - 1 - k : k; };
  for (int k = 0; k < runs; ++k) {
    const int run = nth(k, runs);
    const Values values = stored_values(step, group, run);
    Values vectors;
    for (int field = 0; field < group.fields; field += pieces.length) {
      const Values columns{std::span(values).subspan(field, pieces.length)};
      vectors.append(transpose_in_blocks(step.out, columns, pieces.block, /*to_fields=*/false));
    }
    for (int j = 0; j < lanes; ++j) {
      const int lane = nth(j, lanes);
      const int place = lane / pieces.block * in_block + lane % in_block;
      for (int field = 0; field < group.fields; field += pieces.length) {
        const ValueId piece =
            step.out.slice(vectors[field + lane % pieces.block / in_block], place * pieces.length, pieces.length);
        const ValueId index = step.out.binary(Op::Add, row_of(step, group, run * lanes + lane), field);
        step.out.store(group.array, step.scalar(group.base()), index, piece);
      }
    }
  }
}

}  // namespace
const Behavior behaviors::kRowLoad{"us", price_rows, execute_row_load};
const Behavior behaviors::kRowStore{"usvv*", price_rows, execute_row_store};

}  // namespace lanewise::vplan
