#include "vplan/transforms/gather_bundle.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// These keep a long body linear.
constexpr std::size_t kLargestBundle = 16;
constexpr std::size_t kLongestRise = 200;
/// In elements, which keeps every sum of distances far from wrapping.
constexpr std::int64_t kFarthest = 1 << 20;

bool is_near(std::optional<std::int64_t> distance) {
  return distance && -kFarthest < *distance && *distance < kFarthest;
}

bool have_same_strides(const Plan& plan, std::span<const Link> a, std::span<const Link> b) {
  return std::ranges::equal(a, b,
                            [&](const Link& x, const Link& y) { return is_same_value(plan, x.stride, y.stride); });
}

bool implies(const Plan& plan, RecipeId mask, RecipeId wider) {
  if (mask == wider || wider == RecipeId::none) return true;
  return mask != RecipeId::none && is_operation(plan[mask], Op::And) && plan[mask].operands.contains(wider);
}

}  // namespace

GatherBundle::GatherBundle(Candidate& candidate, RecipeId first, const IndexParts& parts, bool fits_32_bits)
    : candidate_(candidate),
      plan_(candidate.plan),
      members_{{first, plan_[plan_[first].base()].operands[0], parts}},
      first_(first),
      last_(first),
      fits_32_bits_(fits_32_bits) {}

std::optional<Difference> GatherBundle::difference(const Link& from, const Link& to) const {
  const auto is_bounded = [&](const Link& link) { return link.extent == from.extent; };
  const bool fit = fits_32_bits_ && is_bounded(to) && std::ranges::any_of(members_[0].parts.differing, is_bounded);
  return Difference::between(plan_, from, to, fit);
}

/// If that is a constant.
std::optional<std::int64_t> GatherBundle::elements_between(const Member& from, const Member& to) const {
  const bool is_same_array = from.base == to.base && plan_[from.id].element == plan_[to.id].element;
  if (!is_same_array || !is_same_value(plan_, from.parts.rest, to.parts.rest)) return std::nullopt;
  std::int64_t elements = 0;
  for (const auto links : {&IndexParts::shared, &IndexParts::differing}) {
    if (!have_same_strides(plan_, from.parts.*links, to.parts.*links)) return std::nullopt;
    for (std::size_t k = 0; k < (to.parts.*links).size(); ++k) {
      const Link& link = (to.parts.*links)[k];
      const auto apart = difference((from.parts.*links)[k], link);
      if (!apart || !is_near(apart->constant())) return std::nullopt;
      if (apart->constant() == 0) continue;
      if (!is_near(plan_.constant(link.stride))) return std::nullopt;
      elements += *apart->constant() * *plan_.constant(link.stride);
    }
  }
  return is_near(elements) ? std::optional(elements) : std::nullopt;
}

/// Whether the members' checks show that, wherever the members run.
bool GatherBundle::is_in_bounds(const Member& load) const {
  const auto is_known = [&](const Link& link) {
    const auto is_same = [&](const Link& other) {
      return other.subscript == link.subscript && other.extent == link.extent;
    };
    const auto has_it = [&](const Member& member) {
      return std::ranges::any_of(member.parts.shared, is_same) || std::ranges::any_of(member.parts.differing, is_same);
    };
    const std::int64_t constant = plan_.constant(link.subscript).value_or(-1);
    return (constant >= 0 && constant < plan_.constant(link.extent).value_or(0)) ||
           std::ranges::any_of(members_, has_it);
  };
  return plan_.constant(load.parts.rest) == 0 && std::ranges::all_of(load.parts.shared, is_known) &&
         std::ranges::all_of(load.parts.differing, is_known);
}

/// The lanes outside a mask may be given the index 0, so from there no member may reach backwards.
bool GatherBundle::may_share_indices(const Member& load) const {
  const IndexParts& leader = members_[0].parts;
  if (!have_same_strides(plan_, leader.differing, load.parts.differing)) return false;
  for (std::size_t k = 0; k < leader.differing.size(); ++k) {
    const auto apart = difference(leader.differing[k], load.parts.differing[k]);
    if (!apart || (plan_[first_].is_masked() && apart->constant().value_or(-1) < 0)) return false;
  }
  return true;
}

RecipeId GatherBundle::own_address(const Member& load) {
  Deriver derive(plan_, load.id);
  RecipeId offset = sum_of_links(derive, load.parts.rest, load.parts.shared);
  for (std::size_t k = 0; k < load.parts.differing.size(); ++k) {
    const Link& link = load.parts.differing[k];
    const RecipeId apart = difference(members_[0].parts.differing[k], link)->derive(plan_, derive);
    offset = derive.binary(Op::Add, offset, derive.binary(Op::Mul, apart, link.stride));
  }
  return add_address(plan_, load.id, offset);
}

/// Moves what a load needs from between it and the bundle to before the bundle, unless some of that must stay. Any
/// check on the way may be one that it needs.
bool GatherBundle::rise(RecipeId load, RecipeId address, bool needs_checks) {
  const auto is_written = [&](RecipeId id) { return candidate_.shapes->writes(plan_[id].array); };
  const auto may_move = [&](RecipeId id) {
    const RecipeKind kind = plan_[id].kind;
    if (kind == RecipeKind::Load || kind == RecipeKind::UniformLoad) return needs_checks && !is_written(id);
    return kind == RecipeKind::Widen || kind == RecipeKind::Scalar || kind == RecipeKind::Address ||
           kind == RecipeKind::Require;
  };
  ir::SmallVector<RecipeId, 32> needed{address};
  ir::SmallVector<RecipeId, 32> moving;
  std::size_t passed = 0;
  for (RecipeId id = plan_[load].previous; id != last_; id = plan_[id].previous) {
    if (id == RecipeId::none || ++passed > kLongestRise) return false;
    const Recipe& recipe = plan_[id];
    const bool is_exit = recipe.kind == RecipeKind::Leave || recipe.kind == RecipeKind::ExitIf;
    if ((is_exit && needs_checks) || (has(recipe.kind, kWrites) && is_written(load))) return false;
    if (!needed.contains(id) && !(needs_checks && recipe.kind == RecipeKind::Require)) continue;
    if (!may_move(id)) return false;
    needed.append(recipe.operands);
    needed.push_back(recipe.mask);
    moving.push_back(id);
  }
  if (std::ranges::any_of(members_, [&](const Member& member) { return needed.contains(member.id); })) return false;
  for (; !moving.empty(); moving.pop_back()) {
    plan_.remove(moving.back());
    plan_.place(moving.back(), plan_[first_].block, plan_[first_].previous);
  }
  return true;
}

/// In the order of the addresses, so that the elements of a row follow one another.
void GatherBundle::place(RecipeId gather) {
  const auto key = [&](RecipeId id) { return std::pair(plan_[id].base(), plan_[id].imm); };
  const RecipeId before_all = plan_[first_].previous;
  RecipeId previous = last_;
  while (previous != before_all && key(previous) > key(gather)) previous = plan_[previous].previous;
  plan_.remove(gather);
  plan_.place(gather, plan_[first_].block, previous);
  if (previous == last_) last_ = gather;
  if (previous == before_all) first_ = gather;
}

bool GatherBundle::take(RecipeId load, const IndexParts& parts) {
  const RecipeId mask = plan_[first_].mask;
  const RecipeId indices = plan_[first_].index();
  const Member member{load, plan_[load].base(), parts};
  if (plan_[load].block != plan_[first_].block || members_.size() == kLargestBundle || !may_share_indices(member))
    return false;
  const bool needs_checks = !is_in_bounds(member);
  if (needs_checks ? plan_[load].mask != mask : !implies(plan_, plan_[load].mask, mask)) return false;

  RecipeId address = RecipeId::none;
  std::int64_t displacement = 0;
  for (const Member& other : members_) {
    const auto elements = elements_between(other, member);
    if (!elements) continue;
    address = plan_[other.id].base();
    displacement = plan_[other.id].imm + *elements * plan_[load].element.bytes();
    break;
  }
  // Offsets from the first lane say nothing of where another array's first lane is.
  if (address == RecipeId::none && plan_[indices].kind == RecipeKind::LaneOffsets) return false;
  if (address == RecipeId::none) address = own_address(member);
  if (!rise(load, address, needs_checks)) return false;

  make_indexed(plan_[load], address, indices);
  plan_[load].imm = displacement;
  plan_[load].mask = mask;
  plan_[load].is_speculable = false;
  place(load);
  members_.push_back(member);
  return true;
}

}  // namespace lanewise::vplan
