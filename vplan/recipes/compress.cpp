// Accesses in which the lanes of a mask take neighbouring elements, one after another from the index.

#include <bit>
#include <numeric>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/masks.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

namespace {

ValueId first_lanes(Emitter& out, Type type, ValueId count) {
  return out.op(Op::LanesBelow, type.with_element(ir::kBool), {count});
}

/// For so many pieces: counting the lanes of each, moving them, and a masked access of as many.
void price_masked_access(Bill& bill, const Recipe& recipe, int pieces) {
  const Type type = bill.type_of(recipe);
  bill.scalar(2 * static_cast<float>(pieces));
  bill.latency += bill.emit({Op::MaskBits, bill.mask_type(type.lanes)}, pieces) + 2;
  bill.latency += bill.emit({Op::LanesBelow, bill.mask_type(type.lanes)}, pieces);
  bill.latency += bill.emit({recipe.op, type, {}, true}, pieces);
  bill.latency += bill.emit({recipe.op == Op::Load ? Op::Expand : Op::Compress, type}, pieces);
}

}  // namespace

// ExpandLoad (base, index).
namespace {

void price_expand(Bill& bill, const Recipe& recipe) {
  bill.active(recipe.mask, bill.lanes_of(recipe));
  price_masked_access(bill, recipe, bill.pieces_of(recipe));
}

void execute_expand(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Type type = step.type_of(recipe);
  ValueId index = step.scalar(recipe.index());
  Values loaded;
  for (int k = 0; k < step.pieces_of(recipe); ++k) {
    const ValueId chosen = step.active(recipe.mask, type.lanes, k);
    const ValueId count = population(out, std::array{chosen});
    const ValueId packed =
        out.load(type, recipe.array, step.scalar(recipe.base()), index, first_lanes(out, type, count));
    loaded.push_back(out.op(Op::Expand, type, {packed, chosen}));
    index = out.binary(Op::Add, index, count);
  }
  step.set_pieces(id, loaded);
}

}  // namespace
const Behavior behaviors::kExpandLoad{"uu", price_expand, execute_expand};

// The compressing stores take (base, index, written, value, then a value and a mask for each further slot). `written`
// counts the elements that the loop has stored so far, and `imm` is 1 to go up from the index or -1 to go down.
// Several slots are first interleaved, as the fields of a record would be.
namespace {

constexpr std::size_t kFirstSlot = 3;

int slots_of(const Recipe& store) { return static_cast<int>(store.operands.size() - kFirstSlot + 1) / 2; }
int padded_slots_of(const Recipe& store) { return static_cast<int>(std::bit_ceil(1U * slots_of(store))); }
RecipeId value_of_slot(const Recipe& store, int slot) { return store.operands[kFirstSlot + std::max(0, 2 * slot - 1)]; }
RecipeId mask_of_slot(const Recipe& store, int slot) {
  return slot == 0 ? store.mask : store.operands[kFirstSlot + 2 * slot];
}

/// A vector of elements in the order in which they are offered, and those of them that are kept.
struct Offer {
  ValueId values;
  ValueId kept;
};
using Offers = ir::SmallVector<Offer, 8>;

/// Gives the number of offers.
int price_offers(Bill& bill, const Recipe& store) {
  const Type type = bill.type_of(store);
  const int pieces = bill.pieces_of(store);
  const int slots = padded_slots_of(store);
  for (int slot = 0; slot < slots_of(store); ++slot) bill.active(mask_of_slot(store, slot), type.lanes);
  if (slots == 1) return pieces;
  const Type marks = type.with_element(ir::integer_type(type.bits()));
  bill.emit({Op::SExt, marks, bill.mask_type(type.lanes)}, slots_of(store) * pieces);
  bill.latency = bill.emit({Op::Shuffle, type}, 2 * shuffles_to_transpose(slots) * pieces);
  bill.emit({Op::SLt, bill.mask_type(type.lanes), marks}, slots * pieces);
  return slots * pieces;
}

Offers offers_of(Step& step, const Recipe& store) {
  Emitter& out = step.out;
  const Type type = step.type_of(store);
  const Type marks = type.with_element(ir::integer_type(type.bits()));
  Offers offers;
  for (int k = 0; k < step.pieces_of(store); ++k) {
    Values values;
    Values kept;
    for (int slot = 0; slot < slots_of(store); ++slot) {
      values.push_back(step.piece(value_of_slot(store, slot), type.lanes, k));
      kept.push_back(step.active(mask_of_slot(store, slot), type.lanes, k));
    }
    if (values.size() == 1) {
      offers.push_back({values[0], kept[0]});
      continue;
    }
    for (ValueId& mask : kept) mask = out.convert(Op::SExt, marks.element(), mask);
    values.resize(padded_slots_of(store), values.back());
    kept.resize(values.size(), out.constant(marks, 0));
    values = transpose(out, values, /*to_fields=*/false);
    kept = transpose(out, kept, /*to_fields=*/false);
    for (std::size_t j = 0; j < values.size(); ++j) offers.push_back({values[j], out.binary(Op::SLt, kept[j], 0)});
  }
  return offers;
}

}  // namespace

// CompressStore: each offer is packed in its register, and stored under a mask.
namespace {

void price_compress(Bill& bill, const Recipe& store) {
  const int offers = price_offers(bill, store);
  if (store.imm < 0) bill.emit({Op::Shuffle, bill.type_of(store)}, 2 * offers);
  price_masked_access(bill, store, offers);
}

void execute_compress(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& store = step.plan[id];
  const Type type = step.type_of(store);
  ShuffleMask backwards(type.lanes, 0);
  std::iota(std::make_reverse_iterator(backwards.end()), std::make_reverse_iterator(backwards.begin()), 0);
  ValueId index = step.scalar(store.index());
  for (auto [values, kept] : offers_of(step, store)) {
    const ValueId count = population(out, std::array{kept});
    const ValueId next = out.binary(store.imm > 0 ? Op::Add : Op::Sub, index, count);
    if (store.imm < 0) {
      values = out.shuffle(values, values, backwards);
      kept = out.shuffle(kept, kept, backwards);
      index = out.binary(Op::Add, next, 1);
    }
    const ValueId mask = first_lanes(out, type, count);
    out.store(store.array, step.scalar(store.base()), index, out.op(Op::Compress, type, {values, kept}), mask);
    index = next;
  }
}

}  // namespace
const Behavior behaviors::kCompressStore{"uuuv*", price_compress, execute_compress};

// OverlappedCompress: plain stores only. A table gives the shuffle that packs a group of up to eight lanes at the far
// end of a vector. Each vector is stored so that it ends where its group does, the last group first, and so covers the
// junk of the one before. The first group's junk falls on what the loop wrote earlier, which is then put back:
//
//     memory    a b c d . . . . .
//                       ? ? g h        group 1 keeps g and h
//                   ? ? e f            group 0 keeps e and f
//               a b c d
//
// So nothing is written that the scalar loop does not write. Until it has written a vector's worth, a step goes to the
// stack instead, and is copied from there.
namespace {

struct Groups {
  explicit Groups(Type piece) {
    constexpr int kLargestBytes = 32;
    constexpr int kLargestShuffleOfBytes = 16;
    type = piece.with_lanes(std::min({8, static_cast<int>(piece.lanes), kLargestBytes / piece.lane_bytes()}));
    const Type unit = type.bytes() <= kLargestShuffleOfBytes ? ir::kI8 : ir::kI32;
    units = unit.with_lanes(type.bytes() / unit.bytes());
    row = units.with_element(ir::kI8);
    in_piece = piece.lanes / type.lanes;
  }

  Type type;
  Type units;  // The same bytes, as they are shuffled.
  Type row;    // Of the table.
  int in_piece;
};

void price_overlapped(Bill& bill, const Recipe& store) {
  constexpr float kInstructionsToPlaceGroup = 4;
  constexpr float kInstructionsToPlaceStep = 5;
  const Type piece = bill.type_of(store);
  const Groups groups(piece);
  const int offers = price_offers(bill, store);
  const int count = offers * groups.in_piece;
  bill.latency += bill.emit({Op::MaskBits, bill.mask_type(piece.lanes)}, offers);
  bill.latency += bill.emit({Op::Load, groups.row}, count + 1);
  if (groups.units != groups.row) bill.emit({Op::ZExt, groups.units, groups.row}, count);
  if (groups.in_piece > 1) bill.emit({Op::Shuffle, groups.type}, count, 1 - 1 / static_cast<float>(groups.in_piece));
  bill.latency += bill.emit({Op::Lookup, groups.units}, count);
  bill.emit({Op::Store, groups.type}, count + 1);
  bill.scalar(kInstructionsToPlaceStep + kInstructionsToPlaceGroup * static_cast<float>(count));
  bill.branch();
  // What is put back was written by several stores of the step before.
  bill.carried_cycles = bill.target.pipeline.failed_forwarding;
}

/// For each mask of a group, where each unit of the result comes from.
ValueId packing_table(Step& step, RecipeId id, const Groups& groups) {
  const auto known = std::ranges::find(step.tables, id, &std::pair<RecipeId, Values>::first);
  if (known != step.tables.end()) return known->second[0];
  const int lanes = groups.type.lanes;
  const int units = groups.units.lanes / lanes;
  std::vector<std::uint8_t> table(std::size_t{groups.row.lanes} << lanes);
  for (unsigned mask = 0; mask < 1U << lanes; ++mask) {
    for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
      const int later = std::popcount(rest) - 1;
      const int place = step.plan[id].imm > 0 ? lanes - 1 - later : later;
      std::uint8_t* first = &table[(mask * lanes + place) * units];
      std::iota(first, first + units, std::countr_zero(rest) * units);
    }
  }
  constexpr std::size_t kAlignment = 64;
  const ValueId address =
      step.out.op(Op::DataAddress, ir::kI64, {}, step.out.builder.function().add_data(table, kAlignment));
  step.tables.emplace_back(id, Values{address});
  return address;
}

ValueId pack_group(Emitter& out, const Groups& groups, ValueId table, ValueId values, ValueId bits) {
  const ValueId row = out.load(groups.row, ir::ArrayId::none, table, out.binary(Op::Mul, bits, groups.row.lanes));
  const ValueId sources = out.convert(Op::ZExt, groups.units.element(), row);
  const ValueId packed =
      out.op(Op::Lookup, groups.units, {sources, out.builder.op(Op::Bitcast, groups.units, {values})});
  return out.builder.op(Op::Bitcast, groups.type, {packed});
}

/// Copies the elements from 0 up or down to `end`, one by one, in cold code.
void copy_if(Emitter& out, ValueId is_needed, const Recipe& store, ValueId from, ValueId to, ValueId end) {
  ir::Builder& builder = out.builder;
  const Emitter::Account nobody(out, RecipeId::none);
  ir::Join done(builder);
  done.branch_here_if(out.unary(Op::Not, is_needed), {}, /*rest_is_cold=*/true);
  done.arrive_if(out.binary(Op::Eq, end, 0), {});
  if (builder.reachable()) {
    builder.begin_loop();
    builder.function()[builder.current()].is_brief = true;
    const ValueId index = builder.loop_phi(out.i64(0));
    out.store(store.array, to, index, out.load(store.element, store.array, from, index));
    const ValueId next = out.binary(Op::Add, index, store.imm);
    done.arrive_if(out.binary(Op::Eq, next, end), {});
    builder.set_next(index, next);
    builder.end_loop();
  }
  done.start();
}

void execute_overlapped(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& store = step.plan[id];
  const Groups groups(step.type_of(store));
  const int lanes = groups.type.lanes;
  const int bytes = store.element.bytes();
  const ValueId table = packing_table(step, id, groups);
  const Offers offers = offers_of(step, store);
  const Op onwards = store.imm > 0 ? Op::Add : Op::Sub;
  Values words;
  ValueId end = out.i64(0);
  for (const Offer& offer : offers) {
    words.push_back(out.op(Op::MaskBits, ir::kI64, {offer.kept}));
    end = out.binary(onwards, end, out.unary(Op::Popcount, words.back()));
  }

  const std::int64_t most = std::ssize(offers) * groups.in_piece * lanes;
  const ValueId stack = out.op(Op::Scratch, ir::kI64, {}, (most + lanes + 1) * bytes);
  const ValueId on_stack = out.address(stack, out.i64(store.imm > 0 ? lanes : most), bytes);
  const ValueId in_array = out.address(step.scalar(store.base()), step.scalar(store.index()), bytes);
  const ValueId is_early = out.binary(Op::SLt, step.scalar(store.operands[2]), lanes);
  const ValueId origin = out.select(is_early, on_stack, in_array);

  const int behind = store.imm > 0 ? -lanes : 1;
  const ValueId earlier = out.load(groups.type, store.array, origin, out.i64(behind));
  ValueId place = end;
  for (int k = static_cast<int>(offers.size()) * groups.in_piece; k-- > 0;) {
    const int first = k % groups.in_piece * lanes;
    ValueId bits = out.binary(Op::LShr, words[k / groups.in_piece], first);
    if (first + lanes < groups.in_piece * lanes) bits = out.binary(Op::And, bits, (1 << lanes) - 1);
    const ValueId values = out.slice(offers[k / groups.in_piece].values, first, lanes);
    out.store(store.array, origin, out.binary(Op::Add, place, behind), pack_group(out, groups, table, values, bits));
    place = out.binary(store.imm > 0 ? Op::Sub : Op::Add, place, out.unary(Op::Popcount, bits));
  }
  out.store(store.array, origin, out.i64(behind), earlier);
  copy_if(out, is_early, store, on_stack, in_array, end);
}

}  // namespace
const Behavior behaviors::kOverlappedCompress{"uuuv*", price_overlapped, execute_overlapped};

}  // namespace lanewise::vplan
