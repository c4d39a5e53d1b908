#include "vplan/filters/paths.h"

namespace lanewise::vplan {

using ir::Op;

namespace {

/// The paths on which each atom holds.
constexpr Paths::Set kAtomSets[] = {0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC, 0xF0F0F0F0F0F0F0F0,
                                    0xFF00FF00FF00FF00, 0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};
constexpr std::size_t kMostConditions = 64;

bool is_logic(const Recipe& recipe) {
  const auto is = [&](Op op) { return is_operation(recipe, op); };
  return is(Op::And) || is(Op::Or) || is(Op::Xor) || is(Op::Not);
}

bool are_opposite(const Plan& plan, const Recipe& a, const Recipe& b) {
  if (!ir::is_comparison(a.op) || !is_operation(a, a.op) || !is_operation(b, b.op)) return false;
  if (ir::are_opposite(a.op, a.operands, b.op, b.operands)) return true;
  // x < k and k - 1 < x
  const auto adjoin = [&](const Recipe& below, const Recipe& above) {
    const auto high = plan.constant(below.operands[1]);
    const auto low = plan.constant(above.operands[0]);
    return below.operands[0] == above.operands[1] && high && low && *low < *high && *low + 1 == *high && *high != 0;
  };
  return a.op == b.op && (a.op == Op::SLt || a.op == Op::ULt) && (adjoin(a, b) || adjoin(b, a));
}

}  // namespace

/// Logic whose parts nothing else reads is one atom, however long.
class Paths::Finder {
 public:
  Finder(const Plan& plan, Paths& paths) : plan_(plan), paths_(paths) {}

  bool run(const Recipes& conditions) {
    for (RecipeId condition : conditions) count_use(condition);
    if (uses_.size() > kMostConditions) return false;
    for (RecipeId condition : conditions) set_of(condition);
    if (paths_.atoms_.size() > std::size(kAtomSets)) return false;
    for (auto& [condition, set] : paths_.sets_) set &= paths_.all();
    return true;
  }

 private:
  void count_use(RecipeId id) {
    if (uses_[id]++ > 0 || uses_.size() > kMostConditions) return;
    if (is_logic(plan_[id])) {
      for (RecipeId operand : plan_[id].operands) count_use(operand);
      return;
    }
    for (auto& [other, uses] : uses_) {
      if (other == id || opposites_.contains(other) || !are_opposite(plan_, plan_[id], plan_[other])) continue;
      opposites_[id] = other;
      ++uses;
      return;
    }
  }

  bool is_atom(RecipeId id) const {
    const auto is_private = [&](RecipeId part) {
      return uses_.at(part) == 1 && !opposites_.contains(part) && is_atom(part);
    };
    return !is_logic(plan_[id]) || std::ranges::all_of(plan_[id].operands, is_private);
  }

  Set set_of(RecipeId id) {
    if (const auto known = paths_.sets_.find(id); known != paths_.sets_.end()) return known->second;
    const Set set = compute_set(id);
    return paths_.sets_[id] = set;
  }

  Set compute_set(RecipeId id) {
    if (const auto constant = plan_.constant(id)) return *constant != 0 ? ~Set{0} : 0;
    if (opposites_.contains(id)) return ~set_of(opposites_[id]);
    if (is_atom(id)) {
      paths_.atoms_.push_back(id);
      return kAtomSets[(paths_.atoms_.size() - 1) % std::size(kAtomSets)];
    }
    const Recipe& logic = plan_[id];
    const Set a = set_of(logic.operands[0]);
    if (logic.op == Op::Not) return ~a;
    const Set b = set_of(logic.operands[1]);
    return logic.op == Op::And ? a & b : logic.op == Op::Or ? a | b : a ^ b;
  }

  const Plan& plan_;
  Paths& paths_;
  std::map<RecipeId, int> uses_;
  std::map<RecipeId, RecipeId> opposites_;  // An earlier comparison, for those that are its negation.
};

std::optional<Paths> Paths::of(const Plan& plan, const Recipes& conditions) {
  Paths paths;
  return Finder(plan, paths).run(conditions) ? std::optional(paths) : std::nullopt;
}

RecipeId Paths::condition_for(Plan& plan, Deriver& derive, Set wanted, Set matter) const {
  wanted &= matter;
  if (wanted == 0 || wanted == matter) return plan.add_constant(ir::kBool, wanted != 0 ? 1 : 0);
  for (const auto& [condition, set] : sets_) {
    if ((set & matter) == wanted) return condition;
  }
  for (const auto& [condition, set] : sets_) {
    if ((~set & matter) == wanted) return derive.op(Op::Not, ir::kBool, {condition});
  }
  // By cases, on the first atom that tells apart the paths which matter.
  const RecipeId atom = *std::ranges::find_if(
      atoms_, [&](RecipeId each) { return (where(each) & matter) != 0 && (~where(each) & matter) != 0; });
  const RecipeId if_set = condition_for(plan, derive, wanted, matter & where(atom));
  const RecipeId if_clear = condition_for(plan, derive, wanted, matter & ~where(atom));
  if (plan.constant(if_set) == 1) return derive.binary(Op::Or, atom, if_clear);
  if (plan.constant(if_clear) == 0) return derive.binary(Op::And, atom, if_set);
  return derive.select(atom, if_set, if_clear);
}

}  // namespace lanewise::vplan
