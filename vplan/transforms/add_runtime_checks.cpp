#include "vplan/transforms/add_runtime_checks.h"

namespace lanewise::vplan {
namespace {

using Kind = analysis::Dependence::Kind;

/// Past this many, they would cost more than a short loop gains.
constexpr std::size_t kMostChecks = 48;

class Settler {
 public:
  Settler(Candidate& candidate, const Dependence& dependence)
      : candidate_(candidate),
        plan_(candidate.plan),
        first_(dependence.first),
        second_(dependence.second),
        facts_(dependence.facts) {
    const RecipeId first = plan_.accesses[first_].recipe;
    const RecipeId second = plan_.accesses[second_].recipe;
    const RegionId region = plan_.outermost_region_of(first);
    are_tied_ = first == second || (region != RegionId::none && region == plan_.outermost_region_of(second));
    alternate_ =
        are_tied_ && (plan_.inner_loop_of(first) != RegionId::none || plan_.inner_loop_of(second) != RegionId::none);
  }

  /// Says whether the dependence can be met.
  bool settle() {
    if (first_ == second_ && !alternate_) return true;  // A scatter stores its lanes in order.
    if (facts_.kind == Kind::Distance) return settle_distance();
    if (facts_.kind == Kind::Unknown || plan_.checks.size() > kMostChecks) {
      // Each must come before the other, so they will run lane by lane.
      order(first_, second_);
      order(second_, first_);
      return !are_tied_;
    }
    return settle_at_run_time();
  }

 private:
  void order(int before, int after, std::int64_t distance = 0) {
    candidate_.constraints.push_back({before, after, distance});
  }

  bool settle_distance() {
    const std::int64_t distance = std::abs(facts_.distance);
    const bool is_forward = facts_.distance >= 0;
    if (are_tied_ && distance != 0 && (alternate_ || !is_forward)) {
      if (distance < 2) return false;
      plan_.limit_lanes(distance);
    }
    order(is_forward ? first_ : second_, is_forward ? second_ : first_, distance);
    return true;
  }

  bool settle_at_run_time() {
    const auto [x, y] = facts_.positions;
    const analysis::Shapes& shapes = candidate_.source.shapes;
    if (facts_.kind == Kind::Rows) {
      plan_.checks.add(check::RowWidth{x});
    } else if (shapes[x].stride != shapes[y].stride || shapes[x].stride == 0) {
      plan_.checks.add(check::Apart{x, y});
      return x != y;
    } else {
      plan_.checks.add(check::Distance{x, y});
      if (alternate_) plan_.checks.add(check::Distance{y, x});
    }
    order(first_, second_);
    return true;
  }

  Candidate& candidate_;
  Plan& plan_;
  int first_;
  int second_;
  const analysis::Dependence& facts_;
  bool are_tied_;   // They move only together, as one region, so their order is fixed.
  bool alternate_;  // In an inner loop, the accesses of one lane come between those of another in both orders.
};

}  // namespace

Obstacle add_runtime_checks(Candidate& candidate) {
  for (const Dependence& dependence : candidate.plan.dependences) {
    if (Settler(candidate, dependence).settle()) continue;
    return {Obstacle::Kind::Dependence, dependence.facts.first, dependence.facts.second};
  }
  return {};
}

}  // namespace lanewise::vplan
