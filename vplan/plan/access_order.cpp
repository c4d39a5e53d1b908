#include "vplan/plan/access_order.h"

#include <string>

#include "ir/verifier.h"

namespace lanewise::vplan {
namespace {

using Kind = analysis::Dependence::Kind;

class OrderVerifier {
 public:
  explicit OrderVerifier(const Plan& plan) : plan_(plan), times_(plan.recipes.size()) {
    int time = 0;
    for (RecipeId id : plan.recipes_in(RegionId::loop)) times_[id] = time++;
  }

  bool is_met(const analysis::Dependence& dependence, RecipeId first, RecipeId second) const {
    const RegionId inner_loop = plan_.inner_loop_of(first);
    const bool alternate = inner_loop != RegionId::none && inner_loop == plan_.inner_loop_of(second);
    if (dependence.first == dependence.second && !alternate) return true;  // Its lanes are stored in order.
    const bool is_in_order = times_[first] <= times_[second];
    const RegionId region = plan_.region_of(first);
    if (region == plan_.region_of(second) && plan_[region].kind == RegionKind::Replicate) return is_in_order;

    const auto [x, y] = dependence.positions;
    const RuntimeChecks& checks = plan_.checks;
    switch (dependence.kind) {
      case Kind::Distance:
        if (dependence.distance == 0) return is_in_order;
        if (std::abs(dependence.distance) >= plan_.max_lanes) return true;
        return !alternate && (dependence.distance > 0 ? is_in_order : times_[second] <= times_[first]);
      case Kind::Testable:
        if (checks.contains(check::Apart{x, y})) return true;
        if (alternate && !checks.contains(check::Distance{y, x})) return false;
        return is_in_order && checks.contains(check::Distance{x, y});
      case Kind::Rows: return is_in_order && checks.contains(check::RowWidth{x});
      default: return false;
    }
  }

 private:
  const Plan& plan_;
  ir::Table<RecipeId, int> times_;
};

}  // namespace

void verify_access_order(const Plan& plan) {
  const OrderVerifier verifier(plan);
  for (const Dependence& dependence : plan.dependences) {
    const RecipeId first = plan.accesses[dependence.first].recipe;
    const RecipeId second = plan.accesses[dependence.second].recipe;
    if (verifier.is_met(dependence.facts, first, second)) continue;
    throw ir::VerifyError("a vector step breaks the dependence between the accesses on lines " +
                          std::to_string(plan[first].line) + " and " + std::to_string(plan[second].line));
  }
}

}  // namespace lanewise::vplan
