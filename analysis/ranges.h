#pragma once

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

/// An interval for every integer value, from one walk. It holds on all paths, so also for speculated values.
class Ranges {
 public:
  /// `arguments` bounds each `argument` by its slot, where more is known than the instruction says.
  Ranges(const ir::Function& function, const ScalarEvolution& evolution, std::span<const Interval> arguments = {});

  Interval operator[](ir::ValueId value) const;
  /// Nothing if the polynomial might leave the range of `I64`, so that it may differ from the value it describes.
  std::optional<Interval> of(const Polynomial& polynomial) const;
  /// Whether the counter reaches its bound without wrapping.
  bool never_wraps(const Guard& guard) const;

 private:
  Interval of_phi(ir::ValueId phi, const ScalarEvolution& evolution) const;
  Interval of_operation(const ir::Inst& inst) const;

  const ir::Function& function_;
  ir::Table<ir::ValueId, Interval> intervals_;
};

}  // namespace lanewise::analysis
