#pragma once

#include "vplan/choose.h"

namespace lanewise::vplan {

/// One remark for each loop that the user wrote. `unrolled` is that of `Prepared`.
std::vector<Remark> make_remarks(const analysis::Analyses& analyses, const Choices& choices,
                                 std::span<const int> unrolled, const Target& target);

/// The recipes of the vectorized loops, one to a line, in the order of their schedules.
std::string print_recipes(const analysis::Analyses& analyses, const Choices& choices);

/// The short names of recipes, as both use them.
std::string name_of(const Recipes& recipes, ValueId value);
std::string name_of(const Recipes& recipes, const Carried& carried);

}  // namespace lanewise::vplan
