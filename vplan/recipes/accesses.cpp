#include <bit>

#include "analysis/aliasing.h"
#include "vplan/recipes/passes.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

constexpr std::int64_t kLargestStride = 8;
constexpr std::int64_t kMostTableRegisters = 4;

class AccessPlanner {
 public:
  AccessPlanner(Recipes& recipes, const SourceLoop& source, const Target& target)
      : recipes_(recipes), function_(recipes.body.function), source_(source), target_(target) {}

  void run() {
    for (const Step& step : recipes_.schedule) {
      if (step.kind == Step::Kind::Single) {
        visit(step.values[0]);
        continue;
      }
      if (step.kind != Step::Kind::Cycle) close_groups();
      for (std::uint32_t position = step.first + 1; position < step.last; ++position) {
        for (ValueId value : function_.insts_of(function_.order[position])) visit(value);
        close_groups();
      }
    }
    std::erase_if(recipes_.groups, [&](const AccessGroup& group) { return !settle(group); });
  }

 private:
  ir::Type full(ir::Type element) const { return element.with_lanes(target_.vector_bytes / element.bytes()); }
  bool can_mask(ValueId access) const {
    return target_.supports({function_[access].op, full(recipes_.element_of(access)), {}, true});
  }

  void close_groups() {
    first_open_ = recipes_.groups.size();
    since_closing_.clear();
  }

  void visit(ValueId value) {
    const ir::Inst& inst = function_[value];
    // Neither a wide load nor a late store may cross what decides which lanes run.
    if (inst.op == Op::Leave || inst.op == Op::Require) has_barrier_ = true;
    if (inst.op != Op::Load && inst.op != Op::Store) return;
    const Recipe recipe = recipe_for(value);
    recipes_.recipe[value] = recipe;
    if (recipe == Recipe::Interleaved || recipe == Recipe::Transposed) join_group(value);
    const bool is_dense = recipe == Recipe::Contiguous || recipe == Recipe::Reversed || recipe == Recipe::Interleaved;
    if (is_dense && !can_mask(value) && !recipes_.has_inner_loops) recipes_.has_masked_tail = false;
    since_closing_.push_back(value);
  }

  Recipe recipe_for(ValueId access) const {
    const ir::Inst& inst = function_[access];
    const analysis::Shape index = recipes_.shape(inst.args[1]);
    if (recipes_.is_private(access)) return index.is_uniform() ? Recipe::Contiguous : Recipe::Indexed;
    if (index.is_uniform()) return Recipe::SameElement;
    if (!index.is_varying()) {
      const std::int64_t stride = index.stride.value_or(0);
      if (stride == 1 || stride == -1) return stride == 1 ? Recipe::Contiguous : Recipe::Reversed;
      const bool is_masked_load = inst.op == Op::Load && recipes_.mask_of(access) != ValueId::none;
      if (stride > 1 && stride <= kLargestStride && !is_masked_load) return Recipe::Interleaved;
      return recipes_.mask_of(access) == ValueId::none && !meets_itself(access) ? Recipe::Transposed : Recipe::Indexed;
    }
    const ir::Inst& link = function_[inst.args[1]];
    if (link.op != Op::Subscript || function_.constant(link.args[2]) != 1 ||
        !recipes_.shape(link.args[0]).is_uniform()) {
      return Recipe::Indexed;
    }
    const ir::Type type = full(recipes_.element_of(access));
    const Carried* counter = recipes_.counter_behind(link.args[1]);
    if (counter != nullptr && counter->value == recipes_.mask_of(access) && !recipes_.is_nested(access) &&
        can_mask(access) && target_.supports({inst.op == Op::Load ? Op::Expand : Op::Compress, type})) {
      return Recipe::Compacted;
    }
    const std::int64_t extent = function_.constant(link.args[3]).value_or(0);
    const bool is_table =
        inst.op == Op::Load && function_.constant(link.args[0]) == 0 && !recipes_.shapes->writes(inst.array);
    const bool fits = extent >= 2 && extent <= kMostTableRegisters * type.lanes &&
                      (std::has_single_bit(static_cast<std::uint64_t>(extent)) || can_mask(access));
    return is_table && fits && target_.supports({Op::Lookup, type}) ? Recipe::Lookup : Recipe::Indexed;
  }

  bool meets_itself(ValueId access) const {
    return std::ranges::any_of(recipes_.dependences, [&](const analysis::Dependence& dependence) {
      return dependence.first == access && dependence.second == access && !dependence.within_iteration();
    });
  }

  bool depend(ValueId a, ValueId b) const {
    return std::ranges::any_of(recipes_.dependences, [&](const analysis::Dependence& dependence) {
      return (dependence.first == a && dependence.second == b) || (dependence.first == b && dependence.second == a);
    });
  }

  /// The access with which a store happens so far: the last of its group, or itself.
  ValueId sinks_to(ValueId store) const {
    for (const AccessGroup& group : std::span(recipes_.groups).subspan(first_open_)) {
      if (group.contains(store)) return group.members.back().access;
    }
    return store;
  }

  /// A group's loads all happen at its first member. A store that came before that one may have sunk below it.
  bool may_rise(const AccessGroup& group, ValueId load) const {
    const ValueId leader = group.members[0].access;
    const auto is_speculable = [&](ValueId value) {
      return recipes_.body.accesses[function_[value].imm].is_speculable;
    };
    if (!is_speculable(load) && (has_barrier_ || is_speculable(leader))) return false;
    const auto* place = std::ranges::find(since_closing_, leader);
    return std::ranges::none_of(since_closing_, [&](ValueId other) {
      return depend(other, load) && std::ranges::find(since_closing_, sinks_to(other)) >= place;
    });
  }

  /// A group's stores all happen at its last member, which `store` would be.
  bool may_sink(const AccessGroup& group, ValueId store) const {
    return std::ranges::all_of(group.members, [&](const AccessGroup::Member& member) {
      const auto is_in_the_way = [&](ValueId other) { return depend(other, member.access); };
      const auto* after = std::ranges::find(since_closing_, member.access) + 1;
      return !is_in_the_way(store) && std::none_of(after, since_closing_.end(), is_in_the_way);
    });
  }

  std::optional<std::int64_t> offset_between(ValueId a, ValueId b) const {
    const ir::Function& source = source_.analyses.function;
    const auto element = [&](ValueId access) {
      return analysis::Element(source[recipes_.body.accesses[function_[access].imm].source]);
    };
    return analysis::offset_between(source, element(a), element(b));
  }

  void join_group(ValueId access) {
    const ir::Inst& inst = function_[access];
    const bool is_near = recipes_.recipe[access] == Recipe::Interleaved;
    const int stride = is_near ? static_cast<int>(*recipes_.shape(inst.args[1]).stride) : 0;
    const int widest = is_near ? stride : std::min<int>(kLargestStride, full(recipes_.element_of(access)).lanes);
    for (AccessGroup& group : std::span(recipes_.groups).subspan(first_open_)) {
      const AccessGroup::Member first = group.members[0];
      const ir::Inst& like = function_[first.access];
      if (like.op != inst.op || like.args[0] != inst.args[0] || like.array != inst.array || group.stride != stride)
        continue;
      const std::int64_t gap = offset_between(first.access, access).value_or(widest);
      if (gap <= -widest || gap >= widest || recipes_.mask_of(first.access) != recipes_.mask_of(access)) continue;
      const int offset = first.offset + static_cast<int>(gap);
      const int shift = std::max(0, -offset);
      const int span = std::max(group.span, offset + 1) + shift;
      if (span > widest || std::ranges::count(group.members, offset, &AccessGroup::Member::offset) != 0) continue;
      if (!(inst.op == Op::Load ? may_rise(group, access) : may_sink(group, access))) continue;
      group.members.push_back({access, offset});
      for (AccessGroup::Member& member : group.members) member.offset += shift;
      group.span = span;
      return;
    }
    recipes_.groups.push_back({stride, 1, {{access, 0}}});
  }

  /// Stores with gaps need cheap masks; otherwise they scatter.
  bool settle(const AccessGroup& group) {
    const ValueId first = group.members[0].access;
    const bool is_whole = std::ssize(group.members) == group.stride && recipes_.mask_of(first) == ValueId::none;
    const bool needs_tail_mask = recipes_.has_masked_tail && !can_mask(first);
    const bool is_row =
        std::ssize(group.members) == group.span && group.span > 1 && std::has_single_bit(group.members.size());
    const bool can_interleave =
        !needs_tail_mask && (function_[first].op == Op::Load || is_whole || target_.mask_registers > 0);
    if (group.stride == 0 ? is_row : can_interleave) return true;
    for (const AccessGroup::Member& member : group.members) recipes_.recipe[member.access] = Recipe::Indexed;
    return false;
  }

  Recipes& recipes_;
  const ir::Function& function_;
  const SourceLoop& source_;
  const Target& target_;
  std::size_t first_open_ = 0;
  ir::Values since_closing_;
  bool has_barrier_ = false;
};

}  // namespace

void choose_access_recipes(Recipes& recipes, const SourceLoop& source, const Target& target) {
  AccessPlanner(recipes, source, target).run();
}

}  // namespace lanewise::vplan
