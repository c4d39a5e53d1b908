#include "vplan/recipes/by_lanes.h"

#include <bit>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/lane_reader.h"
#include "vplan/recipes/masks.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

bool starts_bundle(const Plan& plan, RecipeId gather) {
  const Recipe& recipe = plan[gather];
  if (recipe.previous == RecipeId::none) return true;
  const Recipe& previous = plan[recipe.previous];
  return previous.kind != RecipeKind::Gather || previous.index() != recipe.index() || previous.mask != recipe.mask;
}

Recipes bundle_from(const Plan& plan, RecipeId first) {
  Recipes members{first};
  for (RecipeId id = plan[first].next; id != RecipeId::none; id = plan[id].next) {
    if (plan[id].kind != RecipeKind::Gather || starts_bundle(plan, id)) break;
    members.push_back(id);
  }
  return members;
}

namespace {

Type float_type(int bits) { return bits == 32 ? ir::kF32 : ir::kF64; }

ValueId as_type(Emitter& out, Type type, ValueId value) { return out.builder.op(Op::Bitcast, type, {value}); }

/// Where an access finds the element of one lane.
ValueId address_in_lane(Step& step, const Recipe& access, ValueId index) {
  return step.out.binary(Op::Add, step.out.address(step.scalar(access.base()), index, access.scale), access.imm);
}

}  // namespace

// GatherByLoads (address, indices).
namespace {

/// Members of a bundle that lie side by side in memory: a power of two of them, which fits a block.
struct Row {
  RecipeId first;  // The others follow it.
  int fields;
  Type piece;

  Type block() const { return piece.with_lanes(std::min<int>(piece.lanes, kBlockBits / piece.bits())); }
  int rows_in_block() const { return block().lanes / fields; }
};

ir::SmallVector<Row> rows_of(const Plan& plan, const Geometry& geometry, std::span<const RecipeId> members) {
  ir::SmallVector<Row> rows;
  while (!members.empty()) {
    const Recipe& first = plan[members[0]];
    Row row{members[0], 1, geometry.type_of(first)};
    const int most = std::min<int>(row.block().lanes, static_cast<int>(members.size()));
    while (row.fields < most && is_later_field(first, plan[members[row.fields]], row.fields)) ++row.fields;
    row.fields = static_cast<int>(std::bit_floor(static_cast<unsigned>(row.fields)));
    rows.push_back(row);
    members = members.subspan(row.fields);
  }
  return rows;
}

float price_row(Bill& bill, const Row& row) {
  const Type block = row.block();
  const int blocks = bill.lanes / row.rows_in_block();
  const int vectors = bill.lanes / row.piece.lanes * row.fields;
  float latency = bill.emit({Op::Load, block}, bill.lanes);
  // The instruction that loads a lane inserts it too.
  const int insertions = row.piece.bits() * row.fields < 32 ? bill.lanes : bill.lanes - blocks;
  bill.emit({Op::Insert, block}, row.rows_in_block() > 1 ? bill.lanes : 0, /*repeats=*/0);
  const Cost shuffle = bill.prices.cost({Op::Shuffle, block});
  bill.work.arithmetic += shuffle.throughput * static_cast<float>(insertions);
  latency += shuffle.latency * static_cast<float>(row.rows_in_block() - 1);
  // Neither a join nor a shuffle within blocks moves lanes about as a permutation does.
  const int shuffles = blocks - vectors + vectors / row.fields * shuffles_to_transpose(row.fields);
  const int blocks_in_piece = row.piece.lanes / block.lanes;
  bill.emit({Op::Shuffle, block}, shuffles, std::max(1.0F, static_cast<float>(blocks_in_piece) / 2));
  return latency + shuffle.latency * static_cast<float>(std::countr_zero(static_cast<unsigned>(row.fields)) + 1);
}

void price_gather_by_loads(Bill& bill, const Recipe& recipe) {
  const Plan& plan = bill.plan;
  const Type indices = bill.type_of(plan[recipe.index()]).with_lanes(bill.lanes_of(recipe));
  bill.latency = kGatherMissCycles + bill.prices.cost({Op::Load, ir::kI64}).latency;
  if (!starts_bundle(plan, bill.recipe())) return;
  if (recipe.is_masked()) {
    price_any_active(bill, recipe.mask);
    bill.branch();
  }
  if (bill.active(recipe.mask, indices.lanes)) {
    if (!recipe.is_masked()) bill.emit({Op::Shuffle, indices}, 1);
    bill.latency += bill.emit({Op::Select, indices}, bill.pieces_of(recipe)) + price_lanes_of(bill, indices);
  } else {
    bill.latency += price_lanes_of(bill, recipe.index());
  }
  float slowest = 0;
  for (const Row& row : rows_of(plan, bill, bundle_from(plan, bill.recipe())))
    slowest = std::max(slowest, price_row(bill, row));
  bill.latency += slowest;
  bill.code_size = bill.work.instructions;
}

/// Loads the rows of one lane after another, and makes pieces of their fields.
class RowLoader {
 public:
  RowLoader(Step& step, const Row& row) : step_(step), out_(step.out), row_(row) {}

  void load(int lane, ValueId index) {
    const Recipe& recipe = step_.plan[row_.first];
    const ValueId address = address_in_lane(step_, recipe, index);
    const auto load_as = [&](Type type) { return out_.load(type, recipe.array, address, out_.i64(0)); };
    const int count = row_.rows_in_block();
    const int bits = row_.fields * row_.piece.bits();
    const Type words = ir::integer_type(bits).with_lanes(count);
    if (count == 1) {
      blocks_.push_back(load_as(row_.block()));
    } else if (lane % count != 0) {
      const ValueId so_far = as_type(out_, words, blocks_.back());
      blocks_.back() = out_.op(Op::Insert, words, {so_far, load_as(words.element())}, lane % count);
    } else if (bits < 32) {
      blocks_.push_back(out_.op(Op::Insert, words, {out_.constant(words, 0), load_as(words.element())}));
    } else {
      // A float is in a vector register as soon as it is loaded.
      const Type floats = words.with_element(float_type(bits));
      blocks_.push_back(out_.op(Op::Insert, floats, {out_.builder.poison(floats), load_as(floats.element())}));
    }
    if ((lane + 1) % row_.piece.lanes == 0) finish_piece();
  }

  /// Appends all pieces of the first field, then of the second, and so on.
  void collect(Values& pieces) const {
    for (int field = 0; field < row_.fields; ++field) {
      for (std::size_t k = field; k < pieces_.size(); k += row_.fields) pieces.push_back(pieces_[k]);
    }
  }

 private:
  /// The blocks are dealt to the vectors in turn, so that each lane's row is already in the block where it will end.
  void finish_piece() {
    Values vectors;
    for (int field = 0; field < row_.fields; ++field) {
      Values parts;
      for (std::size_t k = field; k < blocks_.size(); k += row_.fields)
        parts.push_back(as_type(out_, row_.block(), blocks_[k]));
      vectors.push_back(join_all(out_, parts));
    }
    pieces_.append(transpose_in_blocks(out_, vectors, row_.block().lanes));
    blocks_.clear();
  }

  Step& step_;
  Emitter& out_;
  Row row_;
  Values blocks_;  // Of the piece being loaded.
  Values pieces_;
};

/// The lanes that must not load borrow an index that is safe: the first lane's, or under a mask 0, given that some lane
/// is in it.
LaneReader safe_indices(Step& step, const Recipe& gather) {
  if (!gather.is_masked() && !step.is_masked()) return {step, gather.index()};
  Emitter& out = step.out;
  const int lanes = step.lanes_of(gather);
  Values pieces = step.pieces(gather.index(), lanes);
  const ValueId safe = gather.is_masked() ? out.constant(out.type_of(pieces[0]), 0)
                                          : out.shuffle(pieces[0], pieces[0], ShuffleMask(lanes, 0));
  for (int k = 0; k < std::ssize(pieces); ++k)
    pieces[k] = out.select(step.active(gather.mask, lanes, k), pieces[k], safe);
  return {step, pieces};
}

/// The pieces of all members, in order.
Values load_bundle(Step& step, const Recipes& members) {
  LaneReader indices = safe_indices(step, step.plan[members[0]]);
  std::vector<RowLoader> loaders;
  for (const Row& row : rows_of(step.plan, step, members)) loaders.emplace_back(step, row);
  for (int lane = 0; lane < step.lanes; ++lane) {
    const ValueId index = indices.next();
    for (RowLoader& loader : loaders) loader.load(lane, index);
  }
  Values pieces;
  for (const RowLoader& loader : loaders) loader.collect(pieces);
  return pieces;
}

void execute_gather_by_loads(Step& step, RecipeId id) {
  const Plan& plan = step.plan;
  Emitter& out = step.out;
  if (!starts_bundle(plan, id)) return;
  const Recipes members = bundle_from(plan, id);
  std::optional<ir::Join> done;
  if (plan[id].is_masked()) {
    const ValueId is_needed = any_active(step, plan[id].mask);
    // A guard around the gather may have made the same test.
    if (out.builder.outcome(is_needed) != true) {
      Values skipped;
      for (RecipeId member : members)
        skipped.append(Values(step.pieces_of(plan[member]), out.builder.poison(step.type_of(plan[member]))));
      done.emplace(out.builder).arrive_if(out.unary(Op::Not, is_needed), skipped);
    }
  }
  Values loaded = load_bundle(step, members);
  if (done) {
    done->arrive(loaded);
    loaded = done->start();
  }
  std::span<const ValueId> rest = loaded;
  for (RecipeId member : members) {
    step.set_pieces(member, rest.first(step.pieces_of(plan[member])));
    rest = rest.subspan(step.pieces_of(plan[member]));
  }
}

}  // namespace
const Behavior behaviors::kGatherByLoads{"uv", price_gather_by_loads, execute_gather_by_loads};

// ScatterByStores (address, indices, value), for all lanes. Values of 32 bits or more are stored as floats, so that
// they need not leave the vector registers.
namespace {

void price_scatter_by_stores(Bill& bill, const Recipe& recipe) {
  const Type piece = bill.type_of(recipe);
  price_lanes_of(bill, recipe.index());
  if (piece.bits() < 32) {
    price_lanes_of(bill, piece);
    bill.emit({Op::Store, piece.element()}, bill.lanes);
  } else {
    const Type block = float_type(piece.bits()).with_lanes(std::min<int>(piece.lanes, kBlockBits / piece.bits()));
    const float moved = 1 - static_cast<float>(block.lanes) / static_cast<float>(piece.lanes);
    if (moved > 0) bill.emit({Op::Shuffle, block, piece}, bill.lanes / block.lanes, moved);
    bill.emit({Op::Extract, block}, bill.lanes, 1 - 1 / static_cast<float>(block.lanes));
    bill.emit({Op::Store, block.element()}, bill.lanes);
  }
  bill.code_size = bill.work.instructions;
}

void execute_scatter_by_stores(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Type type = step.type_of(recipe);
  const Values pieces = step.pieces(recipe.stored(), type.lanes);
  LaneReader indices(step, recipe.index());
  const auto store_next = [&](ValueId value) {
    out.store(recipe.array, address_in_lane(step, recipe, indices.next()), out.i64(0), value);
  };
  if (type.bits() < 32) {
    LaneReader values(step, pieces);
    for (int lane = 0; lane < step.lanes; ++lane) store_next(out.builder.resize(type.element(), values.next(), true));
    return;
  }
  const Type block = float_type(type.bits()).with_lanes(std::min<int>(type.lanes, kBlockBits / type.bits()));
  for (int first = 0; first < step.lanes; first += block.lanes) {
    const ValueId values = as_type(out, block, out.slice(pieces[first / type.lanes], first % type.lanes, block.lanes));
    for (int k = 0; k < block.lanes; ++k) store_next(out.op(Op::Extract, block.element(), {values, out.i64(k)}));
  }
}

}  // namespace
const Behavior behaviors::kScatterByStores{"uvv", price_scatter_by_stores, execute_scatter_by_stores};

}  // namespace lanewise::vplan
