#pragma once

#include "dsl/reporter.h"
#include "dsl/tree.h"

/// Legal code that is rarely what its author meant.
namespace lanewise::dsl {

/// `operand` is being converted to `target`.
void warn_if_wraps_before_widening(Reporter& reporter, const Expr& operand, Type target);
/// `operand`, which had no type of its own, is being converted to `target`.
void warn_if_divides_integers(Reporter& reporter, const Expr& operand, Type target);
void warn_if_abs_of_unsigned_difference(Reporter& reporter, const Expr& abs);
void warn_if_negative_index(Reporter& reporter, const Expr& index);

}  // namespace lanewise::dsl
