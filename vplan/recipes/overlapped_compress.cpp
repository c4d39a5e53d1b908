// OverlappedCompress (see offers.h): a compressing store made of plain ones, for where masked stores are slow or
// missing.
//
// A table gives the shuffle that packs a *group* of a few elements at the far end of a vector. Each vector is stored so
// that it ends where its group does, the last group first, and so covers the junk of the one stored before. The first
// group's junk falls on what the loop wrote earlier, which is then put back:
//
//     memory    a b c d . . . .
//                       ? ? g h        group 1 keeps g and h
//                   ? ? e f            group 0 keeps e and f
//               a b c d
//
// So no element is written that the scalar loop does not write. Until the loop has written a vector's worth, a step
// goes to the stack instead, and is copied from there.

#include <bit>
#include <numeric>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/offers.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

/// What one bit of a table's index says. As a rule it stands for one element. But if all the slots that are not always
/// kept have one mask, a bit of that stands for all the slots of its lane, and no masks need be interleaved.
struct BitMeaning {
  int elements = 1;
  unsigned always = 0;  // Those of them that are kept in any case, as bits.
  unsigned if_set = 1;
  RecipeId mask = RecipeId::none;
};

/// How the offers are cut into groups.
struct Groups {
  Groups(const Plan& plan, const Recipe& store, Type piece, bool is_masked) {
    constexpr int kMostBits = 8;
    constexpr int kLargestShuffleOfBytes = 16;
    const int most =
        std::min<int>(piece.lanes, (piece.bits() < 32 ? 1 : 2) * kLargestShuffleOfBytes / piece.lane_bytes());
    if (padded_slots_of(store) <= most) bit = by_lane(plan, store, is_masked);
    type = piece.with_lanes(std::min(most, kMostBits * bit.elements));
    const Type unit = type.bytes() <= kLargestShuffleOfBytes ? ir::kI8 : ir::kI32;
    units = unit.with_lanes(type.bytes() / unit.bytes());
    row = units.with_element(ir::kI8);
    in_offer = piece.lanes / type.lanes;
    bits = type.lanes / bit.elements;
  }

  static BitMeaning by_lane(const Plan& plan, const Recipe& store, bool is_masked) {
    BitMeaning meaning{padded_slots_of(store), 0, 0};
    for (int slot = 0; slot < slots_of(store); ++slot) {
      const RecipeId mask = mask_of_slot(store, slot);
      if (plan.constant(mask) == 1 && !is_masked) {
        meaning.always |= 1U << slot;
        continue;
      }
      if (meaning.mask != RecipeId::none && meaning.mask != mask) return {};
      meaning.mask = mask;
      meaning.if_set |= 1U << slot;
    }
    return meaning.mask == RecipeId::none ? BitMeaning{} : meaning;
  }

  bool needs_masks_of_offers() const { return bit.mask == RecipeId::none; }

  BitMeaning bit;
  Type type;
  Type units;  // The same bytes, as they are shuffled.
  Type row;    // Of the table.
  int in_offer;
  int bits;  // Of the table's index.
};

void price_overlapped(Bill& bill, const Recipe& store) {
  constexpr float kInstructionsToPlaceGroup = 4;
  constexpr float kInstructionsToPlaceStep = 5;
  const Type piece = bill.type_of(store);
  const Groups groups(bill.plan, store, piece, bill.is_masked);
  const int offers = price_offers(bill, store, groups.needs_masks_of_offers());
  const int count = offers * groups.in_offer;
  if (!groups.needs_masks_of_offers()) bill.active(groups.bit.mask, piece.lanes);
  bill.latency += bill.emit({Op::MaskBits, bill.mask_type(piece.lanes)}, offers / groups.bit.elements);
  bill.latency += bill.emit({Op::Load, groups.row}, count + 1);
  if (groups.units != groups.row) bill.emit({Op::ZExt, groups.units, groups.row}, count);
  if (groups.in_offer > 1) bill.emit({Op::Shuffle, groups.type}, count, 1 - 1 / static_cast<float>(groups.in_offer));
  bill.latency += bill.emit({Op::Lookup, groups.units}, count);
  bill.emit({Op::Store, groups.type}, count + 1);
  bill.scalar(kInstructionsToPlaceStep + kInstructionsToPlaceGroup * static_cast<float>(count));
  bill.branch();
  // What is put back was written by several stores of the step before.
  bill.carried_cycles = bill.target.pipeline.failed_forwarding;
}

/// For each index, where each unit of the packed vector comes from.
std::vector<std::uint8_t> packing_table(const Groups& groups, bool goes_up) {
  const int lanes = groups.type.lanes;
  const int units = groups.units.lanes / lanes;
  std::vector<std::uint8_t> table(std::size_t{groups.row.lanes} << groups.bits);
  for (unsigned index = 0; index < 1U << groups.bits; ++index) {
    unsigned kept = 0;
    for (int k = 0; k < groups.bits; ++k) {
      kept |= (groups.bit.always | ((index >> k & 1) != 0 ? groups.bit.if_set : 0)) << (k * groups.bit.elements);
    }
    for (int later = std::popcount(kept) - 1; later >= 0; --later, kept &= kept - 1) {
      const std::size_t place = index * lanes + (goes_up ? lanes - 1 - later : later);
      std::iota(&table[place * units], &table[place * units] + units, std::countr_zero(kept) * units);
    }
  }
  return table;
}

/// Versions that cut their groups alike share it.
ValueId table_address(Step& step, RecipeId id, const Groups& groups) {
  constexpr std::size_t kAlignment = 64;
  const ValueId variety = step.out.i64(groups.needs_masks_of_offers() ? 0 : groups.bit.if_set);
  for (const auto& [recipe, known] : step.tables) {
    if (recipe == id && known[0] == variety) return known[1];
  }
  const std::int64_t offset =
      step.out.builder.function().add_data(packing_table(groups, step.plan[id].imm > 0), kAlignment);
  const ValueId address = step.out.op(Op::DataAddress, ir::kI64, {}, offset);
  step.tables.emplace_back(id, Values{variety, address});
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

/// The bits that say what is kept, as a word for each piece of the step, or else for each offer.
Values kept_bits(Step& step, const Recipe& store, const Groups& groups, const Offers& offers) {
  Values words;
  for (int k = 0; k < std::ssize(offers) / groups.bit.elements; ++k) {
    const ValueId mask =
        groups.needs_masks_of_offers() ? offers[k].kept : step.active(groups.bit.mask, step.lanes_of(store), k);
    words.push_back(step.out.op(Op::MaskBits, ir::kI64, {mask}));
  }
  return words;
}

/// How many elements a word of so many bits keeps.
ValueId count_kept(Emitter& out, const Groups& groups, ValueId word, int bits) {
  const ValueId chosen = out.binary(Op::Mul, out.unary(Op::Popcount, word), std::popcount(groups.bit.if_set));
  return out.binary(Op::Add, chosen, std::int64_t{bits} * std::popcount(groups.bit.always));
}

void execute_overlapped(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& store = step.plan[id];
  const int bits_in_word = step.lanes_of(store);
  const Groups groups(step.plan, store, step.type_of(store), step.is_masked());
  const int lanes = groups.type.lanes;
  const int bytes = store.element.bytes();
  const ValueId table = table_address(step, id, groups);
  const Offers offers = offers_of(step, store, groups.needs_masks_of_offers());
  const Values words = kept_bits(step, store, groups, offers);
  ValueId end = out.i64(0);
  for (ValueId word : words) {
    end = out.binary(store.imm > 0 ? Op::Add : Op::Sub, end, count_kept(out, groups, word, bits_in_word));
  }

  const std::int64_t most = std::ssize(offers) * groups.in_offer * lanes;
  const ValueId stack = out.op(Op::Scratch, ir::kI64, {}, (most + lanes + 1) * bytes);
  const ValueId on_stack = out.address(stack, out.i64(store.imm > 0 ? lanes : most), bytes);
  const ValueId in_array = out.address(step.scalar(store.base()), step.scalar(store.index()), bytes);
  const ValueId is_early = out.binary(Op::SLt, step.scalar(store.operands[2]), lanes);
  const ValueId origin = out.select(is_early, on_stack, in_array);

  const int behind = store.imm > 0 ? -lanes : 1;
  const ValueId earlier = out.load(groups.type, store.array, origin, out.i64(behind));
  ValueId place = end;
  for (int k = static_cast<int>(offers.size()) * groups.in_offer; k-- > 0;) {
    const int first_bit = k * groups.bits % bits_in_word;
    ValueId bits = out.binary(Op::LShr, words[k * groups.bits / bits_in_word], first_bit);
    if (first_bit + groups.bits < bits_in_word) bits = out.binary(Op::And, bits, (1 << groups.bits) - 1);
    const ValueId values = out.slice(offers[k / groups.in_offer].values, k % groups.in_offer * lanes, lanes);
    out.store(store.array, origin, out.binary(Op::Add, place, behind), pack_group(out, groups, table, values, bits));
    place = out.binary(store.imm > 0 ? Op::Sub : Op::Add, place, count_kept(out, groups, bits, groups.bits));
  }
  out.store(store.array, origin, out.i64(behind), earlier);
  copy_if(out, is_early, store, on_stack, in_array, end);
}

}  // namespace

const Behavior behaviors::kOverlappedCompress{"uuuv*", price_overlapped, execute_overlapped};

}  // namespace lanewise::vplan
