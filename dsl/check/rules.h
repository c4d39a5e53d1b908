#pragma once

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
  ExprKind kind = ExprKind::Operation;  // A `Call` is to the prelude's function of this name and type.
};

struct ReductionRule {
  std::string_view name;
  Reduction reduction;
  Domain domain;
};

bool contains(Domain domain, Type type);
std::string_view name_of(Domain domain);
Type result_of(const Rule& rule, Type computed_in);

const Rule& unary_rule(TokenKind op);
const Rule& binary_rule(TokenKind op);
const Rule& conditional_rule();
const Rule& pow_rule();
const Rule& float_floor_division_rule();

/// Element-wise built-in functions. The prelude has a few more than programs do.
std::span<const Rule> builtin_rules(bool for_prelude);
std::span<const ReductionRule> reduction_rules();

}  // namespace lanewise::dsl
