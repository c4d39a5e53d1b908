#pragma once

#include "opt/history.h"
#include "vplan/choose.h"

namespace lanewise::vplan {

using opt::History;

/// One remark for each loop that the user wrote.
std::vector<Remark> make_remarks(const analysis::Analyses& analyses, const Choices& choices, const History& history,
                                 const Target& target);

/// The recipes of the vectorized loops, one to a line, in the order of their schedules.
std::string print_recipes(const analysis::Analyses& analyses, const Choices& choices, const History& history);

/// The short names of recipes, as both use them.
std::string name_of(const Recipes& recipes, ValueId value);
std::string name_of(const Recipes& recipes, const Carried& carried);

}  // namespace lanewise::vplan
