#pragma once

#include <span>

#include "lanewise/lanewise.h"

/// Runs a formula without compiling it.
///
/// Compiling takes as long as a few hundred thousand operations on elements, which a formula that is used once on
/// small arrays never wins back. So it starts *unfused*: each node of its tree is a call of a `Primitive`, on blocks
/// that stay in the cache. For `a * 2 + b`:
///
///     for each block:  t = multiply(a[block], 2);  result[block] = add(t, b[block])
///
/// Two budgets bound what that can lose, as in the ski-rental problem. A formula is compiled once running it unfused
/// has cost about as much as compiling. And the process compiles a primitive only for each small formula that it has
/// had to compile whole, so a process with a single formula compiles just that.
namespace lanewise::runtime {

class Kernel;

/// For checked arguments whose arrays are dense and do not overlap. False if the caller must compile the formula and
/// run that instead, as it must to report any failure. Throws `Error`.
bool run_unfused(const Kernel& formula, std::span<const lw_value> args, std::span<const lw_value> results);

}  // namespace lanewise::runtime
