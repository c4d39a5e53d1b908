#pragma once

#include <string>
#include <vector>

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// What a user may want to know of a complete plan, a line for each thing and in their own words: how each variable is
/// carried, what is uniform, the accesses and checks that are not free, and what is tested at run time.
std::vector<std::string> describe_plan(const Candidate& candidate);
/// Only the accesses and checks.
std::vector<std::string> describe_accesses(const Candidate& candidate);

}  // namespace lanewise::vplan
