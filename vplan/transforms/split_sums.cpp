#include "vplan/transforms/split_sums.h"

#include "vplan/transforms/derive.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// As an `Accumulate` recipe will have it. A missing second operand is 0 for differences, and 1 for products.
struct Addend {
  Op op;
  RecipeId first;
  RecipeId second = kNoRecipe;
  std::int64_t sign = 1;
};

class AddendMatcher {
 public:
  AddendMatcher(const Plan& plan, ir::Type type, const Target& target) : plan_(plan), type_(type), target_(target) {}

  Addend match(RecipeId value) const {
    const Recipe& recipe = plan_[value];
    const Addend plain{Op::Add, value};
    if (recipe.kind != RecipeKind::Widen) return plain;
    if (recipe.op == Op::Mul && type_ == ir::kI32) return product(recipe).value_or(plain);
    if (!ir::is_extension(recipe.op)) return plain;

    const RecipeId operand = recipe.operands[0];
    const Recipe& narrow = plan_[operand];
    const bool is_signed = recipe.op == Op::SExt;
    if (narrow.element.is_bool()) {
      // Where a mask is as wide as the sum, a masked addition is quicker than counting its bits.
      return compared_bits(operand) < type_.bits() ? Addend{Op::Popcount, operand, kNoRecipe, is_signed ? -1 : 1}
                                                   : plain;
    }
    if (narrow.element == ir::kI8 && !is_signed) return differences(operand);
    if (narrow.element != ir::kI16 || type_ != ir::kI32) return plain;
    if (is_operation(narrow, Op::Mul) && is_whole_product(narrow, is_signed)) return *product(narrow);
    return is_signed || narrow.range.low >= 0 ? Addend{Op::MulAddPairs, operand} : plain;
  }

 private:
  int compared_bits(RecipeId condition) const {
    while (plan_[condition].element.is_bool() && plan_[condition].kind == RecipeKind::Widen) {
      condition = plan_[condition].operands[0];
    }
    return plan_[condition].element.bits();
  }

  /// Whether a 16-bit product loses nothing.
  bool is_whole_product(const Recipe& product, bool is_signed) const {
    const analysis::Interval a = plan_[product.operands[0]].range;
    const analysis::Interval b = plan_[product.operands[1]].range;
    const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    const analysis::Interval exact{low, high};
    return is_signed ? exact.fits_signed(16) : exact.fits_unsigned(16);
  }

  /// Narrowing writes |a - b| as max(a, b) - min(a, b).
  Addend differences(RecipeId bytes) const {
    const Recipe& recipe = plan_[bytes];
    if (!is_operation(recipe, Op::Sub)) return {Op::SumAbsDiff, bytes};
    const Recipe& larger = plan_[recipe.operands[0]];
    const Recipe& smaller = plan_[recipe.operands[1]];
    const bool is_distance =
        is_operation(larger, Op::UMax) && is_operation(smaller, Op::UMin) && larger.operands == smaller.operands;
    return is_distance ? Addend{Op::SumAbsDiff, larger.operands[0], larger.operands[1]} : Addend{Op::SumAbsDiff, bytes};
  }

  std::optional<Addend> product(const Recipe& recipe) const {
    RecipeId a = recipe.operands[0];
    RecipeId b = recipe.operands[1];
    if (!plan_[a].range.fits_signed(16) || !plan_[b].range.fits_signed(16)) return std::nullopt;
    const auto extends_byte = [&](RecipeId factor, Op op) {
      return is_operation(plan_[factor], op) && plan_[plan_[factor].operands[0]].element == ir::kI8;
    };
    if (extends_byte(b, Op::ZExt)) std::swap(a, b);
    const bool are_bytes = extends_byte(a, Op::ZExt) && extends_byte(b, Op::SExt);
    if (are_bytes && target_.supports({Op::DotBytes, ir::kI32.with_lanes(4)})) {
      return Addend{Op::DotBytes, plan_[a].operands[0], plan_[b].operands[0]};
    }
    return Addend{Op::MulAddPairs, a, b};
  }

  const Plan& plan_;
  ir::Type type_;
  const Target& target_;
};

bool leads_to(const Plan& plan, RecipeId value, RecipeId phi, int depth) {
  if (value == phi) return true;
  const Recipe& recipe = plan[value];
  if (depth == 0 || (!is_operation(recipe, Op::Add) && !is_operation(recipe, Op::Sub))) return false;
  return leads_to(plan, recipe.operands[0], phi, depth - 1) || leads_to(plan, recipe.operands[1], phi, depth - 1);
}

/// None unless the sum is a short chain of additions that always run.
std::vector<Addend> find_addends(const Plan& plan, RecipeId phi, const Target& target) {
  constexpr int kMostAddends = 8;
  const AddendMatcher matcher(plan, plan[phi].element, target);
  std::vector<Addend> addends;
  for (RecipeId link = plan[phi].operands[0]; link != phi;) {
    const Recipe& recipe = plan[link];
    if (!plan.is_top_level(link) || !leads_to(plan, link, phi, kMostAddends)) return {};
    const int side = leads_to(plan, recipe.operands[0], phi, kMostAddends) ? 0 : 1;
    addends.push_back(matcher.match(recipe.operands[1 - side]));
    if (recipe.op == Op::Sub) addends.back().sign *= -1;
    link = recipe.operands[side];
  }
  return addends;
}

RecipeId add_accumulator(Plan& plan, RecipeId phi, const Addend& addend) {
  Deriver derive(plan, plan[phi].operands[0]);
  Recipes operands{addend.first};
  if (addend.op != Op::Add && addend.op != Op::Popcount) {
    const bool multiplies = addend.op == Op::MulAddPairs;
    const ir::Type lanes = multiplies ? ir::kI16 : ir::kI8;
    operands[0] = derive.resized(addend.first, lanes, true);
    operands.push_back(addend.second == kNoRecipe ? plan.add_constant(lanes, multiplies ? 1 : 0)
                                                  : derive.resized(addend.second, lanes, true));
  }
  return derive.add({.kind = RecipeKind::Accumulate,
                     .op = addend.op,
                     .element = plan[phi].element,
                     .operands = operands,
                     .imm = addend.sign,
                     .phi = plan[phi].phi});
}

}  // namespace

Obstacle split_sums(Candidate& candidate) {
  Plan& plan = candidate.plan;
  for (RecipeId live_out : plan.live_outs) {
    if (plan[live_out].operands.empty()) continue;
    const RecipeId phi = plan[live_out].operands[0];
    if (plan[phi].kind != RecipeKind::Reduction || plan[phi].op != Op::Add) continue;
    const std::vector<Addend> addends = find_addends(plan, phi, candidate.target);
    if (std::ranges::all_of(addends, [](const Addend& addend) { return addend.op == Op::Add; })) continue;
    Recipes accumulators;
    for (const Addend& addend : addends) accumulators.push_back(add_accumulator(plan, phi, addend));
    plan[live_out].operands = accumulators;
  }
  return {};
}

}  // namespace lanewise::vplan
