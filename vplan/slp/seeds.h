#pragma once

#include "vplan/slp/straight_code.h"

namespace lanewise::vplan {

/// Whether a loop has two stores, or two phis beside its counter. Most have not, and so have no seed.
bool may_have_seeds(const analysis::Analyses& analyses, analysis::LoopId loop);

/// The groups of its phis that are updated alike, and are no inductions.
std::vector<ir::Values> like_phis_of(const analysis::Analyses& analyses, analysis::LoopId loop);

/// Where trees of packs may start: runs of stores to neighbouring elements, and then phis that are updated alike.
std::vector<ir::Values> find_seeds(const StraightCode& code);

}  // namespace lanewise::vplan
