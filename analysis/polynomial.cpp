#include "analysis/polynomial.h"

#include <algorithm>

namespace lanewise::analysis {

std::int64_t Polynomial::coefficient_of(const Term::Factors& factors) const {
  for (const Term& term : terms) {
    if (term.factors == factors) return term.coefficient;
  }
  return 0;
}

bool Polynomial::mentions(ir::ValueId atom) const {
  return std::ranges::any_of(terms, [&](const Term& term) { return std::ranges::count(term.factors, atom) != 0; });
}

Polynomial& Polynomial::add(const Polynomial& other, std::int64_t scale) {
  const auto accumulate = [&](std::int64_t& total, std::int64_t value) {
    wrapped |= __builtin_mul_overflow(value, scale, &value);
    wrapped |= __builtin_add_overflow(total, value, &total);
  };
  wrapped |= other.wrapped;
  accumulate(constant, other.constant);
  if (other.terms.empty()) return *this;
  for (const Term& term : other.terms) {
    std::size_t at = 0;
    while (at < terms.size() && terms[at].factors < term.factors) ++at;
    if (at == terms.size() || terms[at].factors != term.factors) {
      terms.push_back({0, term.factors});
      std::rotate(terms.begin() + at, terms.end() - 1, terms.end());
    }
    accumulate(terms[at].coefficient, term.coefficient);
  }
  terms.erase_if([](const Term& term) { return term.coefficient == 0; });
  return *this;
}

std::optional<Polynomial> multiply(const Polynomial& a, const Polynomial& b) {
  constexpr std::size_t kMostProducts = 12;
  if (a.terms.size() * b.terms.size() > kMostProducts) return std::nullopt;

  Polynomial product;
  product.add(a, b.constant);
  product.add(Polynomial{0, b.terms, b.wrapped}, a.constant);
  for (const Term& left : a.terms) {
    for (const Term& right : b.terms) {
      std::array<ir::ValueId, 6> factors{};
      std::ranges::merge(left.factors, right.factors, factors.begin());
      if (factors[3] != ir::ValueId::none) return std::nullopt;
      product.add(Polynomial{0, {{left.coefficient, {factors[0], factors[1], factors[2]}}}}, right.coefficient);
    }
  }
  return product;
}

std::optional<Polynomial> substitute(const Polynomial& polynomial, ir::ValueId atom, const Polynomial& value) {
  Polynomial result{polynomial.constant, {}, polynomial.wrapped};
  for (const Term& term : polynomial.terms) {
    std::optional<Polynomial> product = Polynomial{term.coefficient};
    for (ir::ValueId factor : term.factors) {
      if (factor == ir::ValueId::none) break;
      product = multiply(*product, factor == atom ? value : Polynomial::atom(factor));
      if (!product) return std::nullopt;
    }
    result.add(*product);
  }
  return result;
}

}  // namespace lanewise::analysis
