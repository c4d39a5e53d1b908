#include "vplan/transforms/assign_widths.h"

namespace lanewise::vplan {
namespace {

/// For a mask that meets no numbers, and for what has no lanes.
constexpr int kUsualWidth = 32;

int bits_of_number(const Recipe& recipe) { return recipe.element.is_bool() ? 0 : recipe.element.bits(); }

/// The widest number that a recipe meets. Among masks alone, the narrowest will do. 0 where any will.
int width_of_operation(const Plan& plan, const Recipe& recipe, int own_bits) {
  int widest = own_bits;
  int narrowest_mask = 0;
  const auto meet = [&](const Recipe& operand) {
    widest = std::max(widest, bits_of_number(operand));
    const bool is_sized_mask = operand.element.is_bool() && operand.width != 0;
    if (is_sized_mask && (narrowest_mask == 0 || operand.width < narrowest_mask)) narrowest_mask = operand.width;
  };
  for (RecipeId operand : recipe.operands) meet(plan[operand]);
  if (recipe.is_masked()) meet(plan[recipe.mask]);
  return widest != 0 ? widest : narrowest_mask;
}

int width_of(const Plan& plan, const Recipe& recipe) {
  const auto operand = [&](int k) -> const Recipe& { return plan[recipe.operands[k]]; };
  const int own_bits = bits_of_number(recipe);
  const int mask_width = recipe.is_masked() ? plan[recipe.mask].width : 0;
  switch (recipe.kind) {
    // These take their value as it comes, so that a narrowing's pieces need not be joined first.
    case RecipeKind::Store:
    case RecipeKind::ReverseStore:
    case RecipeKind::RecordStore: return std::max<int>(own_bits, operand(2).width);
    case RecipeKind::Gather:
    case RecipeKind::Scatter: return std::max(own_bits, bits_of_number(operand(1)));
    case RecipeKind::Accumulate: return width_of_operation(plan, recipe, 0);
    case RecipeKind::Selection: return std::max<int>(recipe.width, mask_width);
    case RecipeKind::Selected:
    case RecipeKind::SelectedByPosition:
    case RecipeKind::BeforeScan: return operand(0).width;
    case RecipeKind::Require: return operand(0).varies() ? operand(0).width : mask_width;
    case RecipeKind::TestExits:
      return plan[std::ranges::max(recipe.operands, {}, [&](RecipeId exit) { return plan[exit].width; })].width;
    case RecipeKind::MaskFromWord: return 0;
    // A word serves as many lanes as the narrowest vectors hold.
    case RecipeKind::BitStore:
    case RecipeKind::AccumulateScalar: return 8;
    case RecipeKind::Widen: return width_of_operation(plan, recipe, own_bits);
    default: return own_bits != 0 ? own_bits : width_of_operation(plan, recipe, 0);
  }
}

/// Whether a recipe can make pieces of any length at no cost, and so had best make those that are read.
bool follows_readers(RecipeKind kind) {
  return kind == RecipeKind::Load || kind == RecipeKind::InterleavedLoad || kind == RecipeKind::LaneOffsets ||
         kind == RecipeKind::Spread || kind == RecipeKind::Pattern || kind == RecipeKind::PermuteFields;
}

}  // namespace

Obstacle assign_widths(Candidate& candidate) {
  Plan& plan = candidate.plan;
  const auto recipes = plan.recipes_in(RegionId::top);
  // A mask that goes round a loop learns the width of what it meets there only the second time.
  const auto goes_round = [&](RecipeId id) { return has(plan[id].kind, kIsPhi) && plan[id].element.is_bool(); };
  for (int rounds = std::ranges::any_of(recipes, goes_round) ? 2 : 1; rounds > 0; --rounds) {
    for (RecipeId id : recipes) {
      if (plan[id].varies()) plan[id].width = static_cast<std::uint8_t>(width_of(plan, plan[id]));
    }
  }

  ir::Table<RecipeId, std::uint8_t> narrowest_reader(plan.recipes.size());
  for (std::size_t k = recipes.size(); k-- > 0;) {
    Recipe& recipe = plan[recipes[k]];
    if (recipe.kind == RecipeKind::MaskFromWord) recipe.width = narrowest_reader[recipes[k]];
    if (recipe.width == 0)
      recipe.width = static_cast<std::uint8_t>(bits_of_number(recipe) != 0 ? bits_of_number(recipe) : kUsualWidth);
    if (follows_readers(recipe.kind)) recipe.width = std::max(recipe.width, narrowest_reader[recipes[k]]);
    if (recipe.timing == Timing::InColdCode || recipe.kind == RecipeKind::Require) continue;
    const auto note_read = [&](RecipeId operand) {
      std::uint8_t& narrowest = narrowest_reader[operand];
      if (narrowest == 0 || recipe.width < narrowest) narrowest = recipe.width;
    };
    std::ranges::for_each(recipe.operands, note_read);
    if (recipe.is_masked()) note_read(recipe.mask);
  }
  return {};
}

}  // namespace lanewise::vplan
