#include "vplan/recipes/passes.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Values;
using Kind = Carried::Kind;

constexpr ValueId kNone = ValueId::none;
constexpr std::size_t kLongestChain = 256;

/// Who reads each value of the loop, as linked lists.
class Users {
 public:
  explicit Users(const Recipes& recipes) : first_(recipes.body.function.insts.size(), -1) {
    const ir::Function& function = recipes.body.function;
    uses_.reserve(function.insts.size() * 2);
    for (BlockId block : recipes.analyses->loops[Recipes::kLoop].blocks) {
      for (ValueId value : function.insts_of(block)) {
        if (function[value].op == Op::Result) continue;
        for (ValueId arg : function.args(value)) add(arg, value);
      }
      if (function[block].terminator == ir::Terminator::Branch) add(function[block].condition, kNone);
    }
  }

  /// All that depends on `phi` within an iteration, itself first. Nothing if that is much, or decides a branch.
  Values reach(ValueId phi) const {
    Values reached{phi};
    for (std::size_t k = 0; k < reached.size(); ++k) {
      for (int use = first_[reached[k]]; use >= 0; use = uses_[use].next) {
        const ValueId user = uses_[use].user;
        if (user == kNone || reached.size() == kLongestChain) return {};
        if (!reached.contains(user)) reached.push_back(user);
      }
    }
    return reached;
  }

 private:
  struct Use {
    ValueId user;
    int next;
  };

  void add(ValueId value, ValueId user) {
    uses_.push_back({user, first_[value]});
    first_[value] = static_cast<int>(uses_.size()) - 1;
  }

  ir::Table<ValueId, int> first_;
  std::vector<Use> uses_;
};

/// `phi` becomes `value` where all `conditions` hold, and otherwise stays.
struct Update {
  Selection selection;
  ValueId value = kNone;
  Values steps;  // The instructions that say so.
};

class ReductionFinder {
 public:
  ReductionFinder(Recipes& recipes, const Target& target, bool is_fast)
      : recipes_(recipes), function_(recipes.body.function), target_(target), is_fast_(is_fast), users_(recipes) {}

  void run() {
    for (Carried& carried : recipes_.carried) {
      if (carried.kind == Kind::Serial) match_reduction(carried);
    }
    // Leaders go first, since they claim their companions.
    for (const bool leads : {true, false}) {
      for (Carried& carried : recipes_.carried) {
        if (carried.kind == Kind::Serial && may_lead(carried) == leads) match_selection(carried);
      }
    }
  }

 private:
  /// The operation by which a link of a chain folds, `Phi` for one that only chooses, or nothing.
  std::optional<Op> folding_op(ValueId value, const Values& chain) const {
    const ir::Inst& inst = function_[value];
    const auto in_chain = [&](ValueId arg) { return chain.contains(arg) || function_[arg].op == Op::Poison; };
    if (inst.op == Op::Phi) {
      const bool is_choice =
          recipes_.carried_by(value) == nullptr && std::ranges::all_of(function_.args(inst), in_chain);
      return is_choice ? std::optional(Op::Phi) : std::nullopt;
    }
    if (inst.op == Op::Select) {
      const bool is_choice = !chain.contains(inst.args[0]) && in_chain(inst.args[1]) && in_chain(inst.args[2]);
      return is_choice ? std::optional(Op::Phi) : std::nullopt;
    }
    if (std::ranges::count_if(function_.args(inst), in_chain) != 1) return std::nullopt;
    const bool is_left = chain.contains(inst.args[0]);
    const bool is_fast = (inst.flags & ir::kFast) != 0;
    if (ir::has(inst.op, ir::kAssociates) || (is_fast && (inst.op == Op::FAdd || inst.op == Op::FMul))) return inst.op;
    if (is_left && inst.op == Op::Sub) return Op::Add;
    if (is_left && (inst.op == Op::FMin || inst.op == Op::FMax)) return inst.op;
    if (is_fast && ((inst.op == Op::FSub && is_left) || (inst.op == Op::Fma && chain.contains(inst.args[2]))))
      return Op::FAdd;
    return std::nullopt;
  }

  bool is_never_negative_zero(ValueId value, int depth = 0) const {
    constexpr int kDeepest = 4;
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::FAbs || inst.op == Op::SToF || inst.op == Op::UToF) return true;
    if (inst.op == Op::FMul) return inst.args[0] == inst.args[1];
    const auto holds = [&](ValueId arg) { return is_never_negative_zero(arg, depth + 1); };
    if (depth == kDeepest) return false;
    return (inst.op == Op::FAdd || inst.op == Op::Sqrt) && std::ranges::any_of(function_.args(inst), holds);
  }

  void match_reduction(Carried& carried) {
    const Values chain = users_.reach(carried.phi);
    if (!chain.contains(carried.next)) return;
    Op op = Op::Phi;
    bool zeros_may_differ = false;
    for (ValueId link : std::span(chain).subspan(1)) {
      const std::optional<Op> folds = folding_op(link, chain);
      if (!folds || (*folds != Op::Phi && op != Op::Phi && *folds != op)) return;
      if (*folds != Op::Phi) op = *folds;
      if (*folds == Op::FMin || *folds == Op::FMax) {
        zeros_may_differ |= !is_never_negative_zero(function_[link].args[1]);
      }
    }
    const bool ignores_sign_of_zero = is_fast_ && std::exchange(zeros_may_differ, false);
    // Settling which zero came first, or whether a product is really NaN, means running the loop again.
    if (op == Op::Phi || ((zeros_may_differ || op == Op::FMul) && recipes_.has_effects)) return;
    carried.kind = Kind::Reduction;
    carried.op = op;
    carried.zeros_may_differ = zeros_may_differ;
    carried.ignores_sign_of_zero = ignores_sign_of_zero;
    if (op == Op::Add) carried.addends = find_addends(recipes_, carried, target_);
    if (!carried.addends.empty()) carried.kind = Kind::Sum;
  }

  void add_conditions(ValueId condition, bool holds, Update& update) const {
    const ir::Inst& inst = function_[condition];
    if (inst.op == (holds ? Op::And : Op::Or) && update.steps.size() < kLongestChain) {
      update.steps.push_back(condition);
      add_conditions(inst.args[0], holds, update);
      add_conditions(inst.args[1], holds, update);
    } else if (!update.selection.conditions.contains({condition, holds})) {
      update.selection.conditions.push_back({condition, holds});
    }
  }

  Update read_update(const Carried& carried) const {
    Update update;
    ValueId value = carried.next;
    while (function_[value].op == Op::Select) {
      const ir::Inst& select = function_[value];
      if (select.args[1] != carried.phi && select.args[2] != carried.phi) break;
      const bool holds = select.args[2] == carried.phi;
      update.steps.push_back(value);
      add_conditions(select.args[0], holds, update);
      value = select.args[holds ? 1 : 2];
    }
    update.value = value;

    const ir::Inst& inst = function_[value];
    const bool is_float = inst.op == Op::FMin || inst.op == Op::FMax;
    const bool is_signed = inst.op == Op::SMin || inst.op == Op::SMax;
    if (!is_float && !is_signed && inst.op != Op::UMin && inst.op != Op::UMax) return update;
    if (inst.args[0] != carried.phi && (is_float || inst.args[1] != carried.phi)) return update;
    update.steps.push_back(value);
    update.value = inst.args[inst.args[0] == carried.phi ? 1 : 0];
    update.selection.leader = carried.phi;
    update.selection.candidate = update.value;
    update.selection.beats = is_float ? Op::FLt : is_signed ? Op::SLt : Op::ULt;
    update.selection.keeps_smaller = inst.op == Op::FMin || inst.op == Op::SMin || inst.op == Op::UMin;
    return update;
  }

  /// Moves the condition that compares `candidate` with `leader` out of the list.
  void extract_comparison(Update& update, ValueId leader, ValueId candidate) const {
    Selection& selection = update.selection;
    for (const Literal literal : selection.conditions) {
      const ir::Inst& test = function_[literal.condition];
      if (!ir::is_comparison(test.op) || ir::has(test.op, ir::kCommutes) || selection.leader != kNone) continue;
      const bool is_smaller = test.args[0] == candidate && test.args[1] == leader;
      if (!is_smaller && (test.args[0] != leader || test.args[1] != candidate)) continue;
      if (!literal.holds && function_[leader].type.is_float()) continue;
      selection = {selection.conditions, leader, candidate, literal.holds ? test.op : opposite(test.op),
                   is_smaller == literal.holds};
      selection.conditions.erase_if([&](const Literal& other) { return other == literal; });
      update.steps.push_back(literal.condition);
      return;
    }
  }

  static Op opposite(Op op) {
    if (op == Op::SLt || op == Op::SLe) return op == Op::SLt ? Op::SLe : Op::SLt;
    return op == Op::ULt ? Op::ULe : Op::ULt;
  }

  static bool have_same_conditions(const Selection& a, const Selection& b) {
    return a.keeps_smaller == b.keeps_smaller && std::ranges::is_permutation(a.conditions, b.conditions);
  }

  void match_selection(Carried& first) {
    Update lead = read_update(first);
    if (lead.steps.empty() || function_[first.phi].type.is_bool()) return;
    // An integer minimum does not say how ties go; its companions do.
    bool is_tie_open = lead.selection.leader != kNone && function_[first.phi].type.is_integer();
    extract_comparison(lead, first.phi, lead.value);

    std::vector<std::pair<Carried*, Update>> members{{&first, lead}};
    Selection selection = lead.selection;
    const Values reached = users_.reach(first.phi);
    for (Carried& other : recipes_.carried) {
      if (&other == &first || !reached.contains(other.phi)) continue;
      Update update = read_update(other);
      if (other.kind != Kind::Serial || update.selection.leader != kNone || function_[other.phi].type.is_bool()) return;
      extract_comparison(update, first.phi, lead.value);
      if (update.selection.leader == kNone || selection.leader == kNone ||
          !have_same_conditions(update.selection, selection))
        return;
      const Op beats = update.selection.beats;
      if (beats != selection.beats && !(is_tie_open && beats == opposite(selection.beats))) return;
      selection.beats = beats;
      is_tie_open = false;
      members.emplace_back(&other, update);
    }
    if (!is_closed(members, selection, reached)) return;

    for (auto& [carried, update] : members) {
      carried->kind = Kind::Selected;
      carried->value = update.value;
      carried->selection = static_cast<int>(recipes_.selections.size());
      carried->follows_position = recipes_.shape(update.value).affine && carried->phi != selection.leader;
    }
    recipes_.selections.push_back(selection);
  }

  /// Whether the members reach nothing but their own updates, and those read nothing that a selection changes.
  bool is_closed(std::span<const std::pair<Carried*, Update>> members, const Selection& selection,
                 const Values& reached) const {
    Values allowed;
    for (const auto& [carried, update] : members) {
      if (!recipes_.is_top_level(carried->next) || reached.contains(update.value)) return false;
      allowed.push_back(carried->phi);
      allowed.append(update.steps);
    }
    const auto is_reached = [&](const Literal& literal) { return reached.contains(literal.condition); };
    const auto is_allowed = [&](ValueId value) { return allowed.contains(value); };
    return !reached.empty() && std::ranges::all_of(reached, is_allowed) &&
           std::ranges::none_of(selection.conditions, is_reached);
  }

  bool may_lead(const Carried& carried) const {
    Update update = read_update(carried);
    extract_comparison(update, carried.phi, update.value);
    return update.selection.leader != kNone;
  }

  Recipes& recipes_;
  const ir::Function& function_;
  const Target& target_;
  bool is_fast_;
  Users users_;
};

}  // namespace

void find_reductions(Recipes& recipes, const Target& target, bool is_fast) {
  bool has_others = false;
  for (ValueId phi : recipes.body.phis) {
    const bool is_fixed = recipes[phi].op != Op::Phi || recipes[phi].args[1] == phi;
    Carried carried{phi, is_fixed ? phi : recipes[phi].args[1]};
    if (is_fixed) carried.kind = Kind::Fixed;
    if (recipes[phi].op == Op::Phi && !recipes.varies(phi)) carried.kind = Kind::Induction;
    has_others |= carried.kind == Kind::Serial;
    recipes.carried.push_back(std::move(carried));
  }
  if (has_others) ReductionFinder(recipes, target, is_fast).run();
}

}  // namespace lanewise::vplan
