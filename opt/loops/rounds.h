#pragma once

#include <vector>

#include "opt/copier.h"

namespace lanewise::opt {

/// What a body does in a fixed order: an instruction that is not pure, or the branch that ends a block.
struct Action {
  BlockId block;
  ValueId value = ValueId::none;  // None for a branch.

  bool operator==(const Action&) const = default;
};

/// A loop whose body is one *round* of actions, written out several times in a row, each moved on (moves.h) from the
/// one before and taking over its variables.
///
///   for i in 0..n step 2 {
///     if x[i] > 0 { y[count] = x[i];  count += 1 }              a load, a branch, a load, a store and a phi
///     if x[i + 1] > 0 { y[count] = x[i + 1];  count += 1 }      the same again
///   }
struct Rounds {
  struct Variable {
    ValueId phi;
    ValueId after_first;  // Its value after the first round.
  };

  /// How one round leaves the loop, at a `break` or a `return`.
  struct Exit {
    std::size_t action;
    BlockId target;
    /// For each phi there: an invariant, a position, or the value of the first round that its input is moved from.
    ir::Values inputs;
  };

  std::size_t round_size() const { return actions.size() / static_cast<std::size_t>(copies); }

  LoopId loop;
  int copies;
  std::vector<Action> actions;  // Of all the rounds, and of the loops in them.
  ir::SmallVector<Variable> variables;
  std::vector<Exit> exits;
};

/// The exits are complete only once the loop has its exit phis (exit_phis.h).
std::optional<Rounds> find_rounds(const analysis::Analyses& analyses, LoopId loop);

}  // namespace lanewise::opt
