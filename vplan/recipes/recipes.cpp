#include "vplan/recipes/passes.h"

namespace lanewise::vplan {

using ir::Op;

const Carried* Recipes::carried_by(ValueId phi) const {
  const auto found = std::ranges::find(carried, phi, &Carried::phi);
  return found == carried.end() ? nullptr : &*found;
}

ValueId Recipes::mask_of(ValueId effect) const {
  const ir::Inst& inst = (*this)[effect];
  ValueId mask = ValueId::none;
  if (inst.op == Op::Load) mask = inst.args[2];
  if (inst.op == Op::Store) mask = inst.args[3];
  if (inst.op == Op::Require) mask = body.function.args(inst)[1];
  if (inst.op == Op::Call) mask = body.function.args(inst).back();
  return mask == ValueId::none || body.function.constant(mask) == 1 ? ValueId::none : mask;
}

ir::Type Recipes::element_of(ValueId access) const {
  const ir::Inst& inst = (*this)[access];
  return inst.op == Op::Load ? inst.type : (*this)[inst.args[2]].type;
}

const Carried* Recipes::counter_behind(ValueId value) const {
  constexpr std::int64_t kLargestOffset = 1 << 16;
  for (;; value = (*this)[value].args[0]) {
    const ir::Inst& inst = (*this)[value];
    if (inst.op == Op::SExt && (*this)[inst.args[0]].type == ir::kI32) continue;
    if (inst.op != Op::Add) break;
    const std::int64_t offset = body.function.constant(inst.args[1]).value_or(INT64_MAX);
    if (offset < -kLargestOffset || offset > kLargestOffset) return nullptr;
  }
  const Carried* counter = carried_by(value);
  const bool counts = counter != nullptr && counter->kind == Carried::Kind::Counter;
  return counts && (*this)[value].type.bits() >= 32 ? counter : nullptr;
}

const AccessGroup& Recipes::group_of(ValueId access) const {
  return *std::ranges::find_if(groups, [&](const AccessGroup& group) { return group.contains(access); });
}

ValueId Recipes::done_with(ValueId access) const {
  if (recipe[access] != Recipe::Interleaved && recipe[access] != Recipe::Transposed) return access;
  const AccessGroup& group = group_of(access);
  return ((*this)[access].op == Op::Load ? group.members[0] : group.members.back()).access;
}

bool Recipes::is_regrouped(const Carried& value) const {
  const bool rounds = value.op == Op::FAdd || value.op == Op::FMul || value.op == Op::Fma;
  return rounds && (value.kind == Carried::Kind::Reduction || value.kind == Carried::Kind::Scan);
}

bool Recipes::is_taken_apart(const AccessGroup& group) const {
  const auto is_read = [&](const AccessGroup::Member& member) { return is_read_in_vectors[member.access] != 0; };
  return group.pack < 0 && std::ranges::any_of(group.members, is_read);
}

int Recipes::width_of(const RecordPack& pack) const {
  const ir::Type type = (*this)[pack.fields[0]].type;
  int bits = type.is_bool() ? 8 : type.bits();
  for (ValueId field : pack.fields) bits = std::max<int>(bits, width[field]);
  // What is only read comes in pieces of the reader's length.
  return pack.kind == RecordPack::Kind::Operation || pack.user < 0 ? bits : std::max(bits, width_of(packs[pack.user]));
}

IndexParts split_index(const Recipes& recipes, ValueId index) {
  IndexParts parts;
  for (; !recipes.shape(index).is_uniform() && recipes[index].op == Op::Subscript; index = recipes[index].args[0]) {
    const bool is_uniform = recipes.shape(recipes[index].args[1]).is_uniform();
    (is_uniform ? parts.uniform_links : parts.varying_links).push_back(index);
  }
  parts.rest = index;
  if (parts.varying_links.size() != 1 || !recipes.shape(index).is_uniform()) return parts;

  const ir::Inst& link = recipes[parts.varying_links[0]];
  const ir::Inst& subscript = recipes[link.args[1]];
  if (recipes.body.function.constant(link.args[2]) != 1 || (subscript.op != Op::SExt && subscript.op != Op::ZExt))
    return parts;
  const bool fits =
      recipes.analyses->ranges[link.args[1]].fits_signed(32) || recipes.analyses->ranges[link.args[3]].fits_signed(32);
  if (fits && recipes[subscript.args[0]].type.is_integer()) {
    parts.narrow = subscript.args[0];
    parts.narrow_is_signed = subscript.op == Op::SExt;
  }
  return parts;
}

namespace {

void analyse(Recipes& recipes) {
  recipes.shapes.reset();
  recipes.analyses.emplace(recipes.body.function, recipes.body.ranges);
  recipes.shapes.emplace(*recipes.analyses, Recipes::kLoop, analysis::Shapes::Assume::WhereFlagged);
}

/// Notes what the body holds, and restates the source's dependences in its terms.
void survey(Recipes& recipes, const SourceLoop& source, std::span<const analysis::Dependence> dependences) {
  const ir::Function& function = recipes.body.function;
  ir::Table<ValueId, ValueId> copies(dependences.empty() ? 0 : source.analyses.function.insts.size(), ValueId::none);
  for (BlockId block : recipes.analyses->loops[Recipes::kLoop].blocks) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      recipes.has_leaves |= inst.op == Op::Leave;
      recipes.has_effects |= ir::has(inst.op, ir::kWrites) || inst.op == Op::Call;
      if (inst.op == Op::Scratch) recipes.max_lanes = 32;
      if (!dependences.empty() && (inst.op == Op::Load || inst.op == Op::Store)) {
        copies[recipes.body.accesses[inst.imm].source] = value;
      }
    }
  }
  recipes.has_inner_loops = recipes.analyses->loops.all().size() > 1;
  for (analysis::Dependence dependence : dependences) {
    dependence.first = copies[dependence.first];
    dependence.second = copies[dependence.second];
    if (dependence.first != ValueId::none && dependence.second != ValueId::none)
      recipes.dependences.push_back(dependence);
  }
}

std::optional<Recipes::Feedback> find_feedback(const Recipes& recipes, const Target& target) {
  const auto is_on_step = [](const Limit& limit) {
    return limit.kind == Limit::Kind::Distance || limit.kind == Limit::Kind::Rows || limit.kind == Limit::Kind::Phase;
  };
  if (target.mask_registers == 0 || !recipes.has_masked_tail || recipes.has_leaves || recipes.has_inner_loops ||
      !recipes.has_limit(Limit::Kind::Distance) || std::ranges::count_if(recipes.body.limits, is_on_step) != 1) {
    return std::nullopt;
  }
  const auto is_plain = [&](ValueId access, Op op) {
    return recipes[access].op == op && recipes.recipe[access] == Recipe::Contiguous && recipes.is_top_level(access) &&
           recipes.mask_of(access) == ValueId::none;
  };
  std::optional<Recipes::Feedback> feedback;
  for (const analysis::Dependence& dependence : recipes.dependences) {
    if (dependence.first == dependence.second || dependence.within_iteration()) continue;
    if (feedback || !is_plain(dependence.first, Op::Load) || !is_plain(dependence.second, Op::Store))
      return std::nullopt;
    feedback = {dependence.first, dependence.second};
  }
  if (!feedback || recipes[feedback->load].args[0] != recipes[feedback->store].args[0]) return std::nullopt;
  const auto is_other_write = [&](const analysis::Dependence& dependence) {
    return dependence.first != dependence.second && recipes[dependence.first].op == Op::Store &&
           recipes[dependence.second].op == Op::Store;
  };
  return std::ranges::any_of(recipes.dependences, is_other_write) ? std::nullopt : feedback;
}

Obstacle attempt(const SourceLoop& source, const Target& target, std::span<const analysis::Dependence> dependences,
                 bool with_guards, Recipes& recipes) {
  if (const Obstacle obstacle = predicate(source, with_guards, recipes.body)) return obstacle;
  analyse(recipes);
  if (narrow(recipes.body, *recipes.analyses, *recipes.shapes)) analyse(recipes);
  survey(recipes, source, dependences);
  recipes.recipe.resize(recipes.body.function.insts.size(), Recipe::OnDemand);

  find_reductions(recipes, target, source.analyses.function.info->is_fast);
  if (const Obstacle obstacle = schedule(recipes, source)) return obstacle;
  choose_access_recipes(recipes, source, target);
  pack_records(recipes);
  choose_value_recipes(recipes, target);
  recipes.feedback = find_feedback(recipes, target);
  return {};
}

}  // namespace

Obstacle make_recipes(const SourceLoop& source, const Target& target, Recipes& recipes) {
  const auto dependences = analysis::find_dependences(source.analyses, source.loop, source.shapes);
  if (!dependences) return {Obstacle::Kind::TooLarge};
  const Obstacle obstacle = attempt(source, target, *dependences, true, recipes);
  if (!obstacle || !recipes.body.has_guards) return obstacle;
  // A guard is scheduled as a whole, which can close a cycle that its parts would not.
  std::destroy_at(&recipes);
  std::construct_at(&recipes);
  return attempt(source, target, *dependences, false, recipes);
}

}  // namespace lanewise::vplan
