#pragma once

#include "differential/generator/generator.h"

namespace lanewise::generator {

/// A program of counted loops with affine subscripts, as scientific code has them: products, folds down columns,
/// triangular solves, wavefronts and rows of like loops, in any order of the loops.
///
/// Each starts from a form that can be reordered or tiled. Some then get an access or a statement that forbids it.
Program generate_nests(std::uint64_t seed);

}  // namespace lanewise::generator
