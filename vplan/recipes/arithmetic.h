#pragma once

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/masks.h"

namespace lanewise::vplan {

/// Bits of a `MultiplyAdd` recipe's `imm`.
inline constexpr std::int64_t kNegatesProduct = 1;
inline constexpr std::int64_t kNegatesAddend = 2;

/// A recipe's operation on so many lanes, without its operands.
ir::Inst instruction_of(const Recipe& recipe, int lanes);
/// Emits that on the given operands.
ir::ValueId emit_operation(Step& step, const Recipe& recipe, int lanes, std::span<const ir::ValueId> operands);
/// What lowering makes of it. `dividends` replaces the range of a division's first operand.
Sequence sequence_of(Bill& bill, const Recipe& recipe, int lanes, std::optional<analysis::Interval> dividends = {});

/// A uniform or strided value of the body, in an iteration where each induction has the value that `induction` gives.
ir::ValueId value_in_iteration(Step& step, RecipeId id, const std::function<ir::ValueId(RecipeId)>& induction);

/// Computes pieces in the usual, cheap way, or if `is_rare` holds, in cold code and in the way that always works.
ir::Values unless_rare(Emitter& out, ir::ValueId is_rare, const std::function<ir::Values(bool is_usual)>& compute);

}  // namespace lanewise::vplan
