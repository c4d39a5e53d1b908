// Records whose bytes are those of one word, in any order. One shuffle makes a vector of either from the other:
//
//     memory   a0 a1 a2 b0 b1 b2 c0 ..        words   [a2 a1 a0 0] [b2 b1 b0 0] ..
//
// The operands are (address of the first record, 0) and, for a store, the word. `imm` is a `ByteMap`. No lane is idle.

#include "vplan/recipes/packed.h"

#include <bit>

#include "vplan/execute/step.h"
#include "vplan/recipes/behavior.h"
#include "vplan/recipes/periodic.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;

namespace {
constexpr int kBitsPerEntry = 5;
constexpr int kEntryMask = (1 << kBitsPerEntry) - 1;
}  // namespace

std::int64_t ByteMap::encoded() const {
  std::int64_t imm = 1;  // It marks the end.
  for (std::size_t k = sources.size(); k-- > 0;) imm = imm << kBitsPerEntry | sources[k];
  return imm << kBitsPerEntry | record_bytes;
}

ByteMap ByteMap::decoded(std::int64_t imm) {
  ByteMap map{static_cast<int>(imm & kEntryMask)};
  for (imm >>= kBitsPerEntry; imm != 1; imm >>= kBitsPerEntry) map.sources.push_back(imm & kEntryMask);
  return map;
}

// PackedLoad.
namespace {

NearbyElements bytes_of_piece(const ByteMap& map, int lanes, int index) {
  ir::SmallVector<int, 64> offsets;
  for (int lane = index * lanes; lane < (index + 1) * lanes; ++lane) {
    for (const std::uint8_t source : map.sources)
      offsets.push_back(source == ByteMap::kZero ? NearbyElements::kZero : lane * map.record_bytes + source);
  }
  return {ir::kI8, offsets};
}

void price_packed_load(Bill& bill, const Recipe& recipe) {
  const NearbyElements bytes = bytes_of_piece(ByteMap::decoded(recipe.imm), bill.lanes_of(recipe), 0);
  for (int k = 0; k < bill.pieces_of(recipe); ++k) bill.latency = bytes.price(bill);
}

ValueId load_packed(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  const NearbyElements bytes = bytes_of_piece(ByteMap::decoded(recipe.imm), lanes, index);
  const ValueId loaded = bytes.load(step.out, recipe.array, step.scalar(recipe.base()));
  return step.out.builder.op(Op::Bitcast, recipe.element.with_lanes(lanes), {loaded});
}

}  // namespace
const Behavior behaviors::kPackedLoad{"uu", price_packed_load, nullptr, load_packed};

// PackedStore. The records of a piece are stored in parts whose lengths are powers of two.
namespace {

void price_packed_store(Bill& bill, const Recipe& recipe) {
  const auto bytes = static_cast<unsigned>(bill.lanes_of(recipe) * ByteMap::decoded(recipe.imm).record_bytes);
  const Type records = ir::kI8.with_lanes(static_cast<int>(std::bit_ceil(bytes)));
  const int parts = std::popcount(bytes);
  const int pieces = bill.pieces_of(recipe);
  bill.latency = bill.emit({Op::Shuffle, records, ir::kI8.with_lanes(bill.type_of(recipe).bytes())}, pieces);
  // The first part is there already.
  if (parts > 1) bill.emit({Op::Shuffle, records}, parts * pieces, /*repeats=*/0.5F);
  bill.emit({Op::Store, records}, parts * pieces);
}

void execute_packed_store(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  Emitter& out = step.out;
  const ByteMap map = ByteMap::decoded(recipe.imm);
  const Type words = step.type_of(recipe);
  const int bytes = words.lanes * map.record_bytes;
  ShuffleMask pattern(std::bit_ceil(static_cast<unsigned>(bytes)), ir::kAnyLane);
  for (int k = 0; k < bytes; ++k) {
    const std::uint8_t source = map.sources[k % map.record_bytes];
    pattern[k] = source == ByteMap::kZero ? ir::kZeroLane : k / map.record_bytes * words.lane_bytes() + source;
  }
  for (int piece = 0; piece < step.pieces_of(recipe); ++piece) {
    const ValueId stored = step.piece(recipe.stored(), words.lanes, piece);
    const ValueId spread = out.builder.op(Op::Bitcast, ir::kI8.with_lanes(words.bytes()), {stored});
    const ValueId records = out.shuffle(spread, spread, pattern);
    for (int done = 0; done < bytes;) {
      const auto length = static_cast<int>(std::bit_floor(static_cast<unsigned>(bytes - done)));
      out.store(recipe.array, step.scalar(recipe.base()), out.i64(piece * bytes + done),
                out.slice(records, done, length));
      done += length;
    }
  }
}

}  // namespace
const Behavior behaviors::kPackedStore{"uuv", price_packed_store, execute_packed_store};

}  // namespace lanewise::vplan
