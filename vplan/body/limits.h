#pragma once

#include "analysis/shapes.h"

namespace lanewise::vplan {

/// Sums of two positions in such an array fit 32 bits.
inline constexpr std::int64_t kSmallExtent = 1 << 29;

/// A bound, computed before the vector code starts, on how many iterations it may run. Scalar code runs the rest, so
/// a limit never fails a call. Its values are affine ones of the source function.
struct Limit {
  enum class Kind : std::uint8_t {
    Exit,       // While the condition `first` is `outcome`.
    Check,      // The same, for a check.
    Fits,       // While `first` does not wrap as an integer of `bits`, signed if `outcome`.
    Small,      // None at all, unless the extent `first` is at most `kSmallExtent`.
    Apart,      // While the subscripts `first` and `second` have covered no common ground.
    Distance,   // On the lanes of one step: the iterations that the subscript `first` lags behind `second`.
    Rows,       // On the lanes of one step: the magnitude of `first`.
    Phase,      // None at all, unless `first` starts at a multiple of `bits`.
    ShortRows,  // None at all, unless an inner loop from `second` to `first` has at most `bits` iterations.
  };

  Kind kind;
  ir::ValueId first;
  ir::ValueId second = ir::ValueId::none;
  bool outcome = true;
  int bits = 0;

  bool operator==(const Limit&) const = default;
};

using Limits = ir::SmallVector<Limit, 8>;

/// Whether it can be told in advance for how many iterations `condition` keeps the given outcome.
bool is_predictable(const ir::Function& function, const analysis::Shapes& shapes, ir::ValueId condition, bool outcome,
                    const analysis::Analyses& analyses, analysis::LoopId loop);

}  // namespace lanewise::vplan
