#include "vplan/transforms/form_interleave_groups.h"

#include <bit>

#include "analysis/aliasing.h"
#include "vplan/recipes/interleave.h"
#include "vplan/transforms/derive.h"
#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// Only the latest few groups are offered a new member, which keeps a block of very many accesses linear.
constexpr std::size_t kMostOpenGroups = 32;

struct Group {
  struct Member {
    int access;  // Among the plan's.
    int offset;  // From the lowest member.
  };

  PlanBlockId block;
  int stride;                       // 0 if the records lie far apart, as rows.
  int span;                         // The offsets lie in 0..span.
  ir::SmallVector<Member> members;  // In order of time.
};

class Grouper {
 public:
  explicit Grouper(Candidate& candidate)
      : candidate_(candidate), plan_(candidate.plan), target_(candidate.target), states_(plan_.accesses.size()) {}

  void run() {
    note_dependences();
    ir::Table<RecipeId, int> access_of(plan_.recipes.size(), -1);
    for (int k = 0; k < std::ssize(plan_.accesses); ++k) {
      if (plan_.accesses[k].recipe != RecipeId::none) access_of[plan_.accesses[k].recipe] = k;
    }
    int time = 0;
    for (RecipeId id : plan_.recipes_in(RegionId::loop)) {
      has_barrier_ |= plan_[id].kind == RecipeKind::Leave || plan_[id].op == Op::Require;
      const int access = access_of[id];
      if (access < 0) continue;
      states_[access].time = states_[access].done_at = ++time;
      if (is_unselected_access(plan_[id]) && !is_private(plan_, plan_[id])) join_group(access);
    }
    for (const Group& group : groups_) {
      if (group.stride == 0 ? is_whole_row(group) : pays(group)) add_recipes(group);
    }
  }

 private:
  struct State {
    int time = 0;                  // Its place among the accesses; 0 until it is reached.
    int done_at = 0;               // The same, once a store has sunk to the last of its group.
    ir::SmallVector<int> related;  // The others that it has a dependence with.
    bool meets_itself = false;     // In another iteration.
  };

  const Recipe& recipe_of(int access) const { return plan_[plan_.accesses[access].recipe]; }

  /// Whether some other access that has been reached, and that meets a test, depends on this one or this on it.
  template <class Test>
  bool has_dependence(int access, Test test) const {
    return std::ranges::any_of(states_[access].related,
                               [&](int other) { return states_[other].time != 0 && test(states_[other]); });
  }

  void note_dependences() {
    for (const auto& [first, second, facts] : plan_.dependences) {
      if (first == second) {
        states_[first].meets_itself |= !facts.within_iteration();
        continue;
      }
      states_[first].related.push_back(second);
      states_[second].related.push_back(first);
    }
  }

  /// A store that came before the group's first load may have sunk below it.
  bool may_rise(const Group& group, int load) const {
    const int leader = group.members[0].access;
    // A load that needs a check or an exit before it must not pass one.
    if (!recipe_of(load).is_speculable && (has_barrier_ || recipe_of(leader).is_speculable)) return false;
    return !has_dependence(load, [&](const State& other) { return other.done_at >= states_[leader].time; });
  }

  /// Whether a group's stores may all wait for the store just reached: nothing in between depends on one of them.
  bool may_sink(const Group& group) const {
    return std::ranges::none_of(group.members, [&](const Group::Member& member) {
      return has_dependence(member.access,
                            [&](const State& other) { return other.time > states_[member.access].time; });
    });
  }

  std::optional<std::int64_t> offset_between(int a, int b) const {
    const ir::Function& source = candidate_.source.function;
    return analysis::offset_between(source, analysis::Element(source[plan_.accesses[a].source]),
                                    analysis::Element(source[plan_.accesses[b].source]));
  }

  bool try_to_join(Group& group, int access, int widest) {
    const Group::Member leader = group.members[0];
    const Recipe& like = recipe_of(leader.access);
    const Recipe& recipe = recipe_of(access);
    if (like.op != recipe.op || like.operands[0] != recipe.operands[0] || like.array != recipe.array) return false;
    const std::int64_t gap = offset_between(leader.access, access).value_or(widest);
    if (gap <= -widest || gap >= widest || like.mask != recipe.mask) return false;
    const int offset = leader.offset + static_cast<int>(gap);
    const int shift = std::max(0, -offset);
    const int span = std::max(group.span, offset + 1) + shift;
    if (span > widest || std::ranges::count(group.members, offset, &Group::Member::offset) != 0) return false;
    if (recipe.op == Op::Load ? !may_rise(group, access) : !may_sink(group)) return false;

    group.members.push_back({access, offset});
    group.span = span;
    for (Group::Member& member : group.members) {
      member.offset += shift;
      if (recipe.op == Op::Store) states_[member.access].done_at = states_[access].time;
    }
    return true;
  }

  void join_group(int access) {
    const Recipe& recipe = recipe_of(access);
    const analysis::Shape index = plan_[recipe.operands[1]].shape;
    const bool is_near = has_short_stride(plan_, recipe);
    if (!is_near && (index.is_varying() || recipe.is_masked() || states_[access].meets_itself)) return;
    const int stride = is_near ? static_cast<int>(*index.stride) : 0;
    const int widest = is_near ? stride : std::min<int>(kLongestRecord, full_vector(target_, recipe.element).lanes);
    for (Group& group : std::span(groups_).last(std::min(groups_.size(), kMostOpenGroups))) {
      if (group.block == recipe.block && group.stride == stride && try_to_join(group, access, widest)) return;
    }
    groups_.push_back({recipe.block, stride, 1, {{access, 0}}});
  }

  static bool is_whole_row(const Group& group) {
    return std::ssize(group.members) == group.span && group.span > 1 && std::has_single_bit(group.members.size());
  }

  /// Stores with gaps or a mask need masked stores, and those must be quicker than scattering.
  bool pays(const Group& group) const {
    const Recipe& first = recipe_of(group.members[0].access);
    const bool is_whole = std::ssize(group.members) == group.stride && !first.is_masked();
    if (first.op == Op::Load || is_whole) return can_mask(target_, first) || !plan_.may_mask_tail;
    if (std::ssize(group.members) == group.stride && masks_whole_records(first.element, group.stride)) return true;
    if (!can_mask(target_, first)) return false;

    const ir::Type type = full_vector(target_, first.element);
    const auto cycles = [&](const Operation& operation) { return target_.cost(operation).throughput; };
    const float shuffling = cycles({Op::Shuffle, type}) * (first.is_masked() ? 2.0F : 1.0F);
    const float storing = static_cast<float>(group.stride) * std::max(cycles({Op::Store, type, {}, true}), shuffling);
    const Operation scatter{Op::Scatter, type, type.with_element(ir::integer_type(type.bits())), first.is_masked()};
    return storing <= static_cast<float>(group.members.size()) * cycles(scatter);
  }

  void add_recipes(const Group& group) {
    const Group::Member leader = group.members[0];
    Recipe whole = recipe_of(leader.access);
    const bool is_load = whole.op == Op::Load;
    Deriver derive(plan_, plan_.accesses[(is_load ? leader : group.members.back()).access].recipe);
    whole.operands = {whole.operands[0], derive.offset(whole.operands[1], -leader.offset)};
    whole.fields = static_cast<std::uint8_t>(group.stride != 0 ? group.stride : group.span);
    whole.kind = group.stride != 0 ? (is_load ? RecipeKind::InterleavedLoad : RecipeKind::InterleavedStore)
                                   : (is_load ? RecipeKind::RowLoad : RecipeKind::RowStore);
    whole.imm = 0;
    ir::SmallVector<Group::Member> by_offset = group.members;
    std::ranges::sort(by_offset, {}, &Group::Member::offset);
    for (const auto [access, offset] : by_offset) {
      whole.imm |= 1 << offset;
      if (!is_load) whole.operands.push_back(recipe_of(access).operands[2]);
    }

    const RecipeId id = derive.add(whole);
    RecipeId last = id;
    for (const auto [access, offset] : group.members) {
      const RecipeId member = std::exchange(plan_.accesses[access].recipe, id);
      plan_.remove(member);
      if (!is_load) continue;
      plan_[member].kind = group.stride != 0 ? RecipeKind::Field : RecipeKind::Column;
      plan_[member].operands = {id};
      plan_[member].imm = offset;
      plan_.place(member, group.block, std::exchange(last, member));
    }
  }

  const Candidate& candidate_;
  Plan& plan_;
  const Target& target_;
  std::vector<State> states_;  // For each access.
  std::vector<Group> groups_;
  bool has_barrier_ = false;
};

}  // namespace

Obstacle form_interleave_groups(Candidate& candidate) {
  if (std::ranges::any_of(candidate.plan.recipes, is_unselected_access)) Grouper(candidate).run();
  return {};
}

}  // namespace lanewise::vplan
