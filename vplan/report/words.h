#pragma once

#include <string>

#include "analysis/analyses.h"

/// Values in the user's own terms, as far as SSA remembers them.
namespace lanewise::vplan {

/// A variable's or parameter's name, a constant, or a short expression over them.
std::string describe_value(const ir::Function& function, ir::ValueId value);
/// Empty if it depends on the data.
std::string describe_trip_count(const analysis::Analyses& analyses, analysis::LoopId loop);

}  // namespace lanewise::vplan
