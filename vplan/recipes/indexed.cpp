// Accesses in which each lane has an index of its own.

#include <bit>

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/by_lanes.h"
#include "vplan/recipes/masks.h"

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
  Values args{step.out.binary(Op::Add, step.scalar(recipe.base()), recipe.imm), step.piece(recipe.index(), lanes, index)};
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

// Table (base): all `imm` elements of an array, loaded into up to four registers before the loop.
namespace {

int lanes_of_table(const Geometry& geometry, const Recipe& table) {
  const auto entries = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(table.imm)));
  return std::min(entries, geometry.register_bits / table.element.bits());
}

int registers_of_table(const Geometry& geometry, const Recipe& table) {
  return static_cast<int>(table.imm - 1) / lanes_of_table(geometry, table) + 1;
}

void price_table(Bill& bill, const Recipe& table) {
  bill.emit({Op::Load, table.element.with_lanes(lanes_of_table(bill, table))}, registers_of_table(bill, table));
}

void execute_table(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& table = step.plan[id];
  const Type type = table.element.with_lanes(lanes_of_table(step, table));
  Values registers;
  for (std::int64_t first = 0; first < table.imm; first += type.lanes) {
    const bool is_whole = first + type.lanes <= table.imm;
    const ValueId mask =
        is_whole ? ValueId::none : out.op(Op::LanesBelow, type.with_element(ir::kBool), {out.i64(table.imm)}, first);
    registers.push_back(out.load(type, table.array, step.scalar(table.operands[0]), out.i64(first), mask));
  }
  step.tables.emplace_back(id, registers);
}

}  // namespace
const Behavior behaviors::kTable{"u", price_table, execute_table};

// Lookup (table, indices as wide as its elements): one permutation reads two registers, and the next bit of the index
// chooses between two permutations.
namespace {

void price_lookup(Bill& bill, const Recipe& recipe) {
  const Type type = bill.type_of(recipe);
  const Type indices = type.with_element(ir::integer_type(type.bits()));
  const int pieces = bill.pieces_of(recipe);
  const int choices = registers_of_table(bill, bill.plan[recipe.operands[0]]) > 2 ? pieces : 0;
  bill.latency = bill.emit({Op::Lookup, type}, pieces + choices) + bill.emit({Op::Select, type}, choices);
  bill.emit({Op::And, indices}, choices);
  bill.emit({Op::Eq, bill.mask_type(type.lanes), indices}, choices);
}

ValueId read_table(Emitter& out, Type type, std::span<const ValueId> registers, ValueId indices) {
  if (registers.size() == 1) return out.op(Op::Lookup, type, {indices, registers[0]});
  if (registers.size() == 2) return out.op(Op::Lookup, type, {indices, registers[0], registers[1]});
  const ValueId low = read_table(out, type, registers.first(2), indices);
  const ValueId high = read_table(out, type, registers.subspan(2), indices);
  const std::int64_t bit = std::int64_t{2} * out.type_of(registers[0]).lanes;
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
