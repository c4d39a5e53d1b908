#pragma once

#include "differential/generator/draft.h"

/// Expressions of exactly the type asked for, bracketed so that each can be an operand.
///
/// None reads the sign of a NaN. In a `fast` draft every float is a small integer, so any order of evaluation is exact.
namespace lanewise::generator {

/// Untyped.
Text literal(Draft& draft, const Type& type);
/// A literal or a parameter.
Text invariant(Draft& draft, const Type& type);
Text expression(Draft& draft, const Type& type, int depth);
/// Of a random, mostly small depth.
Text expression(Draft& draft, const Type& type);
Text condition(Draft& draft, int depth);
/// A condition that seldom holds, so that a loop which it ends runs for a while.
Text rare_condition(Draft& draft);
/// A division or remainder by a constant, a uniform value or a value for each lane.
Text division(Draft& draft, const Type& type, int depth);
/// Makes a float of any size fit for a `fast` draft's arithmetic; otherwise it is `value`.
Text kept_exact(const Draft& draft, const Type& type, const Text& value);

}  // namespace lanewise::generator
