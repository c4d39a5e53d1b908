// Checks the final order of a vector step's accesses against the dependences, whatever moved them.
//
// A step does each access for all its lanes before the next, so a dependence between two iterations of one step is met
// only if its source is done first. A replicate region runs lane by lane, and so meets all that lie within it. An inner
// loop alternates between its accesses, and so meets none between lanes.

#include "ir/verifier.h"
#include "vplan/recipes/recipes.h"

namespace lanewise::vplan {
namespace {

using analysis::Dependence;

class OrderVerifier {
 public:
  OrderVerifier(const Recipes& recipes, int lanes_in_step)
      : recipes_(recipes), lanes_in_step_(lanes_in_step), turns_(recipes.body.function.insts.size()) {
    const ir::Function& function = recipes.body.function;
    int time = 0;
    for (const Step& step : recipes.schedule) {
      for (ValueId value : step.values) turns_[value] = {&step, time++};
      for (std::uint32_t position = step.first + 1; position < step.last; ++position) {
        for (ValueId value : function.insts_of(function.order[position])) turns_[value] = {&step, time++};
      }
    }
  }

  bool is_met(const Dependence& dependence) const {
    const ValueId first = dependence.first;
    const ValueId second = dependence.second;
    const bool alternate = share_inner_loop(first, second);
    if (first == second && !alternate) return true;  // Its lanes are stored in order.
    const bool is_in_order = precedes(first, second);
    const Step* step = turns_[first].step;
    if (step == turns_[second].step && step->kind == Step::Kind::Serial) return is_in_order;

    const auto [x, y] = dependence.positions;
    const Limits& limits = recipes_.body.limits;
    switch (dependence.kind) {
      case Dependence::Kind::Distance:
        if (dependence.distance == 0) return is_in_order;
        if (std::abs(dependence.distance) >= lanes_in_step_) return true;
        return !alternate && (dependence.distance > 0 ? is_in_order : precedes(second, first));
      case Dependence::Kind::Testable:
        if (limits.contains({Limit::Kind::Apart, x, y})) return true;
        if (alternate && !limits.contains({Limit::Kind::Distance, y, x})) return false;
        return is_in_order && limits.contains({Limit::Kind::Distance, x, y});
      case Dependence::Kind::Rows: return is_in_order && limits.contains({Limit::Kind::Rows, x});
      default: return false;
    }
  }

 private:
  struct Turn {
    const Step* step = nullptr;
    int time = 0;
  };

  bool precedes(ValueId a, ValueId b) const {
    return a == b || turns_[recipes_.done_with(a)].time < turns_[recipes_.done_with(b)].time;
  }

  bool share_inner_loop(ValueId a, ValueId b) const {
    const auto holder = [&](ValueId value) {
      return recipes_.analyses->child_holding(recipes_[value].block, Recipes::kLoop);
    };
    return holder(a) != analysis::LoopId::none && holder(a) == holder(b);
  }

  const Recipes& recipes_;
  int lanes_in_step_;
  ir::Table<ValueId, Turn> turns_;
};

}  // namespace

void verify_access_order(const Recipes& recipes, int lanes_in_step) {
  const OrderVerifier verifier(recipes, lanes_in_step);
  for (const Dependence& dependence : recipes.dependences) {
    if (verifier.is_met(dependence)) continue;
    throw ir::VerifyError("a vector step breaks the dependence between the accesses on lines " +
                          std::to_string(recipes[dependence.first].line) + " and " +
                          std::to_string(recipes[dependence.second].line));
  }
}

}  // namespace lanewise::vplan
