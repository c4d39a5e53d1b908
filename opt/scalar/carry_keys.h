#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Where a loop keeps the best item so far and computes its key afresh for each comparison, carries the key too. The
/// loop then finds an extremum with a companion, and reads nothing that depends on its own choices.
///
///                                                       key = abs(x[0])
///   for i in 1..n {                                     for i in 1..n {
///     if abs(x[i]) > abs(x[best]) { best = i }    =>      if abs(x[i]) > key { key = abs(x[i]); best = i }
///   }                                                   }
///
/// A bounds check on `best` becomes one on its first value, since each later one was in bounds as `i`.
///
/// Needs:   a key made of pure operations, invariants and loads from arrays that the loop does not write.
/// Cost:    a look at each header phi, a walk of the loop for each that chooses, and one copy if a key is carried.
void carry_keys(Kernel& kernel);

}  // namespace lanewise::opt
