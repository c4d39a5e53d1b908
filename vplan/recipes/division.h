#pragma once

#include "vplan/plan/plan.h"

namespace lanewise::vplan {

/// Whether `ReciprocalDivide` would take its quick way for this division's divisor, as far as is known.
bool may_use_reciprocal(const Plan& plan, const Recipe& division);

}  // namespace lanewise::vplan
