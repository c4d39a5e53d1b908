#pragma once

#include "vplan/recipes/masks.h"

namespace lanewise::vplan {

/// A float minimum or maximum keeps the first zero that it meets, whatever its sign. This is a `Reduction`'s `imm`.
enum class ZeroSign : std::uint8_t {
  Same,       // No lane can meet -0.
  MayDiffer,  // If lanes end with both +0 and -0, scalar code must find which came first.
  Ignored,    // Under `fast`, the result is +0 whichever lane held which.
};

/// Whether the lanes' result may be one that scalar code must find again, by running the whole loop. A product may,
/// since one lane can underflow to 0 while another holds an infinity.
bool may_run_again(const Recipe& recipe);

/// Whether the bits of a carried value depend on how iterations are dealt to lanes, as only `fast` allows.
bool is_regrouped(const Recipe& recipe);

/// The bits that `op` leaves its other operand alone for. Lanes fold float sums only under `fast`, so +0 will do.
std::int64_t neutral_element(ir::Op op, ir::Type type);

/// Folds all the lanes of a row into a scalar.
ir::ValueId reduce(Emitter& out, ir::Op op, std::span<const ir::ValueId> pieces);
float cycles_to_reduce(const Bill& bill, ir::Op op, ir::Type type, int pieces);

/// The accumulators of a regrouped reduction form a ring, and its result is the same for any rotation of the ring. So
/// a head of any length changes no bit if each iteration takes the place after that of the one before. These two see to
/// that: the first after each step of one part, and the second once more after a head of `count` iterations.
///
///     no head      iterations 0 1 2 3 | 4 5 6 7    places a b c d | a b c d
///     head of 1    iterations 0 | 1 2 3 4          places a | b c d a          (the register is rotated by 1)
void rotate_parts(const Step& step, ir::Values& state);
void rotate_lanes(Step& step, ir::Values& state, ir::ValueId count);

}  // namespace lanewise::vplan
