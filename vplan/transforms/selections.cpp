#include "vplan/transforms/selections.h"

#include "vplan/transforms/derive.h"
#include "vplan/transforms/updates.h"
#include "vplan/transforms/zero_signs.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;
using ir::Values;

class SelectionMatcher {
 public:
  SelectionMatcher(Candidate& candidate, const analysis::Recurrences& recurrences, const Recipes& phis)
      : plan_(candidate.plan), body_(candidate.body), function_(candidate.body.function), recurrences_(recurrences) {
    for (RecipeId phi : phis) {
      if (!plan_[phi].element.is_bool()) unmatched_.push_back(Candidate::instruction_for(phi));
    }
    // A flag that is set along with a leader has passed for a reduction by now.
    for (ValueId phi : candidate.body.phis) {
      if (function_[phi].op == Op::Phi && function_[phi].type.is_bool()) flags_.push_back(phi);
    }
  }

  void run() {
    // Leaders go first, since they claim their companions.
    for (const bool leads : {true, false}) {
      for (ValueId phi : Values(unmatched_)) {
        if (unmatched_.contains(phi)) match(phi, leads);
      }
    }
  }

 private:
  ValueId next_of(ValueId phi) const { return function_[phi].args[1]; }

  void match(ValueId phi, bool leads) {
    Update first = read_update(function_, phi);
    // An integer minimum does not say how ties go; its companions do.
    bool is_tie_open = first.challenge && function_[phi].type.is_integer();
    extract_challenge(function_, first, phi, first.value);
    if (first.instructions.empty() || first.challenge.has_value() != leads) return;

    std::vector<Update> members{first};
    const Values reached = recurrences_.reach(phi);
    for (ValueId other : reached) {
      if (other == phi || (!unmatched_.contains(other) && !flags_.contains(other))) continue;
      Update companion = read_update(function_, other);
      if (!leads || companion.challenge || (flags_.contains(other) && companion.value != ValueId::none)) return;
      extract_challenge(function_, companion, phi, first.value);
      if (!companion.challenge || !std::ranges::is_permutation(companion.conditions, first.conditions)) return;
      if (companion.challenge->lets_nan_win != first.challenge->lets_nan_win) return;
      Contest& contest = members[0].challenge->contest;
      const Op beats = companion.challenge->contest.beats;
      const bool agrees = beats == contest.beats || (is_tie_open && beats == with_other_tie(contest.beats));
      if (!agrees || companion.challenge->contest.keeps_smaller != contest.keeps_smaller) return;
      contest.beats = beats;
      is_tie_open = false;
      members.push_back(companion);
    }
    if (is_closed(members, reached) && (!leads || !first.challenge->lets_nan_win || may_leave_at_nan()))
      add_recipes(members);
  }

  /// Whether the members reach nothing but their own updates, and those read nothing that the selection changes.
  bool is_closed(std::span<const Update> members, const Values& reached) const {
    Values allowed;
    for (const Update& member : members) {
      if (!plan_.is_top_level(Candidate::recipe_for(next_of(member.phi))) || reached.contains(member.value))
        return false;
      allowed.push_back(member.phi);
      allowed.append(member.instructions);
    }
    const auto is_reached = [&](const Literal& literal) { return reached.contains(literal.condition); };
    const auto is_allowed = [&](ValueId value) { return allowed.contains(value); };
    return !reached.empty() && std::ranges::all_of(reached, is_allowed) &&
           std::ranges::none_of(members[0].conditions, is_reached);
  }

  /// Stores and calls must wait for an exit, which they may not be able to if anything depends on them.
  bool may_leave_at_nan() const {
    const auto calls = [](const Recipe& recipe) { return recipe.kind == RecipeKind::Call; };
    const auto follows_store = [&](const Dependence& dependence) {
      const Recipe& later = plan_[plan_.accesses[dependence.second].recipe];
      return !dependence.facts.within_iteration() || later.kind != RecipeKind::Write;
    };
    return std::ranges::none_of(plan_.recipes, calls) && std::ranges::none_of(plan_.dependences, follows_store);
  }

  void leave_at_nan(const Challenge& challenge, RecipeId mask, Deriver& derive) {
    const RecipeId challenger = Candidate::recipe_for(challenge.challenger);
    RecipeId leaves = derive.binary(Op::FNe, challenger, challenger);
    if (mask != RecipeId::none) leaves = derive.binary(Op::And, mask, leaves);
    derive.add({.kind = RecipeKind::Leave, .operands = {leaves}, .line = function_[next_of(challenge.leader)].line});
    plan_.has_exits = true;
    const int number = plan_[Candidate::recipe_for(challenge.leader)].phi;
    body_.bad_starts.push_back({Op::FNe, number, number});
  }

  static RecipeId mask_of(const Update& update, Deriver& derive) {
    RecipeId all = RecipeId::none;
    for (const auto [condition, holds] : update.conditions) {
      RecipeId mask = Candidate::recipe_for(condition);
      if (!holds) mask = derive.op(Op::Not, ir::kBool, {mask});
      all = all != RecipeId::none ? derive.binary(Op::And, all, mask) : mask;
    }
    return all;
  }

  void add_recipes(std::span<const Update> members) {
    const Update& first = members[0];
    const auto next = [&](const Update& member) { return next_of(member.phi); };
    Deriver derive(plan_, Candidate::recipe_for(next(*std::ranges::min_element(members, {}, next))));
    const RecipeId mask = mask_of(first, derive);
    for (const Update& member : members) unmatched_.erase_if([&](ValueId phi) { return phi == member.phi; });
    if (first.challenge && first.challenge->lets_nan_win) leave_at_nan(*first.challenge, mask, derive);
    if (members.size() == 1 && first.challenge && make_reduction(*first.challenge, mask, derive)) return;

    Recipe selection{.kind = RecipeKind::Selection, .element = ir::kBool, .mask = mask, .width = 32};
    selection.imm = std::ssize(plan_.contests);
    if (first.challenge) selection.operands = {Candidate::recipe_for(first.challenge->challenger)};
    plan_.contests.push_back(first.challenge ? first.challenge->contest : Contest{});
    const RecipeId id = derive.add(selection);
    for (const Update& member : members) add_member(id, member, first.challenge && &member == &first);
  }

  /// A lone leader needs no positions, unless they must say which of two zeros came last.
  bool make_reduction(const Challenge& challenge, RecipeId mask, Deriver& derive) {
    const RecipeId phi = Candidate::recipe_for(challenge.leader);
    const Op op = extremum_of(challenge.contest);
    const bool is_float = plan_[phi].element.is_float();
    const ZeroSign zero_sign = is_float ? zero_sign_of(function_, ir::Values{challenge.challenger}) : ZeroSign::Same;
    const bool may_start_at_negative_zero =
        is_float && !is_never_negative_zero(function_, function_[challenge.leader].args[0]);
    if (zero_sign == ZeroSign::MayDiffer || (may_start_at_negative_zero && !function_.info->is_fast)) return false;
    const RecipeId folded = derive.binary(op, phi, Candidate::recipe_for(challenge.challenger));
    const RecipeId next = mask != RecipeId::none ? derive.select(mask, folded, phi) : folded;
    plan_[phi].kind = RecipeKind::Reduction;
    plan_[phi].op = op;
    plan_[phi].imm = static_cast<std::int64_t>(zero_sign);
    plan_[phi].operands = {next};
    return true;
  }

  void add_member(RecipeId selection, const Update& member, bool is_leader) {
    const RecipeId value = member.value != ValueId::none ? Candidate::recipe_for(member.value)
                                                         : plan_.add_constant(ir::kBool, member.flag ? 1 : 0);
    const bool is_by_position = plan_[value].shape.affine && !is_leader;
    const Recipe selected{.kind = is_by_position ? RecipeKind::SelectedByPosition : RecipeKind::Selected,
                          .element = function_[member.phi].type,
                          .operands = {selection, value},
                          .phi = plan_[Candidate::recipe_for(member.phi)].phi};
    const RecipeId id = plan_.insert_before(Candidate::recipe_for(next_of(member.phi)), selected);
    if (is_leader) plan_.contests.back().leader = id;
    if (!is_by_position)
      plan_[selection].width = std::max<std::uint8_t>(plan_[selection].width, selected.element.bits());
    plan_[plan_.live_outs[selected.phi]].operands = {id};
  }

  Plan& plan_;
  Body& body_;
  const ir::Function& function_;
  const analysis::Recurrences& recurrences_;
  Values unmatched_;
  Values flags_;
};

}  // namespace

void match_selections(Candidate& candidate, const analysis::Recurrences& recurrences, const Recipes& phis) {
  SelectionMatcher(candidate, recurrences, phis).run();
}

}  // namespace lanewise::vplan
