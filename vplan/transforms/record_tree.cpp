#include "vplan/transforms/record_tree.h"

#include <bit>

#include "vplan/recipes/records.h"
#include "vplan/recipes/shuffles.h"
#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;
using ir::Values;
using Kind = Pack::Kind;

RecordTree::RecordTree(Candidate& candidate, RecipeId place, const Values& fields, const Values& phis)
    : PackTree(candidate.body.function),
      plan_(candidate.plan),
      target_(candidate.target),
      derive_(plan_, place),
      phis_(phis),
      fields_(static_cast<int>(fields.size())),
      root_(build(fields, (1U << fields_) - 1)) {}

// The tree.

RecipeId RecordTree::group_of(ValueId value) const {
  if (field(value).kind != RecipeKind::Field) return RecipeId::none;
  const RecipeId group = field(value).operands[0];
  // The last vector of a group that ends in a gap is out of step with the others.
  return plan_[group].fields == fields_ && plan_[group].imm >> (fields_ - 1) != 0 ? group : RecipeId::none;
}

bool RecordTree::are_of_one_kind(ValueId a, ValueId b) const {
  if (field(a).shape.is_uniform()) return field(b).shape.is_uniform();
  if (group_of(a) != RecipeId::none) return group_of(a) == group_of(b);
  const auto is_widened = [&](ValueId lane) {
    return function_.insts.contains(lane) && field(lane).kind == RecipeKind::Widen &&
           field(lane).op == function_[lane].op &&
           std::ranges::equal(field(lane).operands, function_.args(lane), {}, Candidate::instruction_for);
  };
  return is_widened(a) && is_widened(b) && operation_kind({a, b}) != Kind::BuildVector;
}

Pack RecordTree::describe(const Values& lanes, std::uint32_t places, int depth) {
  // The phis are a leaf, whose next values are the root.
  if (lanes == phis_) return {Kind::Phi, lanes, {0}};
  const auto is_like_first = [&](ValueId lane) { return are_of_one_kind(lanes[0], lane); };
  if (std::ranges::all_of(lanes, is_like_first)) {
    if (group_of(lanes[0]) != RecipeId::none) return {Kind::Load, lanes};
    const bool is_shared = field(lanes[0]).shape.is_uniform() || (lanes.size() > 1 && is_splat(lanes));
    return {is_shared ? Kind::BuildVector : operation_kind(lanes), lanes};
  }
  const bool may_blend = phis_.empty() && !is_splat(lanes) && !field(lanes[0]).element.is_bool();
  return may_blend ? blend(lanes, places, depth) : Pack{Kind::BuildVector, lanes};
}

Pack RecordTree::blend(const Values& lanes, std::uint32_t places, int depth) {
  std::array<Values, 2> parts;
  std::array<std::uint32_t, 2> their_places{};
  for (ValueId lane : lanes) {
    const int side = lane == lanes[0] || are_of_one_kind(lanes[0], lane) ? 0 : 1;
    parts[side].push_back(lane);
    their_places[side] |= places & -places;
    places &= places - 1;
  }
  const int first = build(parts[0], their_places[0], depth + 1);
  return {Kind::Blend, lanes, {first, build(parts[1], their_places[1], depth + 1)}};
}

// Its price, for as many records as a vector has lanes.

/// Fields that differ and vary can be put together only as an interleave group would do it anyway.
bool RecordTree::has_recipe(const Pack& pack) const {
  const auto is_uniform_number = [&](ValueId lane) {
    return field(lane).shape.is_uniform() && !field(lane).element.is_bool();
  };
  return pack.kind != Kind::BuildVector || is_splat(pack.lanes) || std::ranges::all_of(pack.lanes, is_uniform_number);
}

float RecordTree::cycles_of(Op op, ValueId like) const {
  const Recipe& recipe = field(like);
  if (recipe.element.is_bool()) return target_.cost({Op::And, full_vector(target_, ir::kI32)}).throughput;
  const ir::Type type = full_vector(target_, recipe.element);
  // Only the size of these counts here, and a conversion would need both its types.
  const bool is_plain = ir::info(op).signature != ir::Signature::Conversion && !ir::is_division(op);
  const float each = is_plain ? target_.cost({op, type}).throughput : static_cast<float>(ir::weight(op));
  return each * static_cast<float>(recipe.element.bytes());
}

float RecordTree::cycles_to_separate(ValueId like) const {
  const bool transposes = std::has_single_bit(static_cast<unsigned>(fields_));
  const int shuffles = transposes ? shuffles_to_transpose(fields_) : fields_ * shuffles_to_permute(fields_);
  return static_cast<float>(shuffles) * cycles_of(Op::Shuffle, like);
}

float RecordTree::cycles_as_records(const Pack& pack) const {
  const ValueId first = pack.lanes[0];
  const auto each_vector = [&](Op op) { return static_cast<float>(fields_) * cycles_of(op, first); };
  switch (pack.kind) {
    case Kind::Operation: return each_vector(field(first).op);
    case Kind::Alternating:
      if (alternation_of(function_, pack).is_signed_sum()) return each_vector(Op::Fma);
      return 2 * each_vector(field(first).op) + each_vector(Op::Select);
    case Kind::Blend: return each_vector(Op::Select);
    case Kind::BuildVector: return field(first).shape.is_uniform() ? 0 : each_vector(Op::Shuffle);
    case Kind::Load: {
      if (!permutation_of(pack)) return 0;
      const ir::Type element = field(first).element;
      if (!std::has_single_bit(static_cast<unsigned>(fields_))) return 2 * each_vector(Op::Shuffle);
      const ir::Type record = element.with_lanes(std::min<int>(fields_, full_vector(target_, element).lanes));
      return static_cast<float>(fields_ * element.bytes()) * target_.cost({Op::Shuffle, record}).throughput;
    }
    default: return 0;
  }
}

bool RecordTree::pays() const {
  if (!std::ranges::all_of(packs, [&](const Pack& pack) { return has_recipe(pack); })) return false;
  float together = 0;
  float apart = phis_.empty() ? cycles_to_separate(packs[root_].lanes[0]) : 0;
  Recipes counted;
  for (const Pack& pack : packs) {
    together += cycles_as_records(pack);
    if (pack.kind != Kind::Load && pack.kind != Kind::Operation && pack.kind != Kind::Alternating) continue;
    for (ValueId lane : pack.lanes) {
      const RecipeId id = pack.kind == Kind::Load ? group_of(lane) : Candidate::recipe_for(lane);
      if (counted.contains(id)) continue;
      counted.push_back(id);
      apart += pack.kind == Kind::Load ? cycles_to_separate(lane) : cycles_of(field(lane).op, lane);
    }
  }
  return together < apart;
}

// Its recipes.

Values RecordTree::by_field(const Pack& pack) const {
  Values lanes;
  const ValueId* next = pack.lanes.begin();
  for (int k = 0; k < fields_; ++k) lanes.push_back((pack.places >> k & 1) != 0 ? *next++ : ValueId::none);
  return lanes;
}

std::optional<std::int64_t> RecordTree::permutation_of(const Pack& pack) const {
  const Values lanes = by_field(pack);
  std::int64_t permutation = 0;
  bool is_in_place = true;
  for (int k = 0; k < fields_; ++k) {
    const std::int64_t taken = lanes[k] == ValueId::none ? k : field(lanes[k]).imm;
    permutation |= taken << (kBitsPerField * k);
    is_in_place &= taken == k;
  }
  return is_in_place ? std::nullopt : std::optional(permutation);
}

RecipeId RecordTree::add_recipes(RecipeId reduction) {
  reduction_ = reduction;
  recipes_.resize(packs.size(), RecipeId::none);
  return recipe_of(root_);
}

RecipeId RecordTree::recipe_of(int index) {
  if (recipes_[index] == RecipeId::none) recipes_[index] = add_recipe(packs[index]);
  return recipes_[index];
}

RecipeId RecordTree::add_recipe(const Pack& pack) {
  const RecipeId first = Candidate::recipe_for(pack.lanes[0]);
  Recipe recipe{.kind = RecipeKind::Widen,
                .element = plan_[first].element,
                .range = plan_[first].range,
                .fields = static_cast<std::uint8_t>(fields_),
                .timing = Timing::OnFirstRead};
  for (ValueId lane : pack.lanes) recipe.range = hull(recipe.range, field(lane).range);
  for (int operand : pack.kind == Kind::Phi ? ir::SmallVector<int>{} : pack.operands) {
    recipe.operands.push_back(recipe_of(operand));
  }
  switch (pack.kind) {
    case Kind::Phi: return reduction_;
    case Kind::Load:
      if (!permutation_of(pack)) return group_of(pack.lanes[0]);
      recipe.kind = RecipeKind::PermuteFields;
      recipe.operands = {group_of(pack.lanes[0])};
      recipe.imm = *permutation_of(pack);
      break;
    case Kind::BuildVector:
      if (is_splat(pack.lanes) && plan_[first].shape.is_uniform()) return first;
      recipe.kind = is_splat(pack.lanes) ? RecipeKind::Spread : RecipeKind::Pattern;
      for (ValueId lane : is_splat(pack.lanes) ? Values{pack.lanes[0]} : by_field(pack)) {
        recipe.operands.push_back(lane == ValueId::none ? first : Candidate::recipe_for(lane));
      }
      break;
    case Kind::Blend:
      recipe.kind = RecipeKind::BlendFields;
      recipe.imm = packs[pack.operands[1]].places;
      break;
    default: {
      recipe.op = plan_[first].op;
      recipe.flags = plan_[first].flags;
      if (pack.kind != Kind::Alternating) break;
      recipe.kind = RecipeKind::Alternate;
      recipe.other_op = alternation_of(function_, pack).other;
      const Values lanes = by_field(pack);
      for (int k = 0; k < fields_; ++k) {
        if (lanes[k] != ValueId::none && field(lanes[k]).op != recipe.op) recipe.imm |= 1 << k;
      }
    }
  }
  return derive_.add(recipe);
}

}  // namespace lanewise::vplan
