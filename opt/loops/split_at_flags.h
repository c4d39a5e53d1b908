#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Splits a loop where a flag that steers it (flags.h) is raised, so that each half knows the flag's value.
///
///   for i in 0..n {                                for i in 0..n { if x[i] > t { at = i;  break } }
///     if !found && x[i] > t {             =>       for j in i + 1..n { }
///       found = true;  at = i
///     }
///   }
///
/// Mostly one half is no loop at all. If the flag ends the loop, as in `while i < n && !found`, the second never goes
/// round, and the flag has become a `break`. If the first iteration always raises it, as in `if first || ...` and
/// `if best < 0 || ...`, that iteration is peeled.
///
/// Cost:    one walk; two copies of the function for each round that finds a flag.
void split_at_flags(Kernel& kernel);

/// The same for a flag that is all that its loop computes. The second half is left with its checks, if it has any.
///
///   for i in 0..n { if x[i] < 0 { found = true } }    =>    for i in 0..n { if x[i] < 0 { found = true;  break } }
void stop_at_answers(Kernel& kernel);

}  // namespace lanewise::opt
