#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Where a block holds more values at once than there are registers, computes each just before its first use.
///
/// Predication leaves the tests and arms of a long chain first and all their selects last. Taken depth first, deepest
/// operand first, the chain needs only a few registers (Sethi and Ullman, 1970).
Obstacle relieve_pressure(Candidate& candidate);

}  // namespace lanewise::vplan
