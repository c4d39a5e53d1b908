#include "vplan/transforms/pack_records.h"

#include "vplan/recipes/records.h"
#include "vplan/slp/tree.h"
#include "vplan/transforms/derive.h"

namespace lanewise::vplan {
namespace {

using ir::ValueId;
using ir::Values;
using Kind = Pack::Kind;

/// A tree whose lanes are the fields of one stored record.
class RecordTree : public PackTree {
 public:
  RecordTree(Candidate& candidate, RecipeId store)
      : PackTree(candidate.body.function), plan_(candidate.plan), store_(store), derive_(plan_, store) {}

  void pack_if_it_pays() {
    Values fields;
    for (RecipeId value : std::span(plan_[store_].operands).subspan(2))
      fields.push_back(Candidate::instruction_for(value));
    const int root = build(fields);
    if (!std::ranges::all_of(packs, [&](const Pack& pack) { return has_recipe(pack); }) || !saves_shuffles()) return;

    recipes_.resize(packs.size(), RecipeId::none);
    const RecipeId records = recipe_of(root);
    plan_[store_].kind = RecipeKind::RecordStore;
    plan_[store_].operands.resize(2);
    plan_[store_].operands.push_back(records);
  }

 private:
  const Recipe& field(ValueId value) const { return plan_[Candidate::recipe_for(value)]; }
  static bool is_splat(const Values& lanes) { return std::ranges::count(lanes, lanes[0]) == std::ssize(lanes); }

  /// The fields of one whole group, in their own order, or in any if no record straddles two vectors.
  bool are_loaded_together(const Values& lanes) const {
    if (field(lanes[0]).kind != RecipeKind::Field) return false;
    const RecipeId group = field(lanes[0]).operands[0];
    const int count = plan_[group].fields;
    if (count != std::ssize(lanes) || plan_[group].imm >> (count - 1) == 0) return false;
    const bool may_permute = count == 2 || count == 4;
    for (int k = 0; k < count; ++k) {
      const Recipe& recipe = field(lanes[k]);
      if (recipe.kind != RecipeKind::Field || recipe.operands[0] != group || (recipe.imm != k && !may_permute))
        return false;
    }
    return true;
  }

  Pack describe(const Values& lanes, int /*depth*/) override {
    if (are_loaded_together(lanes)) return {Kind::Load, lanes};
    const auto is_widened = [&](ValueId lane) { return field(lane).kind == RecipeKind::Widen; };
    return {!is_splat(lanes) && std::ranges::all_of(lanes, is_widened) ? operation_kind(lanes) : Kind::BuildVector,
            lanes};
  }

  /// Fields that differ and vary can be put together only as an interleave group would do it anyway.
  bool has_recipe(const Pack& pack) const {
    const auto is_uniform_number = [&](ValueId lane) {
      return field(lane).shape.is_uniform() && !field(lane).element.is_bool();
    };
    return pack.kind != Kind::BuildVector || is_splat(pack.lanes) || std::ranges::all_of(pack.lanes, is_uniform_number);
  }

  /// Spreading a value over its record costs about half of what taking records apart or putting them together does.
  bool saves_shuffles() const {
    int saved = 2;
    for (const Pack& pack : packs) {
      if (pack.kind == Kind::Load) saved += 2;
      if (pack.kind == Kind::BuildVector && !field(pack.lanes[0]).shape.is_uniform()) saved -= 1;
      if (pack.kind == Kind::Alternating && !alternation_of(function_, pack).is_signed_sum()) saved -= 2;
    }
    return saved > 0;
  }

  RecipeId recipe_of(int index) {
    if (recipes_[index] == RecipeId::none) recipes_[index] = add_recipe(packs[index]);
    return recipes_[index];
  }

  RecipeId add_recipe(const Pack& pack) {
    const RecipeId first = Candidate::recipe_for(pack.lanes[0]);
    Recipe recipe{.element = plan_[first].element,
                  .range = plan_[first].range,
                  .fields = static_cast<std::uint8_t>(pack.lanes.size()),
                  .timing = Timing::OnFirstRead};
    for (ValueId lane : pack.lanes) recipe.range = hull(recipe.range, field(lane).range);
    if (pack.kind == Kind::Load) return in_order_of(pack, recipe);
    if (pack.kind == Kind::BuildVector) {
      const bool is_shared = is_splat(pack.lanes);
      if (is_shared && plan_[first].shape.is_uniform()) return first;
      recipe.kind = is_shared ? RecipeKind::Spread : RecipeKind::Pattern;
      for (ValueId lane : std::span(pack.lanes).first(is_shared ? 1 : pack.lanes.size())) {
        recipe.operands.push_back(Candidate::recipe_for(lane));
      }
      return derive_.add(recipe);
    }
    recipe.kind = RecipeKind::Widen;
    recipe.op = plan_[first].op;
    recipe.flags = plan_[first].flags;
    if (pack.kind == Kind::Alternating) {
      const Alternation alternation = alternation_of(function_, pack);
      recipe.kind = RecipeKind::Alternate;
      recipe.other_op = alternation.other;
      recipe.imm = static_cast<std::int64_t>(alternation.other_lanes);
    }
    for (int operand : pack.operands) recipe.operands.push_back(recipe_of(operand));
    return derive_.add(recipe);
  }

  /// The loaded records, with their fields as the pack has them.
  RecipeId in_order_of(const Pack& pack, Recipe& permutation) {
    bool is_in_order = true;
    for (int k = 0; k < std::ssize(pack.lanes); ++k) {
      permutation.imm |= field(pack.lanes[k]).imm << (kBitsPerField * k);
      is_in_order &= field(pack.lanes[k]).imm == k;
    }
    permutation.kind = RecipeKind::PermuteFields;
    const RecipeId group = field(pack.lanes[0]).operands[0];
    permutation.operands = {group};
    return is_in_order ? group : derive_.add(permutation);
  }

  Plan& plan_;
  RecipeId store_;
  Deriver derive_;
  std::vector<RecipeId> recipes_;  // For each pack.
};

}  // namespace

Obstacle pack_records(Candidate& candidate) {
  Plan& plan = candidate.plan;
  for (RecipeId id : plan.recipes.ids()) {
    const Recipe& store = plan[id];
    const bool is_whole = store.kind == RecipeKind::InterleavedStore && std::ssize(store.operands) == 2 + store.fields;
    if (is_whole && !store.is_masked()) RecordTree(candidate, id).pack_if_it_pays();
  }
  return {};
}

}  // namespace lanewise::vplan
