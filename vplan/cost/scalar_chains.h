#pragma once

#include "analysis/analyses.h"

namespace lanewise::vplan {

/// How long each iteration of a scalar loop waits for the one before.
///
///     s = phi(0, next)     depth 0
///     t = s * s            depth 3
///     next = t + x[i]      depth 4, which is the length of the cycle; the load is off the chain
class ScalarChains {
 public:
  struct Link {
    ir::ValueId value;
    float latency;
    std::uint16_t first_condition = 0;  // It also waits for these of the conditions.
    std::uint16_t condition_count = 0;
  };

  ScalarChains(const analysis::Analyses& analyses, analysis::LoopId loop) : analyses_(&analyses), loop_(loop) {}

  /// In the order of the code.
  void add(ir::ValueId value, float latency);
  std::span<Link> links() { return links_; }
  std::span<const Link> links() const { return links_; }
  /// For a select or an access in place of a branch.
  void wait_for(Link& link, std::span<const ir::ValueId> conditions);

  /// The longest way from one of `phis` round to the next iteration.
  float cycle_of(const ir::Values& phis) const;
  /// All that waits for `phi`, in order, itself first.
  ir::Values followers_of(ir::ValueId phi) const;

 private:
  /// For each id from `first_`, the cycles by which it follows some phis, or -1 if it does not wait for them.
  using Depths = ir::SmallVector<float, 128>;

  Depths depths_from(const ir::Values& phis) const;
  float depth_of(ir::ValueId value, const Depths& depths) const;

  const analysis::Analyses* analyses_;
  analysis::LoopId loop_;
  ir::SmallVector<Link, 64> links_;  // Their ids lie in first_..end_.
  ir::Values conditions_;
  std::uint32_t first_ = ~0U;
  std::uint32_t end_ = 0;
};

}  // namespace lanewise::vplan
