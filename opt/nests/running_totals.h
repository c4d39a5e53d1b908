#pragma once

#include "analysis/analyses.h"

namespace lanewise::opt {

/// Whether a loop does nothing but add up terms of its one inner loop, perhaps scaled, in an order that is free. The
/// two can then change places, although the inner one's totals are variables:
///
///   for b in 0..n {                                    for j in 0..16 {
///     part = 0                                           sum = 0
///     for j in 0..16 { part += w[b, j] * x[b, j] }  =>   for b in 0..n { sum += w[b, j] * x[b, j] * scale[b] }
///     total += part * scale[b]                           total += sum
///   }                                                  }
///
/// With lanes for `j`, the sums stay vectors throughout, and their lanes are added once. A longer inner loop gives each
/// lane every sixteenth of its iterations, or whatever fills a few vectors.
bool only_adds_inner_terms(const analysis::Analyses& analyses, analysis::LoopId outer);

}  // namespace lanewise::opt
