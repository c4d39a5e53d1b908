#pragma once

#include <span>
#include <string_view>

#include "dsl/arena.h"
#include "dsl/formula/operand.h"
#include "dsl/reporter.h"
#include "dsl/syntax/syntax.h"

/// A formula is one expression that means what it would in NumPy 2. It is translated into the syntax of an ordinary
/// kernel, so no later stage knows of formulas. For an i32 array `k`, `k / 2 + 1` becomes
///
///     kernel expression(k: i32[k_size0], result: out f64[size0]) { result = f64(k) / f64(2.0) + f64(1.0) }
///
/// and an operation that kernels lack becomes a call to a `fn`. Every node has the position of what it translates, so
/// errors point into the formula. The signature has no position.
namespace lanewise::dsl::formula {

/// The kernel and its `fn`s; nothing after a syntax error. Its body is one statement, whose value is the formula's.
/// Its parameters are the operands that are no literals, in order, and then the result if that is an array.
/// The operands have different names. `formula` must outlive the items.
std::span<const syntax::Item> translate(std::string_view formula, std::span<const Operand> operands, Arena& arena,
                                        Reporter& reporter);

}  // namespace lanewise::dsl::formula
