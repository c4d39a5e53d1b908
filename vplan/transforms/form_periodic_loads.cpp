#include "vplan/transforms/form_periodic_loads.h"

#include <bit>

#include "vplan/recipes/reduction.h"
#include "vplan/transforms/index_parts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

constexpr int kLongestPiece = 64;
constexpr int kDeepestPeriodicIndex = 8;
/// Larger constants count as unknown, which keeps the offsets far from wrapping.
constexpr std::int64_t kLargestOffset = 1 << 20;
constexpr int kAllZeros = 62;

bool is_small(std::optional<std::int64_t> number) {
  return number && -kLargestOffset < *number && *number < kLargestOffset;
}

/// A value that is, in each lane, one unknown multiple of 2^zeros plus a constant of that lane's, from low to high.
struct LanePattern {
  int zeros;
  std::int64_t low = 0;
  std::int64_t high = 0;

  /// Whether the two parts have no bit in common, and the sign is the multiple's.
  bool has_no_carry(ir::Type type) const { return low >= 0 && high >> std::min(zeros, type.bits() - 1) == 0; }
};

LanePattern sum(LanePattern a, LanePattern b) { return {std::min(a.zeros, b.zeros), a.low + b.low, a.high + b.high}; }

LanePattern times(LanePattern a, std::int64_t factor) {
  const int zeros = std::min(kAllZeros, a.zeros + std::countr_zero(static_cast<std::uint64_t>(factor)));
  return {zeros, std::min(a.low * factor, a.high * factor), std::max(a.low * factor, a.high * factor)};
}

/// An index as a function of one induction.
class PeriodicIndex {
 public:
  PeriodicIndex(Candidate& candidate, RecipeId index)
      : source_(candidate.source), plan_(candidate.plan), index_(index) {}

  std::optional<IndexPattern> pattern() {
    const auto most_lanes = static_cast<int>(std::bit_floor(static_cast<unsigned>(plan_.max_lanes)));
    int period = most_lanes;
    if (most_lanes < IndexPattern::kFewestLanes || !has_form(period, most_lanes)) return std::nullopt;
    while (period > 1 && has_form(period / 2, most_lanes)) period /= 2;
    IndexPattern pattern{plan_[induction_].phi, period};
    for (int lanes = IndexPattern::kFewestLanes; lanes < period; lanes *= 2) {
      if (!has_form(lanes, lanes)) pattern.fewest_lanes = 2 * lanes;
    }
    const std::int64_t first = constant_in_lane(index_, 0);
    for (int lane = 0; lane < most_lanes; ++lane)
      pattern.offsets.push_back(static_cast<int>(constant_in_lane(index_, lane) - first));
    return pattern;
  }

  /// As a uniform value.
  RecipeId in_first_lane(Deriver& derive, RecipeId id) {
    const Recipe recipe = plan_[id];
    if (recipe.shape.is_uniform()) return id;
    if (!recipe.varies())
      return derive.add(
          {.kind = RecipeKind::FirstValue, .element = recipe.element, .operands = {id}, .shape = kUniform});
    Recipes operands;
    for (RecipeId operand : recipe.operands) operands.push_back(in_first_lane(derive, operand));
    return derive.op(recipe.op, recipe.element, operands);
  }

 private:
  /// In a step of so many lanes that starts at a multiple of `period`.
  bool has_form(int period, int lanes) {
    start_ = {std::countr_zero(static_cast<unsigned>(period)), 0, lanes - 1};
    return form_of(index_, kDeepestPeriodicIndex).has_value();
  }

  /// Whether an induction is sure to reach a multiple of any period.
  bool meets_multiples(const Recipe& induction) const {
    constexpr std::int64_t kLongestStride = 64;
    const std::int64_t stride = induction.shape.stride.value_or(0);
    if (induction.phi < 0 || stride < 1 || stride > kLongestStride) return false;
    const auto start = source_.function.constant(source_.function[source_.phis()[induction.phi]].args[0]);
    return stride % 2 == 1 || (start && *start % (stride & -stride) == 0);
  }

  std::optional<LanePattern> form_of(RecipeId id, int depth) {
    const Recipe& recipe = plan_[id];
    if (const auto constant = plan_.constant(id); is_small(constant))
      return LanePattern{kAllZeros, *constant, *constant};
    if (recipe.shape.is_uniform()) return LanePattern{0};
    if (recipe.kind == RecipeKind::Induction) {
      if (induction_ == RecipeId::none) induction_ = id;
      return id == induction_ && meets_multiples(recipe)
                 ? std::optional(LanePattern{start_.zeros, 0, start_.high * *recipe.shape.stride})
                 : std::nullopt;
    }
    if (depth == 0 || !is_operation(recipe, recipe.op) || !recipe.element.is_integer()) return std::nullopt;
    const auto form = form_of_operation(recipe, depth - 1);
    return form && is_small(form->low) && is_small(form->high) ? form : std::nullopt;
  }

  std::optional<LanePattern> form_of_operation(const Recipe& recipe, int depth) {
    const auto first = form_of(recipe.operands[0], depth);
    if (!first || !plan_[recipe.operands[0]].element.is_integer()) return std::nullopt;
    if (recipe.op == Op::Narrow) return first;
    if (is_extension(plan_, recipe)) {
      if (recipe.varies() && !is_exact(recipe.operands[0], *first)) return std::nullopt;
      return LanePattern{std::min(first->zeros, plan_[recipe.operands[0]].element.bits()), first->low, first->high};
    }
    if (recipe.op != Op::Add && recipe.op != Op::Sub && recipe.op != Op::Subscript)
      return with_constant(recipe, *first);

    const auto second = form_of(recipe.operands[1], depth);
    if (!second) return std::nullopt;
    if (recipe.op != Op::Subscript) return sum(*first, times(*second, recipe.op == Op::Add ? 1 : -1));
    if (plan_[recipe.operands[1]].shape.is_uniform()) return sum(*first, LanePattern{0});
    const auto stride = plan_.constant(recipe.operands[2]);
    return is_small(stride) ? std::optional(sum(*first, times(*second, *stride))) : std::nullopt;
  }

  /// Whether the lanes of a value differ by just what their constants do, with no wrap between them.
  bool is_exact(RecipeId id, LanePattern form) const {
    const ir::Type type = plan_[id].element;
    return form.has_no_carry(type) || (plan_[id].range.low >= 0 && form.high - form.low <= ir::signed_max(type));
  }

  std::optional<LanePattern> with_constant(const Recipe& recipe, LanePattern form) const {
    const auto known = recipe.operands.size() == 2 ? plan_.constant(recipe.operands[1]) : std::nullopt;
    if (!is_small(known)) return std::nullopt;
    const std::int64_t constant = *known;
    const int zeros = std::min(form.zeros, recipe.element.bits() - 1);
    const bool is_count = constant >= 0 && constant < std::min(recipe.element.bits(), 20);
    switch (recipe.op) {
      case Op::Mul: return times(form, constant);
      case Op::Shl: return is_count ? std::optional(times(form, std::int64_t{1} << constant)) : std::nullopt;
      case Op::LShr:
      case Op::AShr:
        if (!is_count || !is_exact(recipe.operands[0], form)) break;
        if (constant <= zeros)
          return LanePattern{zeros - static_cast<int>(constant), form.low >> constant, form.high >> constant};
        if (form.has_no_carry(recipe.element)) return LanePattern{0};
        break;
      case Op::And:
        if (constant >> zeros == 0) return LanePattern{kAllZeros, 0, constant};
        if (constant >> zeros == -1) return LanePattern{zeros, form.low - ~constant, form.high};
        if (form.has_no_carry(recipe.element)) return LanePattern{zeros, 0, form.high};
        break;
      case Op::Or:
      case Op::Xor:
        if (constant >> zeros == 0) return LanePattern{zeros, form.low - constant, form.high + constant};
        break;
      default: break;
    }
    return std::nullopt;
  }

  /// Of a value that has a form: what it would be if all its multiples were 0.
  std::int64_t constant_in_lane(RecipeId id, int lane) const {
    const Recipe& recipe = plan_[id];
    if (recipe.shape.is_uniform()) return is_small(plan_.constant(id)) ? *plan_.constant(id) : 0;
    if (id == induction_) return lane * *recipe.shape.stride;
    const std::int64_t a = constant_in_lane(recipe.operands[0], lane);
    if (recipe.operands.size() == 1) return a;
    const std::int64_t b = constant_in_lane(recipe.operands[1], lane);
    switch (recipe.op) {
      case Op::Add: return a + b;
      case Op::Sub: return a - b;
      case Op::Mul: return a * b;
      case Op::Shl: return a * (std::int64_t{1} << b);
      case Op::And: return a & b;
      case Op::Or: return a | b;
      case Op::Xor: return a ^ b;
      case Op::Subscript:
        return plan_[recipe.operands[1]].shape.is_uniform() ? a : a + b * constant_in_lane(recipe.operands[2], lane);
      default: return a >> b;
    }
  }

  const SourceLoop& source_;
  Plan& plan_;
  RecipeId index_;
  RecipeId induction_ = RecipeId::none;
  LanePattern start_{};
};

/// Whether a piece of any length finds its elements in two loads, if each lane reads `count` of them.
bool lie_close(std::span<const int> offsets, int count) {
  for (std::size_t lanes = IndexPattern::kFewestLanes; lanes <= kLongestPiece; lanes *= 2) {
    for (std::size_t first = 0; first + lanes <= offsets.size(); first += lanes) {
      const auto [least, greatest] = std::ranges::minmax(offsets.subspan(first, lanes));
      if (greatest - least + count > 2 * static_cast<int>(lanes) * count) return false;
    }
  }
  return true;
}

bool starts_at_multiple(const Candidate& candidate, const IndexPattern& pattern) {
  const ir::Function& function = candidate.source.function;
  const auto start = function.constant(function[candidate.source.phis()[pattern.phi]].args[0]);
  return start && *start % pattern.period == 0;
}

/// Each lane reads `count` elements, from `offset` past its index. Says whether the load is now shuffled.
bool form_periodic_load(Candidate& candidate, RecipeId id, int most_lanes_needed, int count, std::int64_t offset) {
  Plan& plan = candidate.plan;
  PeriodicIndex index(candidate, plan[id].index());
  std::optional<IndexPattern> pattern = index.pattern();
  if (!pattern || pattern->fewest_lanes > most_lanes_needed || !lie_close(pattern->offsets, count)) return false;
  // Scalar code cannot hand back to vector code that may have to run again, so it must not be needed to reach a
  // multiple.
  if (std::ranges::any_of(plan.recipes, may_run_again) && !starts_at_multiple(candidate, *pattern)) return false;
  // Two inductions might never be at a multiple together.
  if (!plan.patterns.empty() && plan.patterns[0].phi != pattern->phi) return false;
  Deriver derive(plan, id);
  RecipeId first = derive.resized(index.in_first_lane(derive, plan[id].index()), ir::kI64, true);
  if (offset != 0) first = derive.offset(first, offset);
  plan[id].kind = RecipeKind::ShuffledLoad;
  plan[id].operands[1] = first;
  plan[id].imm = std::ssize(plan.patterns);
  plan.patterns.push_back(std::move(*pattern));
  plan.may_mask_tail = false;
  return true;
}

}  // namespace

Obstacle form_periodic_loads(Candidate& candidate) {
  Plan& plan = candidate.plan;
  if (!plan.may_run_whole_steps()) return {};
  for (RecipeId id : plan.recipes.ids()) {
    const Recipe& load = plan[id];
    if (load.kind != RecipeKind::Read || load.block == PlanBlockId::none || load.is_masked()) continue;
    if (plan[load.index()].varies() && !is_private(plan, load))
      form_periodic_load(candidate, id, IndexPattern::kFewestLanes, 1, 0);
  }
  return {};
}

Obstacle unpack_fields(Candidate& candidate) {
  constexpr int kMostLanesNeeded = 32;
  Plan& plan = candidate.plan;
  if (!plan.may_run_whole_steps()) return {};
  for (RecipeId id : plan.recipes.ids()) {
    const Recipe& gather = plan[id];
    if (gather.kind != RecipeKind::Gather || gather.block == PlanBlockId::none || gather.is_masked()) continue;
    const int scale = gather.scale;
    if (gather.element.bytes() % scale != 0 || gather.imm % scale != 0) continue;
    const int count = gather.element.bytes() / scale;
    if (form_periodic_load(candidate, id, kMostLanesNeeded, count, gather.imm / scale) && count == 1)
      plan[id].scale = 0;
  }
  return {};
}

}  // namespace lanewise::vplan
