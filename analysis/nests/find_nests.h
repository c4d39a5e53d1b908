#pragma once

#include "analysis/nests/nest.h"

namespace lanewise::analysis {

/// Whether loops that follow one another make one nest, so that they can be fused.
enum class Neighbours : std::uint8_t { Apart, Together };

/// Whether `find_nests` could find any.
bool may_hold_nests(const Analyses& analyses, Neighbours neighbours);

/// The largest nests of two or more loops, in program order. One may lie within a statement of an earlier one.
///
/// Needs:   no branch on a constant.
/// Cost:    two walks of the function.
std::vector<Nest> find_nests(const Analyses& analyses, Neighbours neighbours);

}  // namespace lanewise::analysis
