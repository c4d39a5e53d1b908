#include "vplan/transforms/form_tables.h"

#include <bit>

#include "vplan/transforms/index_parts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

constexpr std::int64_t kMostRegisters = 4;
/// A vector holds so many bytes that many more permutations still beat a load for each.
constexpr std::int64_t kMostBytes = 256;

bool fits_registers(const Target& target, ir::Type element, std::int64_t extent) {
  const ir::Type type = full_vector(target, element);
  const std::int64_t most = element == ir::kI8 ? kMostBytes : kMostRegisters * type.lanes;
  return extent >= 2 && extent <= most && target.supports({Op::Lookup, type});
}

/// The index at which a row starts, if it is a constant and the row exists whether or not the loop reads it.
std::optional<std::int64_t> constant_row(const Plan& plan, RecipeId outer) {
  if (!is_operation(plan[outer], Op::Subscript)) return plan.constant(outer) == 0 ? std::optional(0) : std::nullopt;
  const Link link(plan[outer]);
  const auto start = constant_row(plan, link.outer);
  const auto subscript = plan.constant(link.subscript);
  const auto stride = plan.constant(link.stride);
  if (!start || !subscript || !stride || *subscript < 0 || *subscript >= plan.constant(link.extent).value_or(0))
    return std::nullopt;
  return *start + *subscript * *stride;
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
  const auto start = plan.is_invariant(access.base()) ? constant_row(plan, link.outer) : std::nullopt;
  // Under a mask, the row need not exist.
  if (!start && access.is_masked()) return;

  const auto add = [&](const Recipe& recipe) {
    return start ? plan.append(plan.preheader(), recipe) : plan.insert_before(id, recipe);
  };
  RecipeId address = access.base();
  if (start != 0) {
    address = add({.kind = RecipeKind::Address,
                   .element = ir::kI64,
                   .operands = {address, start ? plan.add_constant(ir::kI64, *start) : link.outer},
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
  const RecipeId indices = Deriver(plan, id).resized(without_wrap(plan, link.subscript, extent), lanes, false);
  plan[id].kind = RecipeKind::Lookup;
  plan[id].operands = {table, indices};
  plan[id].mask = RecipeId::none;
}

}  // namespace

Obstacle form_tables(Candidate& candidate) {
  const Plan& plan = candidate.plan;
  for (RecipeId id : plan.recipes.ids()) {
    if (plan[id].kind != RecipeKind::Read || plan[id].block == BlockId::none) continue;
    const Recipe& index = plan[plan[id].index()];
    if (index.varies() && is_operation(index, Op::Subscript)) form_table(candidate, id);
  }
  return {};
}

}  // namespace lanewise::vplan
