#include "vplan/transforms/classify_cycles.h"

#include "analysis/recurrences.h"
#include "vplan/recipes/reduction.h"
#include "vplan/transforms/bounded_sums.h"
#include "vplan/transforms/derive.h"
#include "vplan/transforms/linear_cycles.h"
#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

constexpr std::size_t kLongestScan = 24;

/// `count + (condition ? 1 : 0)`
bool match_counter(Plan& plan, const Recipes& cycle) {
  const RecipeId phi = cycle[0];
  const Recipe& next = plan[cycle.back()];
  if (cycle.size() != 2 || !is_operation(next, Op::Add)) return false;
  const Recipe& step = plan[next.operands[next.operands[0] == phi ? 1 : 0]];
  if (!is_operation(step, Op::ZExt) || !plan[step.operands[0]].element.is_bool()) return false;
  plan[phi].kind = RecipeKind::Counter;
  plan[phi].operands = step.operands;
  return true;
}

/// What the links of a cycle so far do to the carried value x, as recipes/scan.cpp takes it: they make it `offset`
/// where `resets` holds, and otherwise `x op offset`. None stands for whatever changes nothing.
struct Effect {
  RecipeId offset = kNoRecipe;
  RecipeId resets = kNoRecipe;
};

/// Goes once round a scan's cycle, and computes each link's effect from those before it, without x.
class ScanBuilder {
 public:
  ScanBuilder(Plan& plan, const Recipes& cycle, Op op)
      : plan_(plan), cycle_(cycle), op_(op), type_(plan[cycle[0]].element), derive_(plan, cycle[0]) {}

  void run() {
    const RecipeId phi = cycle_[0];
    const RecipeId next = plan_[phi].operands[0];
    effects_.push_back({});
    for (RecipeId link : std::span(cycle_).subspan(1)) effects_.push_back(effect_of_link(Recipe(plan_[link])));
    const Effect effect = effect_of(next);

    const Recipes operands{or_else(effect.offset, neutral())};
    const RecipeId resets = op_ == Op::Select ? or_else(effect.resets, boolean(false)) : effect.resets;
    Recipe& scan = plan_[next];
    scan.kind = RecipeKind::Scan;
    scan.op = op_;
    scan.operands = operands;
    scan.mask = resets;
    scan.phi = plan_[phi].phi;
    plan_[plan_.live_outs[scan.phi]].operands = {next};

    // The other links stay, for whatever reads them, and now start from the scan.
    plan_[phi].kind = RecipeKind::BeforeScan;
    plan_.remove(next);
    plan_.place(next, plan_[phi].block, plan_[phi].previous);
  }

 private:
  static RecipeId or_else(RecipeId value, RecipeId otherwise) { return value == kNoRecipe ? otherwise : value; }
  RecipeId boolean(bool value) { return plan_.add_constant(ir::kBool, value ? 1 : 0); }
  RecipeId neutral() { return plan_.add_constant(type_, neutral_element(op_, type_)); }

  Effect effect_of(RecipeId value) {
    const RecipeId* link = std::ranges::find(cycle_, value);
    return link != cycle_.end() ? effects_[link - cycle_.begin()] : Effect{value, boolean(true)};
  }

  Effect effect_of_link(const Recipe& link) {
    const Recipes& operands = link.operands;
    if (link.op == Op::Select) {
      const Effect chosen = effect_of(operands[1]);
      return choose(operands[0], chosen, effect_of(operands[2]));
    }
    const auto side = static_cast<int>(std::ranges::find_first_of(operands, cycle_) - operands.begin());
    const Effect effect = effect_of(operands[side]);
    return extend(effect, link.op, operands[1 - side]);
  }

  Effect choose(RecipeId condition, const Effect& a, const Effect& b) {
    const auto part = [&](RecipeId left, RecipeId right, RecipeId otherwise) {
      return left == kNoRecipe && right == kNoRecipe
                 ? kNoRecipe
                 : derive_.select(condition, or_else(left, otherwise), or_else(right, otherwise));
    };
    // A scan that only takes new values ignores the offset wherever it does not reset.
    const RecipeId idle = op_ == Op::Select ? or_else(a.offset, b.offset) : neutral();
    return {part(a.offset, b.offset, idle), part(a.resets, b.resets, boolean(false))};
  }

  Effect extend(Effect effect, Op op, RecipeId operand) {
    // A float minimum starts from its identity even so, because that is what drops a NaN.
    const bool is_first = effect.offset == kNoRecipe && op == op_ && op != Op::FMin && op != Op::FMax;
    effect.offset = is_first ? operand : derive_.binary(op, or_else(effect.offset, neutral()), operand);
    return effect;
  }

  Plan& plan_;
  const Recipes& cycle_;
  Op op_;
  ir::Type type_;
  Deriver derive_;
  ir::SmallVector<Effect, 8> effects_;  // For each link so far.
};

/// Says whether the cycle now has a vector form.
bool classify(Candidate& candidate, Candidate::Cycle& cycle) {
  Plan& plan = candidate.plan;
  if (plan[cycle.recipes[0]].kind != RecipeKind::Phi || cycle.recipes.size() > kLongestScan) return false;
  if (match_counter(plan, cycle.recipes)) return true;

  ir::Values links;
  for (RecipeId id : cycle.recipes) links.push_back(Candidate::instruction_for(id));
  const std::optional<analysis::Scan> scan = analysis::as_scan(candidate.body.function, links);
  if (!scan) {
    return match_linear_cycle(candidate, cycle) || match_modular_sum(candidate, cycle.recipes) ||
           match_bounded_sum(plan, cycle.recipes);
  }
  if (scan->needs_fast) {
    cycle.cause.kind = Obstacle::Kind::FloatOrder;
    return false;
  }
  ScanBuilder(plan, cycle.recipes, scan->op).run();
  return true;
}

}  // namespace

Obstacle classify_cycles(Candidate& candidate) {
  Plan& plan = candidate.plan;
  std::vector<Candidate::Cycle> serial;
  for (Candidate::Cycle& cycle : candidate.dependence_cycles) {
    if (!classify(candidate, cycle)) serial.push_back(std::move(cycle));
  }
  candidate.dependence_cycles = std::move(serial);

  for (const Candidate::Cycle& cycle : candidate.dependence_cycles) {
    for (RecipeId id : cycle.recipes) {
      // A bit of a bitmap cannot be accessed lane by lane.
      if (is_unselected_access(plan[id]) && plan[id].element.is_bool()) return cycle.cause;
      if (plan[id].kind == RecipeKind::Phi) plan[id].kind = RecipeKind::SerialPhi;
    }
  }
  for (Recipe& recipe : plan.recipes) {
    if (recipe.kind == RecipeKind::Phi) recipe.kind = RecipeKind::Splice;
  }
  return {};
}

}  // namespace lanewise::vplan
