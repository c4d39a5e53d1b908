#pragma once

#include <span>
#include <vector>

#include "analysis/polynomial.h"

namespace lanewise::analysis {

/// Linear constraints over integers, in which each product of atoms is an unknown of its own. It decides them by
/// Fourier-Motzkin elimination, and rounds each bound to an integer on the way (Pugh, 1991, without the dark shadow).
///
/// A constraint that would be too large to keep is dropped, so it errs only towards "may hold".
class Constraints {
 public:
  void add_not_negative(const Polynomial& polynomial) { add(polynomial, inequalities_); }
  void add_not_negative(std::span<const Polynomial> polynomials);
  void add_zero(const Polynomial& polynomial) { add(polynomial, equalities_); }

  bool may_hold() const;
  /// Whether `polynomial >= 0` follows.
  bool implies(const Polynomial& polynomial) const;

  static constexpr std::size_t kMostUnknowns = 22;
  struct Row {
    std::array<std::int32_t, kMostUnknowns> coefficients{};
    std::int64_t constant = 0;
  };

 private:
  void add(const Polynomial& polynomial, std::vector<Row>& rows);

  ir::SmallVector<Term::Factors, kMostUnknowns> unknowns_;
  std::vector<Row> inequalities_;
  std::vector<Row> equalities_;
};

inline bool is_within(std::int64_t value, std::int64_t limit) { return -limit <= value && value <= limit; }

/// What polynomials that are not negative say of the other atoms, whatever `atom` is. Those that hold it other than
/// with a coefficient of 1 or -1 are left out, and so are new ones beyond a few dozen.
std::vector<Polynomial> eliminate(std::span<const Polynomial> constraints, ir::ValueId atom);

}  // namespace lanewise::analysis
