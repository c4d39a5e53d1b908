#pragma once

#include <functional>

#include "analysis/analyses.h"
#include "ir/builder.h"

/// Unroll-and-jam: several iterations of an outer loop go through one copy of its inner loops, and share what is the
/// same in all of them. By 2:
///
///   for i in 0..n {                        for i in 0..n - 1 step 2 {
///     s = 0                                  s0 = 0;  s1 = 0
///     for k in 0..m {                        for k in 0..m {
///       s += a[i, k] * x[k]         =>         v = x[k];  s0 += a[i, k] * v;  s1 += a[i + 1, k] * v
///     }                                      }
///     if s > 0 { y[i] = s }                  if s0 > 0 { y[i] = s0 };  if s1 > 0 { y[i + 1] = s1 }
///   }                                      }
///
/// Straight code is interleaved, and a conditional is repeated whole for each iteration. A conditional that holds an
/// inner loop is emitted once, so it must go the same way in all of them.
namespace lanewise::opt {

/// Whether the control flow of `loop` allows it. The loops of the nest must be counted, and end only by their headers'
/// tests and by checks.
bool has_jammable_flow(const analysis::Analyses& analyses, analysis::LoopId loop);

/// Emits the body of `loop` for `copies` iterations at once, from the one where its counter is `first`. `mapped` gives
/// the copy of an invariant.
///
/// Needs:   `has_jammable_flow`; independent iterations, whose inner loops all run over the same ranges; and no phi
///          in the header but the counter.
void emit_jammed(const analysis::Analyses& analyses, analysis::LoopId loop, int copies, ir::ValueId first,
                 ir::Builder& builder, const std::function<ir::ValueId(ir::ValueId)>& mapped);

}  // namespace lanewise::opt
