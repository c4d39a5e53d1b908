#pragma once

#include <optional>
#include <span>

#include "dsl/check/ranges.h"
#include "dsl/tree.h"

namespace lanewise::dsl {

/// How a computed value compares with the one that its author would expect, from arithmetic that never wraps.
enum class Fidelity : std::uint8_t { Exact, LowBits, Lost };

/// What is known of an expression, or of each of its elements.
struct Facts {
  Range computed;
  Range expected;  // If nothing wrapped.
  Range needed;    // The same, with every step on the way.
  Fidelity fidelity = Fidelity::Exact;
  std::optional<Bits> constant;      // As computed.
  const Expr* overflow = nullptr;    // Unless `Exact`, the first operation whose result may not fit.
  const Expr* difference = nullptr;  // An unsigned difference in it, which may be below zero.
  const Expr* quotient = nullptr;    // An integer `/` in it, which may drop a fraction.
  bool is_plain_difference = false;  // Whether it is all of `difference`, and that of two exact values.
};

Facts facts_within(const Range& range);
Facts facts_of_constant(Type type, Bits bits);
/// Of the value as it is computed, with no regard to how it came about.
Facts taken_as_computed(const Facts& facts, Type type);
/// Of a value that is one of two.
Facts either(const Facts& a, const Facts& b);
/// Whether the facts of `expr` show that its operand `index` was not exact.
bool carries_misfit(const Expr& expr, std::size_t index);
/// Of arithmetic, a comparison or a math function. `is_ordered` says that the first operand is at least the second.
Facts facts_of_operation(const Expr& expr, std::span<const Facts> operands, bool is_ordered);

}  // namespace lanewise::dsl
