#pragma once

#include <string>

#include "vplan/cost/choose_loops.h"

namespace lanewise::vplan {

/// "loop on line 3, depth 1".
std::string title_of(const analysis::Analyses& analyses, analysis::LoopId loop);

/// A candidate as far as the passes have come: its body at first, then its regions of recipes, and in the end its
/// skeleton, its costs and the alternatives that lost.
std::string print(const Candidate& candidate);

/// For `--emit vplan` and `dot`: each loop's plan or packs, and what became of those that have none.
std::string print(const analysis::Analyses& analyses, const Choices& choices, const opt::History& history);
std::string print_dot(const analysis::Analyses& analyses, const Choices& choices);

}  // namespace lanewise::vplan
