#pragma once

#include "analysis/nests/directions.h"
#include "opt/nests/model.h"
#include "opt/nests/schedule.h"

/// Unroll-and-jam of a loop whose iterations all update the same row, so that the row is loaded and stored once for
/// several of them. They keep their order for each element. By 2:
///
///   for k in 0..m {                                   for k in 0..m - 1 step 2 {
///     for j in 0..n { y[j] += x[k] * a[k, j] }   =>     for j in 0..n { y[j] = y[j] + x[k] * a[k, j] + x[k + 1] * .. }
///   }                                                 }
namespace lanewise::opt::nests {

bool may_gain_by_jam(const Nest& nest);

/// Says whether it gave any loop copies.
bool jam_rows(Schedule& schedule, const Nest& nest, const analysis::NestDependences& dependences, const Model& model);

}  // namespace lanewise::opt::nests
