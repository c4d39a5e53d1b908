// Accesses in which each lane has an index of its own.

#include <bit>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/by_lanes.h"
#include "vplan/recipes/masks.h"
#include "vplan/recipes/periodic.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// Gather (address, indices) and Scatter (address, indices, value), as instructions of the target. A lane's element lies
// `imm` bytes past address + index * `scale`. A scatter stores its lanes in order.
namespace {

void price_indexed(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const Type indices = type.with_element(bill.plan[recipe.index()].element);
  const bool is_masked = bill.active(recipe.mask, type.lanes);
  const Operation operation{recipe.op == Op::Load ? Op::Gather : Op::Scatter, type, indices, is_masked};
  bill.latency += bill.emit(operation, bill.pieces_of(recipe));
  bill.latency += bill.prices.cost(operation).throughput + kGatherMissCycles;
}

ValueId access(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  const bool is_load = recipe.op == Op::Load;
  const ValueId mask = step.active(recipe.mask, lanes, index);
  Values args{step.out.binary(Op::Add, step.scalar(recipe.base()), recipe.imm),
              step.piece(recipe.index(), lanes, index)};
  if (!is_load) args.push_back(step.piece(recipe.stored(), lanes, index));
  if (mask != ValueId::none) args.push_back(mask);
  const Type type = is_load ? recipe.element.with_lanes(lanes) : ir::kVoid;
  ir::Inst inst{.op = is_load ? Op::Gather : Op::Scatter, .type = type, .array = recipe.array};
  step.out.builder.function().set_args(inst, args);
  return step.out.emit(inst);
}

void execute_scatter(Step& step, RecipeId id) {
  for (int k = 0; k < step.pieces_of(step.plan[id]); ++k) access(step, id, step.lanes_of(id), k);
}

}  // namespace
const Behavior behaviors::kGather{"uv", price_indexed, nullptr, access};
const Behavior behaviors::kScatter{"uvv", price_indexed, execute_scatter};

// Table (address): `imm` elements of an array, loaded into a few registers.
namespace {

int lanes_of_table(const Geometry& geometry, const Recipe& table) {
  const auto entries = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(table.imm)));
  return std::min(entries, geometry.register_bits / table.element.bits());
}

int registers_of_table(const Geometry& geometry, const Recipe& table) {
  return static_cast<int>(table.imm - 1) / lanes_of_table(geometry, table) + 1;
}

/// The last register may have lanes to spare, which repeat the last entry.
NearbyElements entries_in(const Geometry& geometry, const Recipe& table, int which) {
  const int lanes = lanes_of_table(geometry, table);
  ir::SmallVector<int, 64> entries;
  for (int lane = 0; lane < lanes; ++lane)
    entries.push_back(std::min(which * lanes + lane, static_cast<int>(table.imm) - 1));
  return {table.element, entries};
}

void price_table(Bill& bill, const Recipe& table) {
  for (int k = 0; k < registers_of_table(bill, table); ++k) bill.latency = entries_in(bill, table, k).price(bill);
}

void execute_table(Step& step, RecipeId id) {
  const Recipe& table = step.plan[id];
  Values registers;
  for (int k = 0; k < registers_of_table(step, table); ++k)
    registers.push_back(entries_in(step, table, k).load(step.out, table.array, step.scalar(table.base())));
  // One that is loaded in the loop has an entry from the version before.
  std::erase_if(step.tables, [&](const auto& entry) { return entry.first == id; });
  step.tables.emplace_back(id, registers);
}

}  // namespace
const Behavior behaviors::kTable{"u", price_table, execute_table};

// Lookup (table, indices as wide as its elements): one permutation reads two registers, and each further bit of the
// index chooses between two permutations.
namespace {

bool is_one_instruction(const Bill& bill, Type element) {
  const auto cycles = [&](Type lane) {
    return bill.prices.cost({Op::Lookup, lane.with_lanes(bill.register_bits / lane.bits())}).throughput;
  };
  return cycles(element) <= cycles(ir::kI32);
}

void price_lookup(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const Type indices = type.with_element(ir::integer_type(type.bits()));
  const Recipe& table = bill.plan[recipe.operands[0]];
  const int pieces = bill.pieces_of(recipe);
  const int pairs = (registers_of_table(bill, table) + 1) / 2;
  const int choices = (pairs - 1) * pieces;
  // The target's price is for a table as long as the result. It takes as long again for each further such length,
  // unless one instruction reads them all.
  const int entries = std::min(2, registers_of_table(bill, table)) * lanes_of_table(bill, table);
  const int lengths = is_one_instruction(bill, type.element()) ? 1 : std::max(1, entries / type.lanes);
  const auto repeats = static_cast<float>(lengths);
  bill.latency = bill.emit({Op::Lookup, type}, pairs * pieces, repeats) + bill.emit({Op::Select, type}, choices);
  bill.emit({Op::And, indices}, choices);
  bill.emit({Op::Eq, bill.mask_type(type.lanes), indices}, choices);
}

ValueId read_table(Emitter& out, Type type, std::span<const ValueId> registers, ValueId indices) {
  if (registers.size() == 1) return out.op(Op::Lookup, type, {indices, registers[0]});
  if (registers.size() == 2) return out.op(Op::Lookup, type, {indices, registers[0], registers[1]});
  const std::size_t half = std::bit_ceil(registers.size()) / 2;
  const ValueId low = read_table(out, type, registers.first(half), indices);
  const ValueId high = read_table(out, type, registers.subspan(half), indices);
  const std::int64_t bit =
      ir::canonical(out.type_of(indices), static_cast<std::int64_t>(half) * out.type_of(registers[0]).lanes);
  return out.select(out.binary(Op::Eq, out.binary(Op::And, indices, bit), 0), low, high);
}

ValueId look_up(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  const auto table = std::ranges::find(step.tables, recipe.operands[0], &std::pair<RecipeId, Values>::first);
  return read_table(step.out, recipe.element.with_lanes(lanes), table->second,
                    step.piece(recipe.operands[1], lanes, index));
}

}  // namespace
const Behavior behaviors::kLookup{"uv", price_lookup, nullptr, look_up};

}  // namespace lanewise::vplan
