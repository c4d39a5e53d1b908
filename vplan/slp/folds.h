#pragma once

#include "vplan/slp/straight_code.h"
#include "vplan/slp/tree.h"

/// Many terms that one associative operation folds, as in a dot product that was unrolled. Those that fill packs can be
/// folded as vectors, and then across lanes:
///
///     total + a0 * b0 + a1 * b1 + a2 * b2 + a3 * b3        total + the sum of the lanes of Operation [* * * *]
namespace lanewise::vplan {

struct Fold {
  ir::ValueId root;
  ir::Values terms;                 // In order, and without the lanes of `packs`.
  ir::SmallVector<int> packs = {};  // The longest first.
  bool is_only_tested = false;      // It is an `or`, of which all that matters is whether it is 0.
};

/// They have no packs yet.
std::vector<Fold> find_folds(const StraightCode& code);

/// Adds the groups of like terms.
void add_seeds(const StraightCode& code, const Fold& fold, std::vector<ir::Values>& seeds);

/// Takes for the fold each pack whose lanes are all among its terms.
void take_packs(std::span<const Pack> packs, Fold& fold);

}  // namespace lanewise::vplan
