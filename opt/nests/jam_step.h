#pragma once

#include <optional>

#include "opt/nests/model.h"
#include "opt/nests/schedule.h"

namespace lanewise::opt::nests {

/// Whether a variable is a float that each iteration needs of the one before, in a way that lanes cannot regroup.
bool is_float_chain(const Nest& nest, int variable);

/// One iteration of `inner`, with copies along the loop `node` around it. `rows` are the types of the expanded
/// variables that it updates. Nothing if the loops are too irregular to copy.
std::optional<Step> describe_jam(const Nest& nest, const Node& node, const Node& inner, std::span<const ir::Type> rows);

}  // namespace lanewise::opt::nests
