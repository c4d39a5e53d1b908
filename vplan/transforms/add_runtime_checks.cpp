#include "vplan/transforms/add_runtime_checks.h"

namespace lanewise::vplan {
namespace {

/// Past this many, they would cost more than a short loop gains.
constexpr std::size_t kMostChecks = 48;

class DependenceResolver {
 public:
  DependenceResolver(Candidate& candidate, const Dependence& dependence, std::size_t checks_added)
      : candidate_(candidate),
        plan_(candidate.plan),
        first_(dependence.first),
        second_(dependence.second),
        facts_(dependence.facts),
        checks_added_(checks_added) {
    const RecipeId first = plan_.accesses[first_].recipe;
    const RecipeId second = plan_.accesses[second_].recipe;
    const RegionId region = plan_.outermost_region_of(first);
    are_tied_ = first == second || (region != RegionId::none && region == plan_.outermost_region_of(second));
    take_turns_ =
        are_tied_ && (plan_.inner_loop_of(first) != RegionId::none || plan_.inner_loop_of(second) != RegionId::none);
  }

  /// Says whether the dependence can be met.
  bool resolve() {
    if (first_ == second_ && !take_turns_) return true;  // A scatter stores its lanes in order.
    if (facts_.kind == analysis::Dependence::Kind::Distance) return resolve_distance();
    if (facts_.kind == analysis::Dependence::Kind::Unknown || checks_added_ > kMostChecks) {
      // Each must come before the other, so they will run lane by lane.
      order(first_, second_);
      order(second_, first_);
      return !are_tied_;
    }
    return resolve_at_run_time();
  }

 private:
  void order(int before, int after, std::int64_t distance = 0) {
    candidate_.constraints.push_back({before, after, distance});
  }

  bool resolve_distance() {
    const std::int64_t distance = std::abs(facts_.distance);
    const bool is_forward = facts_.distance >= 0;
    if (are_tied_ && distance != 0 && (take_turns_ || !is_forward)) {
      if (distance < 2) return false;
      plan_.limit_lanes(distance);
    }
    order(is_forward ? first_ : second_, is_forward ? second_ : first_, distance);
    return true;
  }

  bool resolve_at_run_time() {
    const auto [x, y] = facts_.positions;
    const analysis::Shapes& shapes = candidate_.source.shapes;
    if (facts_.kind == analysis::Dependence::Kind::Rows) {
      plan_.checks.add(check::RowWidth{x});
    } else if (shapes[x].stride != shapes[y].stride || shapes[x].stride == 0) {
      plan_.checks.add(check::Apart{x, y});
      return x != y;
    } else {
      plan_.checks.add(check::Distance{x, y});
      if (take_turns_) plan_.checks.add(check::Distance{y, x});
    }
    order(first_, second_);
    return true;
  }

  Candidate& candidate_;
  Plan& plan_;
  int first_;
  int second_;
  const analysis::Dependence& facts_;
  std::size_t checks_added_;  // For other dependences.
  bool are_tied_;             // They move only together, as one region, so their order is fixed.
  bool take_turns_;  // In an inner loop, the accesses of one lane come between those of another in both orders.
};

}  // namespace

Obstacle add_runtime_checks(Candidate& candidate) {
  const std::size_t other_checks = candidate.plan.checks.size();
  for (Dependence& dependence : candidate.plan.dependences) {
    // Where a loop writes a bitmap bit by bit, each iteration touches only its own bit.
    if (candidate.plan[candidate.plan.accesses[dependence.first].recipe].element.is_bool()) {
      dependence.facts.kind = analysis::Dependence::Kind::Distance;
      dependence.facts.distance = 0;
    }
    if (DependenceResolver(candidate, dependence, candidate.plan.checks.size() - other_checks).resolve()) continue;
    return {Obstacle::Kind::Dependence, dependence.facts.first, dependence.facts.second};
  }
  return {};
}

}  // namespace lanewise::vplan
