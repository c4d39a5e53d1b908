#pragma once

#include "runtime/call/placement.h"
#include "runtime/kernel.h"

namespace lanewise::runtime {

/// Puts the placed arrays that may share a written byte into groups, in their forms.
///
/// Cost: where few are written, each of those is compared with every array. Otherwise a sort.
void group_overlaps(const Kernel& kernel, Placement& placement) noexcept;

/// Lists the arrays that have elements in `placement.intervals`, by their first bytes.
std::span<Placement::Interval> sort_by_address(const Kernel& kernel, const Placement& placement) noexcept;

}  // namespace lanewise::runtime
