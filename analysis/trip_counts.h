#pragma once

#include "analysis/graph/dominators.h"
#include "analysis/ranges.h"

namespace lanewise::analysis {

/// A loop's body runs max(0, ceil(distance / stride)) times, or fewer if it has other exits.
struct TripCount {
  Polynomial distance;
  std::int64_t stride = 1;
  bool exact = false;  // Only a failure can end the loop sooner.
  std::optional<std::int64_t> constant;

  bool operator==(const TripCount&) const = default;
};

/// Symbolic trip counts, computed on first use.
class TripCounts {
 public:
  TripCounts(const ir::Function& function, const Loops& loops, const ScalarEvolution& evolution, const Ranges& ranges)
      : function_(function), loops_(loops), evolution_(evolution), ranges_(ranges), cache_(loops.all().size()) {}

  /// Nothing if the count depends on the data.
  const std::optional<TripCount>& operator[](LoopId loop) const;
  /// A transform calls this for each loop whose exits it changes.
  void invalidate(LoopId loop) { cache_[loop] = {}; }
  bool is_cached(LoopId loop) const { return cache_[loop].computed; }

  /// Throws `ir::VerifyError` if a cached count differs from that of a fresh analysis. It computes nothing here,
  /// and skips loops that are unreachable, where any count is legal.
  void verify() const;

 private:
  struct Entry {
    bool computed = false;
    std::optional<TripCount> count;
  };

  std::optional<TripCount> compute(LoopId loop) const;
  bool has_other_exits(LoopId loop) const;

  const ir::Function& function_;
  const Loops& loops_;
  const ScalarEvolution& evolution_;
  const Ranges& ranges_;
  mutable ir::Table<LoopId, Entry> cache_;
};

struct Analyses;

/// The trip count for a cost model to assume. A loop that is cut into groups covers as many iterations as before:
///
///   for i in 0..n               1024        while i < n - 3 { i += 4 }    256
///                                           while i < n { i += 1 }        1.5
///
/// Inner loops are taken to be shorter than outermost ones, and shorter still if their length depends on the data.
float expected_trips(const Analyses& analyses, LoopId loop);

}  // namespace lanewise::analysis
