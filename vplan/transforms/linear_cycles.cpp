#include "vplan/transforms/linear_cycles.h"

#include <bit>
#include <cmath>

#include "ir/evaluate.h"
#include "vplan/recipes/linear_scan.h"
#include "vplan/recipes/reduction.h"
#include "vplan/transforms/derive.h"
#include "vplan/transforms/index_parts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// How many low bits `x & mask` keeps whole.
int bits_kept(const Plan& plan, const Recipe& masking) {
  const auto mask = ir::as_unsigned(masking.element, plan.constant(masking.operands[1]).value_or(0));
  return std::countr_one(mask);
}

/// Whether a recipe is `x & 0b0..01..1`.
bool keeps_low_bits_only(const Plan& plan, const Recipe& recipe) {
  if (!is_operation(recipe, Op::And) || !plan.constant(recipe.operands[1])) return false;
  return std::popcount(ir::as_unsigned(recipe.element, *plan.constant(recipe.operands[1]))) == bits_kept(plan, recipe);
}

/// A multiple of each phi, and then an offset. None stands for zero.
using LinearForm = std::array<RecipeId, kHighestOrder + 1>;
constexpr int kOffset = kHighestOrder;

class LinearCycle {
 public:
  LinearCycle(Plan& plan, const Recipes& cycle) : plan_(plan), cycle_(cycle), derive_(plan, cycle[0]) {
    for (RecipeId id : cycle) (plan[id].kind == RecipeKind::Phi ? phis_ : links_).push_back(id);
  }

  bool is_linear() {
    const auto has_small_number = [&](RecipeId phi) { return plan_[phi].phi < 1 << kBitsPerPhi; };
    if (links_.empty() || phis_.size() > kHighestOrder || !std::ranges::all_of(phis_, has_small_number)) return false;
    for (RecipeId phi : phis_) results_.push_back(plan_[phi].operands[0]);
    // A lone integer may keep only its low bits, for which only the low bits of the links matter.
    if (phis_.size() == 1) {
      while (is_extension(plan_, plan_[results_[0]])) results_[0] = plan_[results_[0]].operands[0];
      is_masked_ = keeps_low_bits_only(plan_, plan_[results_[0]]);
    }
    type_ = plan_[results_[0]].element;
    bits_ = is_masked_ ? bits_kept(plan_, plan_[results_[0]]) : type_.bits();
    const auto is_of_type = [&](RecipeId result) { return plan_[result].element == type_; };
    return !type_.is_bool() && std::ranges::all_of(results_, is_of_type) &&
           std::ranges::all_of(links_, [&](RecipeId link) { return is_linear(plan_[link]); });
  }

  bool needs_fast(const ir::Function& body) const {
    if (!type_.is_float()) return false;
    const auto rounds_strictly = [&](RecipeId link) {
      return !plan_[link].is_fast() && plan_[link].op != Op::Select && plan_[link].op != Op::FNeg;
    };
    if (std::ranges::any_of(links_, rounds_strictly)) return true;
    // Flips of sign become products by 1, -1 and 0, whose sums are exact unless a value is zero or not finite.
    const auto starts_normal = [&](RecipeId phi) {
      const std::optional<std::int64_t> start = body.constant(body[Candidate::instruction_for(phi)].args[0]);
      return start && std::isnormal(ir::float_value(type_, *start));
    };
    return !body.info->is_fast && !std::ranges::all_of(phis_, starts_normal);
  }

  void rewrite() {
    one_ = plan_.add_constant(type_, neutral_element(type_.is_float() ? Op::FMul : Op::Mul, type_));
    zero_ = plan_.add_constant(type_, 0);
    for (RecipeId link : links_) forms_.push_back(form_of_link(Recipe(plan_[link])));
    is_weighted_sum() ? make_weighted_sum() : make_scan();
  }

 private:
  bool is_linear(const Recipe& link) const {
    if (link.kind != RecipeKind::Widen || link.element.is_bool()) return false;
    if (type_.is_float() ? link.element != type_ : !link.element.is_integer() || link.element.bits() < bits_)
      return false;
    const auto is_carried = [&](int k) { return cycle_.contains(link.operands[k]); };
    switch (link.op) {
      case Op::Add:
      case Op::Sub:
      case Op::Not:
      case Op::FAdd:
      case Op::FSub:
      case Op::FNeg:
      case Op::Narrow:
      case Op::ZExt:
      case Op::SExt: return true;
      case Op::Mul:
      case Op::FMul:
      case Op::Fma: return !is_carried(0) || !is_carried(1);
      case Op::FDiv: return !is_carried(1);
      case Op::Shl: return plan_.constant(link.operands[1]).has_value();
      case Op::Or:
      case Op::Xor: return fills_shifted_bits(link, 0) || fills_shifted_bits(link, 1);
      case Op::And: return bits_kept(plan_, link) >= bits_ && plan_.constant(link.operands[1]);
      // A float that an arm does not read cannot be dropped by a factor of 0, since it may be infinite.
      case Op::Select: return !type_.is_float() || (phis_.size() == 1 && is_carried(1) && is_carried(2));
      default: return false;
    }
  }

  /// Whether the operand on one side only has bits that the other's shift has cleared, so that the two are added.
  bool fills_shifted_bits(const Recipe& link, int side) const {
    const Recipe& shifted = plan_[link.operands[1 - side]];
    const auto count = is_operation(shifted, Op::Shl) ? plan_.constant(shifted.operands[1]) : std::nullopt;
    return count && plan_[link.operands[side]].range.fits_unsigned(static_cast<int>(*count));
  }

  RecipeId or_zero(RecipeId value) const { return value == kNoRecipe ? zero_ : value; }
  RecipeId in_type(RecipeId value) { return type_.is_float() ? value : derive_.resized(value, type_, false); }

  RecipeId compute(Op on_integers, Op on_floats, const Recipes& operands) {
    const RecipeId id = derive_.op(type_.is_float() ? on_floats : on_integers, type_, operands);
    if (type_.is_float()) plan_[id].flags = ir::kFast;
    return id;
  }

  LinearForm form_of(RecipeId value) {
    if (const RecipeId* link = std::ranges::find(links_, value); link != links_.end())
      return forms_[link - links_.begin()];
    LinearForm form;
    form.fill(kNoRecipe);
    const RecipeId* phi = std::ranges::find(phis_, value);
    if (phi == phis_.end()) form[kOffset] = in_type(value);
    if (phi != phis_.end()) form[phi - phis_.begin()] = one_;
    return form;
  }

  LinearForm sum(LinearForm a, const LinearForm& b) {
    for (std::size_t k = 0; k < a.size(); ++k) {
      if (b[k] != kNoRecipe) a[k] = a[k] == kNoRecipe ? b[k] : compute(Op::Add, Op::FAdd, {a[k], b[k]});
    }
    return a;
  }

  LinearForm difference(LinearForm a, const LinearForm& b) {
    for (std::size_t k = 0; k < a.size(); ++k) {
      if (b[k] != kNoRecipe) a[k] = compute(Op::Sub, Op::FSub, {or_zero(a[k]), b[k]});
    }
    return a;
  }

  LinearForm scaled(LinearForm form, RecipeId factor) {
    for (RecipeId& part : form) {
      if (part != kNoRecipe) part = part == one_ ? factor : compute(Op::Mul, Op::FMul, {part, factor});
    }
    return form;
  }

  LinearForm product(RecipeId a, RecipeId b) {
    if (cycle_.contains(b)) std::swap(a, b);
    const LinearForm form = form_of(a);
    return scaled(form, in_type(b));
  }

  LinearForm quotient(LinearForm form, RecipeId divisor) {
    for (RecipeId& part : form) {
      if (part != kNoRecipe) part = compute(Op::FDiv, Op::FDiv, {part, divisor});
    }
    return form;
  }

  LinearForm choice(RecipeId condition, LinearForm a, const LinearForm& b) {
    for (std::size_t k = 0; k < a.size(); ++k) {
      if (a[k] != b[k]) a[k] = derive_.select(condition, or_zero(a[k]), or_zero(b[k]));
    }
    return a;
  }

  LinearForm form_of_link(const Recipe& link) {
    const Recipes& operands = link.operands;
    if (link.op == Op::Mul || link.op == Op::FMul) return product(operands[0], operands[1]);
    const LinearForm last = form_of(link.op == Op::Shl || link.op == Op::And ? operands[0] : operands.back());
    switch (link.op) {
      case Op::Add:
      case Op::Or:
      case Op::Xor:
      case Op::FAdd: return sum(form_of(operands[0]), last);
      case Op::Sub:
      case Op::FSub: return difference(form_of(operands[0]), last);
      case Op::FNeg: return difference(form_of(zero_), last);
      case Op::Not: return difference(form_of(plan_.add_constant(type_, -1)), last);
      case Op::Fma: return sum(product(operands[0], operands[1]), last);
      case Op::FDiv: return quotient(form_of(operands[0]), operands[1]);
      case Op::Select: return choice(operands[0], form_of(operands[1]), last);
      case Op::Shl: {
        const auto factor = static_cast<std::int64_t>(std::uint64_t{1} << *plan_.constant(operands[1]));
        return scaled(last, plan_.add_constant(type_, ir::canonical(type_, factor)));
      }
      default: return last;
    }
  }

  bool is_read_in_loop() const {
    const auto is_carried = [&](RecipeId operand) { return cycle_.contains(operand); };
    return std::ranges::any_of(plan_.recipes_in(RegionId::loop), [&](RecipeId id) {
      return !is_carried(id) && std::ranges::any_of(plan_[id].operands, is_carried);
    });
  }

  bool is_weighted_sum() {
    if (phis_.size() != 1 || !type_.is_integer() || bits_ != plan_[phis_[0]].element.bits()) return false;
    return plan_.is_invariant(or_zero(form_of(results_[0])[0])) && !is_read_in_loop();
  }

  void make_weighted_sum() {
    const LinearForm form = form_of(results_[0]);
    Recipe& sum = plan_[phis_[0]];
    sum.kind = RecipeKind::WeightedSum;
    sum.operands = {or_zero(form[kOffset]), or_zero(form[0])};
  }

  void make_scan() {
    const auto order = static_cast<int>(phis_.size());
    Recipe scan{.kind = RecipeKind::LinearScan, .op = type_.is_float() ? Op::Fma : Op::Mul, .element = type_};
    scan.fields = static_cast<std::uint8_t>(order);
    for (RecipeId result : results_) scan.operands.push_back(or_zero(form_of(result)[kOffset]));
    for (int row = 0; row < order; ++row) {
      const LinearForm form = form_of(results_[row]);
      for (int k = 0; k < order; ++k) scan.operands.push_back(or_zero(form[k]));
      scan.imm |= std::int64_t{plan_[phis_[row]].phi} << (kBitsPerPhi * row);
    }
    scan.line = plan_[links_.back()].line;
    const RecipeId group = derive_.add(scan);

    for (int row = 0; row < order; ++row) {
      if (phis_.contains(results_[row])) continue;
      if (is_masked_) {
        const RecipeId whole = derive_.add({.kind = RecipeKind::Component, .element = type_, .operands = {group}});
        plan_[results_[row]].operands[0] = whole;
        continue;
      }
      Recipe& result = plan_[results_[row]];
      result.kind = RecipeKind::Component;
      result.operands = {group};
      result.imm = row;
    }
    // The phis become splices. The other links stay, for whatever reads them, and start from those.
    Recipes placed;
    RecipeId last = plan_[cycle_[0]].previous;
    for (RecipeId phi : phis_) place_after_operand(phi, last, placed);
  }

  void place_after_operand(RecipeId id, RecipeId& last, Recipes& placed) {
    if (!cycle_.contains(id) || placed.contains(id)) return;
    placed.push_back(id);
    place_after_operand(plan_[id].operands[0], last, placed);
    plan_.remove(id);
    plan_.place(id, plan_[last].block, last);
    last = id;
  }

  Plan& plan_;
  const Recipes& cycle_;
  Deriver derive_;
  Recipes phis_;
  Recipes links_;
  Recipes results_;         // For each phi, its next value, before any extension.
  bool is_masked_ = false;  // The one result is `link & mask`.
  ir::Type type_;
  int bits_ = 0;  // Of the results that matter.
  RecipeId one_ = kNoRecipe;
  RecipeId zero_ = kNoRecipe;
  ir::SmallVector<LinearForm, 8> forms_;  // For each link so far.
};

}  // namespace

bool match_linear_cycle(Candidate& candidate, Candidate::Cycle& cycle) {
  LinearCycle linear(candidate.plan, cycle.recipes);
  if (!linear.is_linear()) return false;
  if (linear.needs_fast(candidate.body.function)) {
    cycle.cause.kind = Obstacle::Kind::FloatOrder;
    return false;
  }
  linear.rewrite();
  return true;
}

}  // namespace lanewise::vplan
