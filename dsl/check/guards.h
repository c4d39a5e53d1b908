#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "dsl/check/ranges.h"
#include "dsl/tree.h"

namespace lanewise::dsl {

/// The comparisons of read-only integers that hold where the checker is, so that `a > b ? a - b : 0` is known not
/// to wrap.
class Guards {
 public:
  /// Takes `condition` to have the value `holds`, until `forget` is given an earlier `count()`.
  void assume(const Expr& condition, bool holds) { assume(condition, holds, kMostConsidered); }
  /// Likewise sets aside what is assumed of arrays, which holds only for elements that stay in their places.
  void suspend_arrays();
  std::size_t count() const { return orders_.size(); }
  void forget(std::size_t count) { orders_.resize(count); }

  bool is_at_least(const Expr& a, const Expr& b) const;
  /// The part of `range` that comparisons with literals leave to `expr`.
  Range narrow(const Expr& expr, Range range) const;

 private:
  /// Only the latest are looked at, which keeps checking linear.
  static constexpr std::size_t kMostConsidered = 8;

  struct Order {
    const Expr* lesser = nullptr;
    const Expr* greater = nullptr;
    int gap = 0;  // The least difference.
  };

  void assume(const Expr& condition, bool holds, std::size_t depth);
  std::span<const Order> latest() const;

  std::vector<Order> orders_;
};

}  // namespace lanewise::dsl
