#pragma once

#include "vplan/candidate.h"
#include "vplan/execute/step.h"

/// A filter's store for targets whose masked stores are slow or missing. It may write no element past its last, so
/// whole vectors go to a buffer on the stack, each over the unwanted end of the one before. The buffer is copied to the
/// array when it is full, and when the vector code ends.
///
///     chosen    a . b .    . . c .    d e . f
///     buffer    a b ? ?
///                   c ? ? ?
///                     d e f ?         array   ... a b c d e f
namespace lanewise::vplan {

/// The most lanes to pack at once, if the compressing store `id` should go through a buffer and may; otherwise 0.
int lanes_for_buffer(const Candidate& candidate, RecipeId id);

/// After the last step.
void empty_buffers(Step& step);

}  // namespace lanewise::vplan
