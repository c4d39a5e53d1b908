#pragma once

#include <string>

#include "analysis/analyses.h"

/// Values in the user's own terms, as far as SSA remembers them.
namespace lanewise::vplan {

/// An access as the user wrote it, the name of a variable, a `let` or a parameter, a constant, or a short expression
/// over those. A part that the user has no word for is `...`.
std::string describe_value(const ir::Function& function, ir::ValueId value);
/// Empty if it depends on the data.
std::string describe_trip_count(const analysis::Analyses& analyses, analysis::LoopId loop);

}  // namespace lanewise::vplan
