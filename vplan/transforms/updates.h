#pragma once

#include <optional>

#include "ir/function.h"
#include "vplan/plan/plan.h"

/// A header phi's next value, read as "a new value where these conditions all hold, and otherwise the old one".
///
///     best  = select(c & x < best, x, best)        conditions {c}, and x must beat the leader `best`
///     best  = select(c, min(best, x), best)        the same
///     found = found | x < best                     the value is true, and x must beat the leader
namespace lanewise::vplan {

struct Literal {
  ir::ValueId condition;
  bool holds;

  bool operator==(const Literal&) const = default;
};

/// A test of whether `challenger` beats `leader`.
struct Challenge {
  ir::ValueId leader;
  ir::ValueId challenger;
  Contest contest;
  /// The test is the negation of a float comparison, as in `!(x <= best)`. It is true for a NaN, and `contest` says
  /// only what it does for numbers.
  bool lets_nan_win = false;
};

struct Update {
  ir::ValueId phi;
  ir::ValueId value;  // For a `Bool` phi that is set or cleared, none.
  bool flag = false;  // What it then becomes.
  ir::SmallVector<Literal> conditions = {};
  std::optional<Challenge> challenge = {};
  ir::Values instructions = {};  // That say all this.
};

/// Finds the challenge only if it is a `min` or a `max`.
Update read_update(const ir::Function& function, ir::ValueId phi);

/// What a condition says, if it compares `challenger` with `leader`.
std::optional<Challenge> read_challenge(const ir::Function& function, Literal literal, ir::ValueId leader,
                                        ir::ValueId challenger);

/// Makes such a condition the update's challenge, unless it has one.
void extract_challenge(const ir::Function& function, Update& update, ir::ValueId leader, ir::ValueId challenger);

/// The same comparison, but for the other answer on a tie.
ir::Op with_other_tie(ir::Op op);
inline bool is_strict(ir::Op op) { return op == ir::Op::FLt || op == ir::Op::SLt || op == ir::Op::ULt; }

/// The `min` or `max` that a contest computes.
ir::Op extremum_of(const Contest& contest);

}  // namespace lanewise::vplan
