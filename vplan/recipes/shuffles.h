#pragma once

#include "vplan/execute/emitter.h"

/// Ways of moving values between lanes that several families share.
namespace lanewise::vplan {

using ShuffleMask = ir::SmallVector<std::uint8_t, 64>;

/// The last `distance` lanes of `previous`, then the first of `current`. One shuffle.
ir::ValueId shift_in(Emitter& out, ir::ValueId previous, ir::ValueId current, int distance);
/// One shuffle.
ir::ValueId broadcast_last(Emitter& out, ir::ValueId vector);
/// A vector's worth of the lanes of `low` followed by `high`, from the lane `start`, which is known only at run time.
ir::ValueId window(Emitter& out, ir::ValueId low, ir::ValueId high, ir::ValueId start);

/// Lane l is lane `from[l]` of the sources laid end to end, or any bits where that is negative.
ir::ValueId permute(Emitter& out, std::span<const ir::ValueId> sources, std::span<const int> from);
/// What `permute` takes, given how many of its sources it reads.
inline int shuffles_to_permute(int sources) { return std::max(1, sources - 1); }

/// A power of two of vectors end to end, in one shuffle fewer than they are.
ir::ValueId join_all(Emitter& out, ir::Values vectors);

/// Turns one vector for each of a power of two of fields into records side by side, or back.
ir::Values transpose(Emitter& out, const ir::Values& vectors, bool to_fields);
/// The same, where each block of so many lanes has records of its own, and no lane leaves its block.
ir::Values transpose_in_blocks(Emitter& out, ir::Values vectors, int block_lanes, bool to_fields = true);
/// For either.
int shuffles_to_transpose(int vectors);

}  // namespace lanewise::vplan
