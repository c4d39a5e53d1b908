#pragma once

#include "vplan/plan/plan.h"

/// Gathers and scatters made of one scalar access for each lane, which many CPUs run faster than their own
/// instructions.
///
/// Gathers that follow one another, with the same indices and mask, are a *bundle*. Each lane's index is read once for
/// them all, and neighbouring elements are one wider load, a *row*, which registers then transpose:
///
///     table[at], table[at + 1]      [a0 b0] [a1 b1] [a2 b2] [a3 b3]   ->   [a0 a1 a2 a3] [b0 b1 b2 b3]
namespace lanewise::vplan {

/// A gather waits for its slowest lane, which has often missed the first cache.
inline constexpr float kGatherMissCycles = 20;

/// The first gather of a bundle is priced and executed for all.
bool starts_bundle(const Plan& plan, RecipeId gather);
Recipes bundle_from(const Plan& plan, RecipeId first);

/// Whether a member of a bundle reads the element that lies `count` past that of another.
inline bool is_later_field(const Recipe& first, const Recipe& other, int count) {
  return other.base() == first.base() && other.element == first.element && other.scale == first.scale &&
         other.imm == first.imm + std::int64_t{count} * first.element.bytes();
}

}  // namespace lanewise::vplan
