#pragma once

#include <stdexcept>

#include "ir/function.h"

namespace lanewise::ir {

/// A broken invariant: a fault of ours, never of the user's program.
struct VerifyError : std::logic_error {
  using std::logic_error::logic_error;
};

/// Scalar code; the body of a loop, written for all lanes; and the vector code that the plans emit.
enum class Form { Ssa, Predicated, Plan };

/// Checks the shape that `Function` documents, edge symmetry, block links, phis first, definitions dominating uses,
/// types, and that operations belong to `form`. In SSA form a phi's input is poison if and only if it comes from an
/// unreachable block, and no reachable instruction else uses poison. Throws `VerifyError`.
void verify(const Function& function, Form form);

}  // namespace lanewise::ir
