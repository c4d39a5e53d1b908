#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/small_vector.h"
#include "ir/table.h"

namespace lanewise::analysis {

/// A constant times a product of atoms: values that the analysis does not look into.
struct Term {
  using Factors = std::array<ir::ValueId, 3>;  // Sorted, so `none` comes last.

  std::int64_t coefficient;
  Factors factors;

  bool operator==(const Term&) const = default;
  bool is_linear() const { return factors[1] == ir::ValueId::none; }
};

/// A sum of terms. It equals the value that it describes modulo 2^width, and exactly where nothing overflows.
struct Polynomial {
  std::int64_t constant = 0;
  ir::SmallVector<Term> terms;  // Sorted by factors; no coefficient is 0.
  bool wrapped = false;         // Some coefficient overflowed on the way here.

  static Polynomial atom(ir::ValueId value) { return {0, {{1, {value, ir::ValueId::none, ir::ValueId::none}}}}; }

  bool operator==(const Polynomial& other) const { return constant == other.constant && terms == other.terms; }
  std::optional<std::int64_t> as_constant() const { return terms.empty() ? std::optional(constant) : std::nullopt; }
  std::int64_t coefficient_of(const Term::Factors& factors) const;
  std::int64_t coefficient_of(ir::ValueId atom) const {
    return coefficient_of({atom, ir::ValueId::none, ir::ValueId::none});
  }

  bool mentions(ir::ValueId atom) const;

  /// Adds `scale` times `other`.
  Polynomial& add(const Polynomial& other, std::int64_t scale = 1);
  Polynomial& add(std::int64_t value) { return add(Polynomial{value}); }
};

inline Polynomial operator-(Polynomial a, const Polynomial& b) {
  a.add(b, -1);
  return a;
}

/// Nothing if the product would be too large to be of use.
std::optional<Polynomial> multiply(const Polynomial& a, const Polynomial& b);
/// With `value` in the place of `atom`. Likewise nothing if that would be too large.
std::optional<Polynomial> substitute(const Polynomial& polynomial, ir::ValueId atom, const Polynomial& value);

}  // namespace lanewise::analysis
