#include "opt/loops/windows.h"

#include <cmath>

#include "opt/loops/rewriter.h"

namespace lanewise::opt {

using analysis::Polynomial;
using analysis::Term;

namespace {

constexpr int kMostWindows = 3;
constexpr std::int64_t kLargestCoefficient = 64;
/// A few sums of such values still fit an `I64`.
constexpr double kLargestExact = 0x1p59;
constexpr double kLargestBounded = 0x1p53;

}  // namespace

std::optional<analysis::Guard> WindowSolver::range_of(ValueId value, BlockId block) const {
  const LoopId loop = analyses_.evolution.carrier(value);
  if (loop == LoopId::none || !analyses_.loops.contains(loop, block)) return std::nullopt;
  const BlockId header = analyses_.loops[loop].header;
  if (!analyses_.loops.contains(loop_, header) || (loop != loop_ && block == header)) return std::nullopt;
  const std::optional<analysis::Guard> guard = upward_guard(analyses_, loop);
  return guard && guard->counter == value ? guard : std::nullopt;
}

std::optional<Limit> WindowSolver::solve(Polynomial polynomial, BlockId block) const {
  const ValueId counter = analyses_.evolution.guard(loop_)->counter;
  const auto is_other_variable = [&](const Term& term) {
    return term.factors != Polynomial::atom(counter).terms[0].factors &&
           !analyses_.evolution.is_invariant(Polynomial{0, {term}}, loop_);
  };
  Limit limit;
  for (int windows = 0;; ++windows) {
    const Term* found = std::ranges::find_if(polynomial.terms, is_other_variable);
    if (found == polynomial.terms.end()) break;
    const Term term = *found;
    const auto window = term.is_linear() ? range_of(term.factors[0], block) : std::nullopt;
    if (!window || windows == kMostWindows) return std::nullopt;
    const Polynomial worst = term.coefficient > 0 ? analyses_.evolution.polynomial(window->start)
                                                  : analyses_.evolution.polynomial(window->bound).add(-1);
    polynomial.add(worst - Polynomial::atom(window->counter), term.coefficient);
    limit.has_window = true;
  }

  const std::int64_t coefficient = polynomial.coefficient_of(Polynomial::atom(counter).terms[0].factors);
  if (coefficient == 0 || coefficient < -kLargestCoefficient || coefficient > kLargestCoefficient) return std::nullopt;
  polynomial.add(Polynomial::atom(counter), -coefficient);
  limit.scale = std::abs(coefficient);
  limit.is_lower = coefficient > 0;
  limit.product = limit.is_lower ? Polynomial{} - polynomial : polynomial.add(1);
  return limit.product.wrapped ? std::nullopt : std::optional(limit);
}

bool WindowSolver::is_exact(const Polynomial& polynomial, BlockId block, ir::Values& assumed) const {
  return !polynomial.wrapped && magnitude(polynomial, block, assumed) < kLargestExact;
}

double WindowSolver::magnitude(const Polynomial& polynomial, BlockId block, ir::Values& assumed) const {
  double sum = std::abs(static_cast<double>(polynomial.constant));
  for (const Term& term : polynomial.terms) {
    double product = std::abs(static_cast<double>(term.coefficient));
    for (ValueId factor : term.factors) product *= factor == ValueId::none ? 1 : magnitude(factor, block, assumed);
    sum += product;
  }
  return sum;
}

/// At least 1, so that it bounds each partial product too.
double WindowSolver::magnitude(ValueId atom, BlockId block, ir::Values& assumed) const {
  if (const std::optional<analysis::Guard> guard = range_of(atom, block)) {
    const auto of_end = [&](ValueId end) {
      const bool is_own = analyses_.evolution.carrier(atom) == loop_;
      return is_own ? magnitude(end, block, assumed) : magnitude(analyses_.evolution.polynomial(end), block, assumed);
    };
    const double of_start = of_end(guard->start);
    return std::max(of_start, of_end(guard->bound)) + static_cast<double>(guard->step);
  }
  if (!analyses_.evolution.is_invariant(atom, loop_)) return kLargestExact;
  const analysis::Interval range = analyses_.ranges[atom];
  const double known = std::max({1.0, -static_cast<double>(range.low), static_cast<double>(range.high)});
  if (known <= kLargestBounded) return known;
  if (!assumed.contains(atom)) assumed.push_back(atom);
  return kModerate;
}

}  // namespace lanewise::opt
