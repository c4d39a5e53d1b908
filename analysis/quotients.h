#pragma once

#include "analysis/scalar_evolution.h"

namespace lanewise::analysis {

/// The constant by which a division or a right shift divides, or 0 for any other instruction.
std::int64_t constant_divisor(const ir::Function& function, const ir::Inst& inst);

/// For estimates: a polynomial with `x` in place of a term that rounds it down to whole groups, as `x / 4 * 4` and
/// `x & -4` do.
struct Unrounded {
  Polynomial polynomial;
  std::int64_t group = 1;  // Negative if the term was subtracted.
};
Unrounded without_rounding(const ir::Function& function, const Polynomial& polynomial);

}  // namespace lanewise::analysis
