#include "opt/loops/borders.h"

#include <bit>

#include "analysis/quotients.h"
#include "opt/loops/modulo.h"
#include "opt/loops/partial_iteration.h"
#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using analysis::Polynomial;
using analysis::Term;
using ir::Op;

/// A limit this close to an end of the range marks a border there.
constexpr std::int64_t kNear = 16;
constexpr int kDeepestExpansion = 6;
constexpr std::size_t kMostLimits = 8;

bool is_near(const Polynomial& distance) {
  const auto constant = distance.as_constant();
  return constant && -kNear <= *constant && *constant <= kNear;
}

Polynomial opposite(const Polynomial& at_least_zero) { return Polynomial{-1} - at_least_zero; }

class BorderFinder {
 public:
  BorderFinder(const analysis::Analyses& analyses, LoopId loop)
      : analyses_(analyses),
        function_(analyses.function),
        guard_(*analyses.evolution.guard(loop)),
        start_(analyses.evolution.polynomial(guard_.start)),
        bound_(analysis::without_rounding(function_, analyses.evolution.polynomial(guard_.bound)).polynomial),
        solver_(analyses, loop),
        iteration_(analyses, loop),
        borders_{.loop = loop} {}

  std::optional<Borders> run() {
    iteration_.walk([&](ValueId value) {
      if (borders_.limits.size() < kMostLimits && may_mark_border(analyses_, borders_.loop, value)) visit(value);
    });
    if (borders_.limits.empty()) return std::nullopt;
    // Outside several limits, it is not known which of them an iteration is outside of.
    if (has_several_lower_) borders_.head.clear();
    if (!has_several_upper_) borders_.tail.merge(past_upper_);
    return std::move(borders_);
  }

 private:
  enum class End : std::uint8_t { Neither, Start, Bound };

  void visit(ValueId value) {
    const ir::Inst& inst = function_[value];
    value_ = value;
    block_ = inst.block;
    relies_on_others_ = false;
    assumed_ = borders_.assumed_moderate;
    if (const std::optional<Modulo> modulo = as_modulo(function_, value)) {
      visit_modulo(*modulo);
      return;
    }
    const Polynomial a = expand(inst.args[0]);
    const Polynomial b = inst.op == Op::Abs ? Polynomial{} - a : expand(inst.args[1]);
    if (!is_exact(a) || !is_exact(b)) return;
    switch (inst.op) {
      case Op::SLt: visit_test((b - a).add(-1)); break;
      case Op::SLe: visit_test(b - a); break;
      case Op::SMin: visit_choice(b - a, a, b); break;
      case Op::SMax: visit_choice(a - b, a, b); break;
      case Op::Abs: visit_choice(a, a, b); break;
      default:
        // A floored modulo tests its remainder, to no effect in the interior.
        if (!as_modulo(function_, inst.args[0])) visit_equality(a - b);
        break;
    }
  }

  /// A value as it is in the interior.
  Polynomial expand(ValueId value, int depth = kDeepestExpansion) {
    const Polynomial written = analyses_.evolution.polynomial(value);
    Polynomial result = written;
    for (const Term& term : written.terms) {
      const ValueId atom = term.factors[0];
      if (!term.is_linear() || depth == 0 || analyses_.evolution.is_invariant(atom, borders_.loop)) continue;
      const auto replaced = borders_.interior.find(atom);
      const ValueId chosen = iteration_.chosen(atom);
      if (replaced == borders_.interior.end() && chosen == ValueId::none) continue;
      const Polynomial meaning = replaced != borders_.interior.end() ? replaced->second : expand(chosen, depth - 1);
      result.add(meaning - Polynomial::atom(atom), term.coefficient);
      relies_on_others_ = true;
    }
    return result;
  }

  bool is_exact(const Polynomial& polynomial) { return solver_.is_exact(polynomial, block_, assumed_); }
  bool is_invariant(const Polynomial& polynomial) const {
    return analyses_.evolution.is_invariant(polynomial, borders_.loop);
  }

  End nearest_end(const Limit& limit) const {
    if (is_near(Polynomial(limit.product).add(bound_, -limit.scale))) return End::Bound;
    const bool is_at_start = is_near(limit.product) || is_near(Polynomial(limit.product).add(start_, -limit.scale));
    return is_at_start ? End::Start : End::Neither;
  }

  /// Whether a limit that is near neither end is likely to be towards the bound: `w + r - k`, but not `k - 1`.
  bool seems_upper(const Limit& one_side, const Limit& other_side) const {
    const auto is_length = [&](const Term& term) {
      const bool is_extent = term.is_linear() && (function_[term.factors[0]].flags & ir::kExtent) != 0;
      // The window's length occurs on one side only.
      return term.coefficient > 0 && other_side.product.coefficient_of(term.factors) > 0 &&
             (is_extent || bound_.coefficient_of(term.factors) > 0);
    };
    if (std::ranges::any_of(one_side.product.terms, is_length)) return true;
    // As in `i >= from && i < to`.
    const auto is_another_lower = [&](const Limit& limit) {
      return limit.is_lower && nearest_end(limit) == End::Neither && !(limit.product - one_side.product).as_constant();
    };
    return !one_side.has_window && std::ranges::any_of(borders_.limits, is_another_lower);
  }

  /// The value is `if_true` where `at_least_zero` is, and otherwise `if_false`. The interior takes the side that is
  /// likely to be longer, and failing that the `likely` one.
  void take_side(const Polynomial& at_least_zero, const Polynomial& if_true, const Polynomial& if_false,
                 std::optional<bool> likely) {
    const std::optional<Limit> holds = solver_.solve(at_least_zero, block_);
    const std::optional<Limit> fails = solver_.solve(opposite(at_least_zero), block_);
    if (!holds || !fails || holds->is_lower == fails->is_lower) return;
    const End end = holds->has_window ? End::Neither : nearest_end(*holds);
    bool outcome = holds->is_lower == (end == End::Start);
    if (end == End::Neither) outcome = likely ? *likely : holds->is_lower != seems_upper(*holds, *fails);

    const Limit& limit = outcome ? *holds : *fails;
    replace(outcome ? if_true : if_false, {limit});
    if (limit.has_window || relies_on_others_) return;
    (limit.is_lower ? borders_.head : past_upper_)[value_] = outcome ? if_false : if_true;
  }

  void visit_test(const Polynomial& at_least_zero) { take_side(at_least_zero, {1}, {0}, std::nullopt); }

  /// A clamp seldom bites.
  void visit_choice(const Polynomial& picks_first, const Polynomial& first, const Polynomial& second) {
    const bool is_clamp = is_invariant(first) != is_invariant(second);
    take_side(picks_first, first, second, is_clamp ? std::optional(is_invariant(second)) : std::nullopt);
  }

  /// One iteration in the middle of a range is not worth splitting it for.
  void visit_equality(const Polynomial& difference) {
    for (const Polynomial& positive : {difference, Polynomial{} - difference}) {
      const std::optional<Limit> limit = solver_.solve(Polynomial(positive).add(-1), block_);
      if (!limit || nearest_end(*limit) != (limit->is_lower ? End::Start : End::Bound)) continue;
      replace({function_[value_].op == Op::Ne ? 1 : 0}, {*limit});
      return;
    }
  }

  /// A periodic boundary: the period is the loop's range, and the dividend is near the counter but for whole periods.
  void visit_modulo(const Modulo& modulo) {
    Polynomial period = analyses_.evolution.polynomial(modulo.divisor);
    if (modulo.kind == Modulo::Kind::Mask) {
      const std::optional<std::int64_t> mask = period.as_constant();
      if (!mask || *mask < 0 || !std::has_single_bit(static_cast<std::uint64_t>(*mask) + 1)) return;
      period.add(1);
    }
    const Polynomial dividend = expand(modulo.dividend);
    if (!is_invariant(period) || !is_exact(period) || !is_exact(dividend) || !is_near(period - bound_)) return;
    // Taking whole periods off a dividend that is not negative leaves its remainder as it is.
    for (const std::int64_t periods : {0, 1}) {
      const Polynomial remainder = Polynomial(dividend).add(period, -periods);
      const std::optional<Limit> lower = solver_.solve(remainder, block_);
      const std::optional<Limit> upper = solver_.solve((period - remainder).add(-1), block_);
      if (!lower || !upper || lower->scale != 1 || !lower->is_lower || upper->is_lower) return;
      const auto is_in_period = [&](const Term& term) { return period.coefficient_of(term.factors) != 0; };
      const bool is_window = lower->has_window && !lower->product.as_constant() &&
                             std::ranges::none_of(lower->product.terms, is_in_period);
      if (!is_window && !is_near(lower->product)) continue;
      replace(remainder, {*lower, *upper});
      return;
    }
  }

  void replace(const Polynomial& replacement, std::initializer_list<Limit> limits) {
    borders_.assumed_moderate = assumed_;
    borders_.interior[value_] = replacement;
    if (function_[value_].type.is_bool()) iteration_.assume(value_, replacement.constant != 0);
    for (const Limit& limit : limits) add(limit);
    if (!relies_on_others_ && std::ranges::all_of(limits, &Limit::is_lower)) borders_.tail[value_] = replacement;
  }

  /// Of two that are a constant apart, only the stricter is kept.
  void add(const Limit& limit) {
    for (Limit& known : borders_.limits) {
      if (known.is_lower != limit.is_lower) continue;
      const auto gap = known.scale == limit.scale ? (limit.product - known.product).as_constant() : std::nullopt;
      if (gap != 0) (limit.is_lower ? has_several_lower_ : has_several_upper_) = true;
      if (!gap) continue;
      known.has_window |= limit.has_window;
      if ((*gap > 0) == limit.is_lower) known.product = limit.product;
      return;
    }
    borders_.limits.push_back(limit);
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  analysis::Guard guard_;
  Polynomial start_;
  Polynomial bound_;  // Roughly.
  WindowSolver solver_;
  PartialIteration iteration_;
  Borders borders_;
  Replacements past_upper_;
  bool has_several_lower_ = false;
  bool has_several_upper_ = false;

  // Of the value being visited.
  ValueId value_ = ValueId::none;
  BlockId block_ = BlockId::none;
  bool relies_on_others_ = false;  // Its polynomial holds only in the interior.
  ir::Values assumed_;
};

}  // namespace

std::optional<Borders> find_borders(const analysis::Analyses& analyses, LoopId loop) {
  return BorderFinder(analyses, loop).run();
}

bool may_mark_border(const analysis::Analyses& analyses, LoopId loop, ValueId value) {
  const ir::Function& function = analyses.function;
  const ir::Inst& inst = function[value];
  switch (inst.op) {
    case Op::SLt:
    case Op::SLe:
    case Op::Eq:
    case Op::Ne: {
      // Leaving the loop is no border, nor is the usual end of one inside it.
      const ir::Block& block = function[inst.block];
      const auto stays = [&](BlockId target) { return analyses.loops.contains(loop, target); };
      const bool is_header = analyses.loops[analyses.loops.innermost(inst.block)].header == inst.block;
      if (block.condition == value && (is_header || !std::ranges::all_of(block.successors(), stays))) return false;
      return function[inst.args[0]].type == ir::kI64;
    }
    case Op::SMin:
    case Op::SMax:
    case Op::Abs: return inst.type == ir::kI64;
    default: return inst.type == ir::kI64 && as_modulo(function, value);
  }
}

}  // namespace lanewise::opt
