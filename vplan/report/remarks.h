#pragma once

#include "vplan/cost/choose_loops.h"
#include "vplan/report/remark.h"

namespace lanewise::vplan {

/// One remark for each loop that the user wrote, read from the plans that were chosen.
std::vector<Remark> make_remarks(const analysis::Analyses& analyses, const Choices& choices,
                                 const opt::History& history, const Target& target);

}  // namespace lanewise::vplan
