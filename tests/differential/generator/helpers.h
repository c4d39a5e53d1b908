#pragma once

#include "differential/generator/draft.h"

/// `fn`s, mostly generic, for array expressions to call. Each of these adds one to the draft, and gives its name.
namespace lanewise::generator {

/// Takes a number of each type, and gives one of the first.
Text element_helper(Draft& draft, const Type& first, const Type& second);
/// Takes an array of numbers, and gives one number.
Text folding_helper(Draft& draft, const Type& type, std::size_t rank);
/// Takes a writable array, and another array to broadcast into it.
Text storing_helper(Draft& draft, const Type& type, std::size_t target_rank, std::size_t source_rank);

}  // namespace lanewise::generator
