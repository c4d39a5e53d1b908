#pragma once

#include <span>

#include "dsl/arena.h"
#include "dsl/tree.h"

/// Kernels that are made from checked ones. They lie in `arena`, and refer to the tree of their original.
namespace lanewise::dsl {

/// How a batch passes one parameter or result of its kernel.
struct Batched {
  bool has_axis;    // Otherwise one argument serves all calls, and a result keeps only its last value.
  bool is_cleared;  // Before each call.
};

/// A loop over calls of `kernel`, with an entry of `batched` for each parameter and then for each result. For
/// `k(a: f32, x: f32[n]) -> f32`, it may be
///
///     kernel k(count: i64, a: f32, x: f32[count, n], result: out f32[count]) {
///       for call in 0..count { result[call] = k(a, x[call]) }
///     }
///
/// An array that gains an axis must have room for it, and must not be of `Bit`.
const Function& batch_of(const Function& kernel, std::span<const Batched> batched, Arena& arena);

/// Takes the first `parameter_count` parameters of `kernel`, and counts the true elements of a `mask` over them.
const Function& counter_of(const Function& kernel, std::size_t parameter_count, const Expr& mask, Arena& arena);

/// Does what `node` does, an operation, a call or a whole reduction, on operands that are vectors of one length or
/// scalars. For `x * 2.0` it is
///
///     kernel node(a: f64[n], b: f64, result: out f64[n]) { result = a * b }
///
/// A reduction returns its result instead.
const Function& kernel_of_node(const Expr& node, std::span<const bool> is_vector, Arena& arena);

}  // namespace lanewise::dsl
