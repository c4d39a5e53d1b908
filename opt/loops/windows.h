#pragma once

#include "analysis/analyses.h"

namespace lanewise::opt {

/// A point in a counter's range: the least value at which `scale * counter >= product`.
struct Limit {
  analysis::Polynomial product;
  std::int64_t scale = 1;
  bool is_lower = true;  // What is wanted holds from here on. Otherwise it holds before.
  bool has_window = false;
};

/// Solves linear inequalities for the counter of a loop. They may also hold the counters of loops inside it, which
/// span a *window* around its own, and must then be true of the whole window:
///
///   for x in 0..w { for t in 0..k { .. } }        x + t - r >= 0    from x = r on
///                                                 x + t - r < w     before x = w + r - k + 1
class WindowSolver {
 public:
  /// Values that are unbounded as far as ranges know are taken to lie within this distance of 0.
  static constexpr std::int64_t kModerate = ir::kMaxExtent;

  WindowSolver(const analysis::Analyses& analyses, analysis::LoopId loop) : analyses_(analyses), loop_(loop) {}

  /// Where `polynomial >= 0` whenever `block` runs. Nothing if it is not of that form.
  std::optional<Limit> solve(analysis::Polynomial polynomial, ir::BlockId block) const;
  /// Whether a polynomial that can be solved is far from overflowing, provided that the values which it adds to
  /// `assumed` are moderate.
  bool is_exact(const analysis::Polynomial& polynomial, ir::BlockId block, ir::Values& assumed) const;

 private:
  /// The range of `value` if it is the counter of the loop, or of one in it whose body holds `block`.
  std::optional<analysis::Guard> range_of(ir::ValueId value, ir::BlockId block) const;
  double magnitude(const analysis::Polynomial& polynomial, ir::BlockId block, ir::Values& assumed) const;
  double magnitude(ir::ValueId atom, ir::BlockId block, ir::Values& assumed) const;

  const analysis::Analyses& analyses_;
  analysis::LoopId loop_;
};

}  // namespace lanewise::opt
