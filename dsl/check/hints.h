#pragma once

#include <string>
#include <string_view>

#include "dsl/check/facts.h"
#include "dsl/check/rules.h"

/// Fixes for mistakes of type. Each offers first what keeps every value, and says what any other choice loses.
namespace lanewise::dsl {

/// For narrow arithmetic that may wrap on its way to `target`.
std::string hint_to_widen_first(const Facts& facts, Type target);
std::string hint_to_divide_floats(const Expr& quotient, Type target);
/// For `abs` of something with an unsigned difference in it.
std::string hint_for_distance(const Facts& facts);
/// For a constant expression that `type` cannot hold.
std::string hint_for_constant(Type type, const Facts& facts);

/// An operand in a hint.
struct Operand {
  Type type;
  Facts facts;
};

/// For a value that does not convert to `target` by itself.
std::string hint_for_conversion(const Operand& value, Type target);
/// For two operands of `op`, of which neither converts to the other's type.
std::string hint_for_mixture(Op op, const Operand& a, const Operand& b);
/// For an operand outside the domain of the operation `name`.
std::string hint_for_domain(std::string_view name, Domain domain, const Operand& operand);

}  // namespace lanewise::dsl
