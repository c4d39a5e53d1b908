#include "vplan/transforms/selections.h"

#include "vplan/transforms/derive.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr ValueId kNone = ValueId::none;
constexpr std::size_t kLongestUpdate = 256;

struct Literal {
  ValueId condition;
  bool holds;

  bool operator==(const Literal&) const = default;
};

/// `phi` becomes `value` where all `conditions` hold and, if there is a `leader`, its `challenger` beats it.
struct Update {
  ValueId phi;
  ValueId value = kNone;
  ir::SmallVector<Literal> conditions = {};
  ValueId leader = kNone;
  ValueId challenger = kNone;
  Contest contest = {};
  Values instructions = {};  // That say all this.
};

/// The same comparison of integers, but for the other answer on a tie.
Op with_other_tie(Op op) {
  if (op == Op::SLt || op == Op::SLe) return op == Op::SLt ? Op::SLe : Op::SLt;
  return op == Op::ULt ? Op::ULe : Op::ULt;
}

class SelectionMatcher {
 public:
  SelectionMatcher(Candidate& candidate, const analysis::Recurrences& recurrences, const Recipes& phis)
      : plan_(candidate.plan), function_(candidate.body.function), recurrences_(recurrences) {
    for (RecipeId phi : phis) {
      if (!plan_[phi].element.is_bool()) unmatched_.push_back(Candidate::instruction_for(phi));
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

  void add_conditions(ValueId condition, bool holds, Update& update) const {
    const ir::Inst& inst = function_[condition];
    if (inst.op == (holds ? Op::And : Op::Or) && update.instructions.size() < kLongestUpdate) {
      update.instructions.push_back(condition);
      add_conditions(inst.args[0], holds, update);
      add_conditions(inst.args[1], holds, update);
    } else if (!update.conditions.contains({condition, holds})) {
      update.conditions.push_back({condition, holds});
    }
  }

  Update read_update(ValueId phi) const {
    Update update{phi, next_of(phi)};
    while (function_[update.value].op == Op::Select) {
      const ir::Inst& select = function_[update.value];
      if (select.args[1] != phi && select.args[2] != phi) break;
      const bool holds = select.args[2] == phi;
      update.instructions.push_back(update.value);
      add_conditions(select.args[0], holds, update);
      update.value = select.args[holds ? 1 : 2];
    }
    read_extremum(update);
    return update;
  }

  /// `min(best, x)` is the same as a comparison and a select.
  void read_extremum(Update& update) const {
    const ir::Inst& inst = function_[update.value];
    const bool is_float = inst.op == Op::FMin || inst.op == Op::FMax;
    const bool is_signed = inst.op == Op::SMin || inst.op == Op::SMax;
    if (!is_float && !is_signed && inst.op != Op::UMin && inst.op != Op::UMax) return;
    if (inst.args[0] != update.phi && (is_float || inst.args[1] != update.phi)) return;
    update.instructions.push_back(update.value);
    update.leader = update.phi;
    update.value = update.challenger = inst.args[inst.args[0] == update.phi ? 1 : 0];
    update.contest.beats = is_float ? Op::FLt : is_signed ? Op::SLt : Op::ULt;
    update.contest.keeps_smaller = inst.op == Op::FMin || inst.op == Op::SMin || inst.op == Op::UMin;
  }

  /// Moves the condition that compares `challenger` with `leader` out of the list.
  void extract_contest(Update& update, ValueId leader, ValueId challenger) const {
    if (update.leader != kNone) return;
    for (const Literal literal : update.conditions) {
      const ir::Inst& test = function_[literal.condition];
      if (!ir::is_comparison(test.op) || ir::has(test.op, ir::kCommutes)) continue;
      const bool is_smaller = test.args[0] == challenger && test.args[1] == leader;
      if (!is_smaller && (test.args[0] != leader || test.args[1] != challenger)) continue;
      // A NaN fails a comparison either way round, so a float's cannot be turned.
      if (!literal.holds && function_[leader].type.is_float()) continue;
      update.leader = leader;
      update.challenger = challenger;
      update.contest.beats = literal.holds ? test.op : with_other_tie(test.op);
      update.contest.keeps_smaller = is_smaller == literal.holds;
      update.instructions.push_back(literal.condition);
      update.conditions.erase_if([&](const Literal& other) { return other == literal; });
      return;
    }
  }

  void match(ValueId phi, bool leads) {
    Update first = read_update(phi);
    // An integer minimum does not say how ties go; its companions do.
    bool is_tie_open = first.leader != kNone && function_[phi].type.is_integer();
    extract_contest(first, phi, first.value);
    if (first.instructions.empty() || (first.leader != kNone) != leads) return;

    std::vector<Update> members{first};
    const Values reached = recurrences_.reach(phi);
    for (ValueId other : reached) {
      if (other == phi || !unmatched_.contains(other)) continue;
      Update companion = read_update(other);
      if (!leads || companion.leader != kNone) return;
      extract_contest(companion, phi, first.value);
      if (companion.leader == kNone || !std::ranges::is_permutation(companion.conditions, first.conditions)) return;
      Contest& contest = members[0].contest;
      const Op beats = companion.contest.beats;
      const bool agrees = beats == contest.beats || (is_tie_open && beats == with_other_tie(contest.beats));
      if (!agrees || companion.contest.keeps_smaller != contest.keeps_smaller) return;
      contest.beats = beats;
      is_tie_open = false;
      members.push_back(companion);
    }
    if (is_closed(members, reached)) add_recipes(members);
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

  RecipeId add_selection(std::span<const Update> members) {
    const Update& first = members[0];
    const auto next = [&](const Update& member) { return next_of(member.phi); };
    Deriver derive(plan_, Candidate::recipe_for(next(*std::ranges::min_element(members, {}, next))));
    Recipe selection{
        .kind = RecipeKind::Selection, .element = ir::kBool, .imm = std::ssize(plan_.contests), .width = 32};
    for (const auto [condition, holds] : first.conditions) {
      RecipeId mask = Candidate::recipe_for(condition);
      if (!holds) mask = derive.op(Op::Not, ir::kBool, {mask});
      selection.mask = selection.is_masked() ? derive.binary(Op::And, selection.mask, mask) : mask;
    }
    if (first.leader != kNone) selection.operands = {Candidate::recipe_for(first.challenger)};
    plan_.contests.push_back(first.contest);
    return derive.add(selection);
  }

  void add_recipes(std::span<const Update> members) {
    const RecipeId selection = add_selection(members);
    for (const Update& member : members) {
      const RecipeId value = Candidate::recipe_for(member.value);
      const bool is_leader = member.phi == members[0].leader;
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
      unmatched_.erase_if([&](ValueId phi) { return phi == member.phi; });
    }
  }

  Plan& plan_;
  const ir::Function& function_;
  const analysis::Recurrences& recurrences_;
  Values unmatched_;
};

}  // namespace

void match_selections(Candidate& candidate, const analysis::Recurrences& recurrences, const Recipes& phis) {
  SelectionMatcher(candidate, recurrences, phis).run();
}

}  // namespace lanewise::vplan
