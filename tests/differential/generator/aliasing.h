#pragma once

#include "differential/generator/generator.h"

namespace lanewise::generator {

/// A short program whose statements all work on the same few arrays of one shape, and name their elements in every way
/// that the language has: as a whole, by rows, by fields, one at a time, and in loops over any of the axes.
///
/// The general programs take a fresh array for most accesses, so that their loops vectorize. These are for the opposite
/// case, in which nearly every pair of accesses may be the same element.
Program generate_aliasing(std::uint64_t seed);

}  // namespace lanewise::generator
