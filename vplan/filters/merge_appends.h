#pragma once

#include "vplan/candidate.h"
#include "vplan/transforms/derive.h"

namespace lanewise::vplan {

/// The `imm` of a `Leave`, and of its `TestExits`, that stands for no exit of the source.
inline constexpr std::int64_t kTestsRoom = 1;

/// Makes one compressing store of all the stores that append to an array at a cursor (see cursor.h). Each iteration
/// offers the same *slots*, and keeps as many as the cursor moves:
///
///     if c { y[at] = '\\'; at += 1 }             slot 0:  c ? '\\' : x[i]     always kept
///     y[at] = x[i]; at += 1                      slot 1:  x[i]                kept where c
///
/// Where the source stores first and counts afterwards, the next iteration overwrites what was not kept. So only the
/// last lane of a step keeps all its slots.
///
/// No lane needs its own value of the cursor, which stays one scalar. A step that might run out of the array, or into
/// elements that are yet to be read, is left to the scalar loop.
///
/// Leaves:  a plain filter, with one store under the condition that it counts, to `classify_cycles`.
Obstacle merge_appends(Candidate& candidate);

/// How far the scalar loop's `phi` has come from its first value when it is `now`, as an `I64`.
RecipeId distance_moved(Candidate& candidate, Deriver& derive, int phi, RecipeId now);

}  // namespace lanewise::vplan
