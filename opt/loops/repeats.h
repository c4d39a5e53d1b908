#pragma once

#include <vector>

#include "opt/copier.h"

namespace lanewise::opt {

/// A loop whose body does one thing for several elements in a row. This is what it does for the first of them.
///
///   for i in 0..n step 2 {                       2 copies of:
///     if x[i] < 0 { .. break }                     an exit on x[i] < 0
///     if x[i + 1] < 0 { .. break }
///     total += y[i] + y[i + 1]                     a term y[i]
///   }
struct Repeats {
  struct Condition {
    ValueId value = ValueId::none;
    bool outcome = true;
  };
  /// Something that is folded into a reduction.
  struct Term {
    ValueId phi;
    ValueId fold;         // Which gives the operation.
    ir::Values operands;  // One, or the two factors of an `fma`.
    Condition condition;  // Under which it is folded in, if there is one.
  };

  LoopId loop;
  int copies;
  ir::SmallVector<Condition> exits;  // In order.
  ir::Values stores;
  std::vector<Term> terms;
};

/// Nothing unless the loop, which must be innermost and have an `upward_guard`, repeats itself and is a search or a
/// reduction.
std::optional<Repeats> find_repeats(const analysis::Analyses& analyses, LoopId loop);

}  // namespace lanewise::opt
