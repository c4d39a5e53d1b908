#pragma once

#include "analysis/prover.h"

namespace lanewise::opt {

/// Makes the condition of each branch whose outcome can be proved a constant, and each division of values that are
/// not negative unsigned.
///
/// Needs:   `analyses` and `prover` describe `function`.
/// Keeps:   the graph, so the analyses stay true; the trip counts of loops whose exits changed are invalidated.
void prove_branches(ir::Function& function, analysis::Analyses& analyses, const analysis::Prover& prover);

}  // namespace lanewise::opt
