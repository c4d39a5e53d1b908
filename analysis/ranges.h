#pragma once

#include <algorithm>
#include <span>

#include "analysis/scalar_evolution.h"

namespace lanewise::analysis {

/// Bounds on a value read as a signed integer, both included.
struct Interval {
  std::int64_t low = INT64_MIN;
  std::int64_t high = INT64_MAX;

  static Interval of(ir::Type type);
  bool within(Interval other) const { return other.low <= low && high <= other.high; }
  bool fits_signed(int bits) const { return within(of(ir::integer_type(bits))); }
  bool fits_unsigned(int bits) const { return low >= 0 && (bits >= 63 || high >> bits == 0); }
};

inline Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

struct KnownRange {
  ir::ValueId value;
  Interval interval;
};

/// An interval for every integer value, from one walk. It holds on all paths, so also for speculated values.
class Ranges {
 public:
  /// `known` bounds arguments and phis of which more is known than the function shows.
  Ranges(const ir::Function& function, const ScalarEvolution& evolution, std::span<const KnownRange> known = {});

  Interval operator[](ir::ValueId value) const;
  /// Nothing if the polynomial might leave the range of `I64`, so that it may differ from the value it describes.
  std::optional<Interval> of(const Polynomial& polynomial) const;
  /// Whether the counter reaches its bound without wrapping.
  bool never_wraps(const Guard& guard) const;

 private:
  Interval of_phi(ir::ValueId phi, const ScalarEvolution& evolution) const;
  Interval of_cursor(ir::ValueId phi, const ScalarEvolution& evolution) const;
  Interval of_sum(ir::ValueId sum) const;
  std::optional<Interval> at_corners(const Polynomial& polynomial) const;
  Interval of_operation(const ir::Inst& inst) const;

  const ir::Function& function_;
  ir::Table<ir::ValueId, Interval> intervals_;
};

}  // namespace lanewise::analysis
