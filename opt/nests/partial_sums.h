#pragma once

#include "opt/nests/scope.h"

/// The partial sums of a float `sum` as a variable. Expanded, they are a row for each partial sum with an element for
/// each iteration of the strip, so the lanes can come from the loop around the `sum`, which keeps its order.
namespace lanewise::opt::nests {

/// The type of the partial sums whose address is `value`, if it is one.
std::optional<ir::Type> type_of_partial_sums(const Nest& nest, ValueId value);
inline bool is_partial_sums(const Nest& nest, ValueId value) { return type_of_partial_sums(nest, value).has_value(); }

/// `Scope::expand`, for any variable.
void expand_variable(Scope& scope, int variable);

/// Emits `clear_partials`, `add_partial` or `sum_partials` for an expanded variable.
ValueId emit_in_expanded_sums(Scope& scope, int variable, const ir::Inst& inst);

}  // namespace lanewise::opt::nests
