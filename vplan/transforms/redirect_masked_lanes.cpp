#include "vplan/transforms/redirect_masked_lanes.h"

#include <bit>

#include "vplan/transforms/derive.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// In a longer region, skipping the lanes outside the mask gains more than testing them costs.
constexpr std::size_t kMostRedirected = 8;
/// For each lane: its spare element, and room to meet the array's own alignment.
constexpr std::int64_t kSpareBytes = 16;

bool can_redirect(const Plan& plan, const Recipe& member) {
  if (!member.is_masked()) return true;
  const auto is_outside = [&](RecipeId id) { return plan[id].block != member.block; };
  return (member.op == Op::Load || member.op == Op::Store) && plan.is_invariant(member.operands[0]) &&
         is_outside(member.mask) && is_outside(member.operands[1]);
}

/// The index, from an access's base, of a spare element for each lane.
RecipeId spare_index(Plan& plan, Deriver& derive, const Recipe& access) {
  const RecipeId spare =
      plan.append(plan.preheader(),
                  {.kind = RecipeKind::PrivateScratch, .element = ir::kI64, .shape = kUniform, .imm = kSpareBytes});
  const RecipeId shift = plan.add_constant(ir::kI64, std::countr_zero(static_cast<unsigned>(access.element.bytes())));
  const RecipeId below = derive.binary(Op::AShr, derive.binary(Op::Sub, spare, access.base()), shift);
  return derive.plus_lane(derive.binary(Op::Add, below, plan.add_constant(ir::kI64, 1)));
}

void redirect(Plan& plan, RegionId region) {
  const auto members = plan.recipes_in(region);
  const auto allows = [&](RecipeId id) { return can_redirect(plan, plan[id]); };
  if (members.size() > kMostRedirected + 1 || !std::ranges::all_of(members, allows)) return;

  // The new recipes go just before the region, where this stands in for it.
  const RecipeId place =
      plan.append(plan[region].predecessor, {.kind = RecipeKind::LaneCount, .element = ir::kI64, .shape = kUniform});
  Deriver derive(plan, place);
  for (RecipeId id : members) {
    if (!plan[id].is_masked()) continue;
    const Recipe access = plan[id];
    const RecipeId index = derive.select(access.mask, access.index(), spare_index(plan, derive, access));
    for (RecipeId other : members) {
      Recipe& alike = plan[other];
      if (alike.mask != access.mask || alike.operands[0] != access.base() || alike.operands[1] != access.index())
        continue;
      alike.operands[1] = index;
      alike.mask = RecipeId::none;
    }
  }
  plan.remove(place);
}

}  // namespace

Obstacle redirect_masked_lanes(Candidate& candidate) {
  Plan& plan = candidate.plan;
  for (RegionId region : plan.regions.ids()) {
    if (plan[region].kind == RegionKind::Replicate) redirect(plan, region);
  }
  return {};
}

}  // namespace lanewise::vplan
