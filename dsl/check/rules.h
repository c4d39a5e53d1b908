#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "dsl/syntax/lexer.h"
#include "dsl/tree.h"

/// The signatures of operators and built-in functions.
namespace lanewise::dsl {

/// The types that an operation computes in.
enum class Domain : std::uint8_t { Any, Numbers, Integers, Floats, Bitwise, Bool, FloatBits };

/// How the result's type follows from the one computed in.
enum class Yields : std::uint8_t { Same, Bool, SameBits, Unsigned, Signed };

struct Rule {
  std::string_view name;
  /// A letter for each operand: a value of the type computed in (v), a condition (c), or an integer count (k).
  std::string_view operands;
  Domain domain = Domain::Any;
  Op op = Op::Add;
  Yields yields = Yields::Same;
  ExprKind kind = ExprKind::Operation;
  /// In the prelude. A `Call` calls it for every type, and an `Operation` for floats, in place of `op`.
  std::string_view function;
};

/// A function of a whole array.
struct ArrayRule {
  std::string_view name;
  Reduction reduction = Reduction::Sum;
  Domain domain = Domain::Any;
  bool skips_nan = false;
  ExprKind kind = ExprKind::Reduce;

  bool finds_index() const { return reduction == Reduction::ArgMin || reduction == Reduction::ArgMax; }
  /// The type in which it takes elements of type `given`.
  Type element_type(Type given) const;
};

bool contains(Domain domain, Type type);
std::string_view name_of(Domain domain);
Type result_of(const Rule& rule, Type computed_in);

const Rule& unary_rule(TokenKind op);
const Rule& binary_rule(TokenKind op);
const Rule& conditional_rule();
const Rule& pow_rule();

/// Element-wise built-in functions. The prelude has a few more than programs do.
std::span<const Rule> builtin_rules(bool for_prelude);
std::span<const ArrayRule> array_rules();

/// Null if there is none.
template <class AnyRule>
const AnyRule* find_rule(std::span<const AnyRule> rules, std::string_view name) {
  const auto found = std::ranges::find(rules, name, &AnyRule::name);
  return found == rules.end() ? nullptr : &*found;
}

}  // namespace lanewise::dsl
