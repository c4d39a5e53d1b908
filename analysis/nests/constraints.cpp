#include "analysis/nests/constraints.h"

#include <algorithm>
#include <numeric>

namespace lanewise::analysis {
namespace {

using Row = Constraints::Row;

/// Two rows within these limits combine without overflow.
constexpr std::int64_t kLargestCoefficient = 1 << 20;
constexpr std::int64_t kLargestConstant = std::int64_t{1} << 40;
constexpr std::size_t kMostRows = 96;
constexpr std::size_t kMostProjected = 32;

class Solver {
 public:
  Solver(std::vector<Row> inequalities, std::size_t unknowns) : rows_(std::move(inequalities)), unknowns_(unknowns) {}

  bool may_hold(std::vector<Row> equalities) {
    while (!equalities.empty()) {
      const Row equality = equalities.back();
      equalities.pop_back();
      if (!apply(equality, equalities)) return false;
    }
    while (rows_.size() <= kMostRows) {
      if (!tighten()) return false;
      if (rows_.empty()) break;
      eliminate(cheapest_unknown());
    }
    return true;
  }

 private:
  /// `a * left + b * right`, or a row that says nothing.
  Row combine(std::int64_t a, const Row& left, std::int64_t b, const Row& right) const {
    Row sum{.constant = a * left.constant + b * right.constant};
    for (std::size_t k = 0; k < unknowns_; ++k) {
      const std::int64_t coefficient = a * left.coefficients[k] + b * right.coefficients[k];
      if (!is_within(coefficient, kLargestCoefficient)) return {};
      sum.coefficients[k] = static_cast<std::int32_t>(coefficient);
    }
    return is_within(sum.constant, kLargestConstant) ? sum : Row{};
  }

  /// Of the coefficients; 0 if all are.
  std::int32_t common_divisor(const Row& row) const {
    std::int32_t divisor = 0;
    for (std::size_t k = 0; k < unknowns_ && divisor != 1; ++k) {
      if (row.coefficients[k] != 0) divisor = std::gcd(divisor, row.coefficients[k]);
    }
    return divisor;
  }

  /// Solves an equality for an unknown, if it can. False if it has no solution.
  bool apply(const Row& equality, std::vector<Row>& others) {
    const std::int32_t divisor = common_divisor(equality);
    if (divisor == 0) return equality.constant == 0;
    if (equality.constant % divisor != 0) return false;
    const auto* unit =
        std::ranges::find_if(equality.coefficients, [](std::int32_t each) { return std::abs(each) == 1; });
    if (unit == equality.coefficients.end()) {
      rows_.push_back(equality);
      rows_.push_back(combine(-1, equality, 0, equality));
      return true;
    }
    const auto unknown = unit - equality.coefficients.begin();
    for (std::vector<Row>* rows : {&rows_, &others}) {
      for (Row& row : *rows) {
        const std::int64_t scale = row.coefficients[unknown];
        if (scale != 0) row = combine(1, row, -scale * *unit, equality);
      }
    }
    return true;
  }

  /// Rounds each row, and drops those without unknowns. False if one of them fails.
  bool tighten() {
    bool holds = true;
    std::erase_if(rows_, [&](const Row& row) {
      const bool is_constant = common_divisor(row) == 0;
      holds &= !is_constant || row.constant >= 0;
      return is_constant;
    });
    for (Row& row : rows_) {
      const std::int32_t divisor = common_divisor(row);
      if (divisor <= 1) continue;
      for (std::int32_t& coefficient : row.coefficients) coefficient /= divisor;
      row.constant = row.constant / divisor - (row.constant % divisor < 0 ? 1 : 0);
    }
    return holds;
  }

  std::size_t cheapest_unknown() const {
    std::size_t cheapest = 0;
    int least_growth = INT32_MAX;
    for (std::size_t k = 0; k < unknowns_; ++k) {
      int lower = 0;
      int upper = 0;
      for (const Row& row : rows_) {
        lower += row.coefficients[k] > 0 ? 1 : 0;
        upper += row.coefficients[k] < 0 ? 1 : 0;
      }
      const int growth = lower * upper - lower - upper;
      if (lower + upper == 0 || growth >= least_growth) continue;
      least_growth = growth;
      cheapest = k;
    }
    return cheapest;
  }

  void eliminate(std::size_t unknown) {
    next_.clear();
    for (const Row& lower : rows_) {
      const std::int32_t scale = lower.coefficients[unknown];
      if (scale == 0) next_.push_back(lower);
      if (scale <= 0) continue;
      for (const Row& upper : rows_) {
        if (upper.coefficients[unknown] < 0)
          next_.push_back(combine(-upper.coefficients[unknown], lower, scale, upper));
      }
    }
    rows_.swap(next_);
  }

  std::vector<Row> rows_;
  std::vector<Row> next_;
  std::size_t unknowns_;
};

}  // namespace

void Constraints::add_not_negative(std::span<const Polynomial> polynomials) {
  for (const Polynomial& polynomial : polynomials) add_not_negative(polynomial);
}

void Constraints::add(const Polynomial& polynomial, std::vector<Row>& rows) {
  if (polynomial.wrapped || !is_within(polynomial.constant, kLargestConstant)) return;
  Row row{.constant = polynomial.constant};
  for (const Term& term : polynomial.terms) {
    const auto unknown = static_cast<std::size_t>(std::ranges::find(unknowns_, term.factors) - unknowns_.begin());
    if (unknown == kMostUnknowns || !is_within(term.coefficient, kLargestCoefficient)) return;
    if (unknown == unknowns_.size()) unknowns_.push_back(term.factors);
    row.coefficients[unknown] = static_cast<std::int32_t>(term.coefficient);
  }
  rows.push_back(row);
}

bool Constraints::may_hold() const { return Solver(inequalities_, unknowns_.size()).may_hold(equalities_); }

bool Constraints::implies(const Polynomial& polynomial) const {
  Constraints opposite = *this;
  opposite.add_not_negative(Polynomial{-1} - polynomial);
  return !opposite.may_hold();
}

std::vector<Polynomial> eliminate(std::span<const Polynomial> constraints, ir::ValueId atom) {
  const auto sign_in = [&](const Polynomial& constraint) {
    const std::int64_t coefficient = constraint.coefficient_of(atom);
    Polynomial rest = constraint;
    return rest.add(Polynomial::atom(atom), -coefficient).mentions(atom) ? 0 : coefficient;
  };
  std::vector<Polynomial> left;
  const auto keep = [&](const Polynomial& constraint, bool is_derived) {
    const auto alike = std::ranges::find(left, constraint.terms, &Polynomial::terms);
    if (alike != left.end()) {
      alike->constant = std::min(alike->constant, constraint.constant);
    } else if (!is_derived || left.size() < kMostProjected) {
      left.push_back(constraint);
    }
  };
  for (const Polynomial& lower : constraints) {
    if (!lower.mentions(atom)) keep(lower, /*is_derived=*/false);
    if (sign_in(lower) != 1) continue;
    for (const Polynomial& upper : constraints) {
      if (sign_in(upper) == -1) keep(Polynomial(lower).add(upper), /*is_derived=*/true);
    }
  }
  return left;
}

}  // namespace lanewise::analysis
