#pragma once

#include "analysis/nests/directions.h"
#include "opt/nests/model.h"
#include "opt/nests/schedule.h"

/// Unroll-and-jam in a schedule: a few iterations of a loop go through its inner loop together, in their order.
///
///   for k in 0..m {                                   for k in 0..m - 1 step 2 {
///     for j in 0..n { y[j] += x[k] * a[k, j] }   =>     for j in 0..n { y[j] = y[j] + x[k] * a[k, j] + x[k + 1] * .. }
///   }                                                 }
///
/// It pays in four ways:
///
///   - Iterations that update the same row load and store it once.
///   - Those that fold their rows against the same vector share its loads.
///   - Those that take neighbouring columns fill whole vectors, which are transposed in registers.
///   - Chains of float operations, of which each iteration has its own, run side by side: a wavefront.
///
/// Where the inner ranges differ, as in a triangle, only what they have in common is jammed:
///
///     for each copy:  the statements before the inner loop, and its iterations before the common ones
///     for each common iteration:  all copies, each `lag` iterations behind the one before
///     for each copy:  its remaining iterations, and the statements after them
namespace lanewise::opt::nests {

bool may_gain_by_jam(const Nest& nest);

/// Says whether it gave any loop copies.
bool choose_jams(Schedule& schedule, const Nest& nest, analysis::NestDependences& dependences, const Model& model);

}  // namespace lanewise::opt::nests
