#pragma once

#include "vplan/recipes/recipes.h"

/// The steps of `make_recipes`, in order.
namespace lanewise::vplan {

/// Finds the inductions, and the phis that each lane can fold for itself because nothing reads them on the way.
void find_reductions(Recipes& recipes, const Target& target, bool is_fast);

/// Splits an integer sum into addends, if any suits an instruction that adds neighbouring lanes.
std::vector<Addend> find_addends(const Recipes& recipes, const Carried& sum, const Target& target);

/// Orders the body so that each value, exit and memory dependence is met, and gives each cycle a recipe.
Obstacle schedule(Recipes& recipes, const SourceLoop& source);

/// Makes the phi that leads `cycle` a scan or a counter if it is one. Otherwise says whether `fast` would.
bool match_scan(Recipes& recipes, const ir::Values& cycle, bool& needs_fast);

void choose_access_recipes(Recipes& recipes, const SourceLoop& source, const Target& target);

/// Finds the stored records whose fields are all computed alike from loaded ones, as the channels of a pixel are.
void pack_records(Recipes& recipes);

/// Works back from the effects to what must be computed in vectors, and how wide.
void choose_value_recipes(Recipes& recipes, const Target& target);

}  // namespace lanewise::vplan
