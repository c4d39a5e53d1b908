#pragma once

#include <functional>

#include "analysis/polynomial.h"
#include "ir/builder.h"

namespace lanewise::opt {

/// Computes a polynomial, with what changes least first, so that the builder can hoist it. `copy_of` gives each atom.
ir::ValueId emit_polynomial(ir::Builder& builder, const analysis::Polynomial& polynomial, ir::Type type,
                            const std::function<ir::ValueId(ir::ValueId)>& copy_of);

}  // namespace lanewise::opt
