#include "vplan/transforms/form_tables.h"

#include <bit>

#include "vplan/transforms/counter_divisions.h"
#include "vplan/transforms/index_parts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

constexpr std::int64_t kMostTableRegisters = 4;
/// With so many lanes to share the permutations, a table may take a quarter of the registers.
constexpr int kManyLanes = 16;
/// A vector holds so many bytes that many more permutations still beat a load for each.
constexpr std::int64_t kMostBytes = 256;

bool fits_registers(const Target& target, ir::Type element, std::int64_t extent) {
  const ir::Type type = full_vector(target, element);
  const std::int64_t registers = type.lanes >= kManyLanes ? target.vector_registers / 4 : kMostTableRegisters;
  const std::int64_t most = element == ir::kI8 ? kMostBytes : registers * type.lanes;
  return extent >= 2 && extent <= most && target.supports({Op::Lookup, type});
}

/// Whether all the subscripts of a row are constants in range, so that it exists whether or not the loop reads it.
bool is_constant_row(const Candidate& candidate, RecipeId outer) {
  const Plan& plan = candidate.plan;
  if (plan[outer].kind != RecipeKind::LiveIn) return plan.constant(outer) == 0;
  const ir::Function& source = candidate.source.function;
  ir::ValueId link = plan.live_ins[plan[outer].imm];
  for (; source[link].op == Op::Subscript; link = source[link].args[0]) {
    const std::int64_t subscript = source.constant(source[link].args[1]).value_or(-1);
    if (subscript < 0 || subscript >= source.constant(source[link].args[3]).value_or(0)) return false;
  }
  return source.constant(link) == 0;
}

/// A lookup takes its indices modulo the entries anyway, so an `and` that does the same is not needed.
RecipeId without_wrap(const Plan& plan, RecipeId subscript, std::int64_t extent) {
  RecipeId inner = subscript;
  while (is_extension(plan, plan[inner])) inner = plan[inner].operands[0];
  const auto last_entry = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(extent))) - 1;
  const bool wraps = is_operation(plan[inner], Op::And) && plan.constant(plan[inner].operands[1]) == last_entry;
  return wraps && plan[inner].element.is_integer() ? plan[inner].operands[0] : subscript;
}

void form_table(Candidate& candidate, RecipeId id) {
  Plan& plan = candidate.plan;
  const Recipe access = plan[id];
  const Link link(plan[access.index()]);
  const std::int64_t extent = plan.constant(link.extent).value_or(0);
  if (plan.constant(link.stride) != 1 || !plan[link.outer].shape.is_uniform() || is_private(plan, access)) return;
  if (!fits_registers(candidate.target, access.element, extent) || candidate.shapes->writes(access.array)) return;
  const bool is_constant = plan.is_invariant(access.base()) && is_constant_row(candidate, link.outer);
  // Under a mask, the row need not exist.
  if (!is_constant && access.is_masked()) return;

  const auto add = [&](const Recipe& recipe) {
    return is_constant ? plan.append(plan.preheader(), recipe) : plan.insert_before(id, recipe);
  };
  RecipeId address = access.base();
  if (plan.constant(link.outer) != 0) {
    address = add({.kind = RecipeKind::Address,
                   .element = ir::kI64,
                   .operands = {address, link.outer},
                   .shape = kUniform,
                   .imm = access.element.bytes()});
  }
  const RecipeId table = add({.kind = RecipeKind::Table,
                              .element = access.element,
                              .operands = {address},
                              .shape = kUniform,
                              .imm = extent,
                              .array = access.array});
  const ir::Type lanes = ir::integer_type(access.element.bits());
  const RecipeId subscript = without_wrap(plan, link.subscript, extent);
  Deriver derive(plan, id);
  const RecipeId indices = narrowed_subscript(plan, derive, subscript, lanes);
  plan[id].kind = RecipeKind::Lookup;
  plan[id].operands = {table, indices};
  plan[id].mask = RecipeId::none;
}

}  // namespace

Obstacle form_tables(Candidate& candidate) {
  const Plan& plan = candidate.plan;
  for (RecipeId id : plan.recipes.ids()) {
    if (plan[id].kind != RecipeKind::Read || plan[id].block == PlanBlockId::none) continue;
    const Recipe& index = plan[plan[id].index()];
    if (index.varies() && is_operation(index, Op::Subscript)) form_table(candidate, id);
  }
  return {};
}

}  // namespace lanewise::vplan
