#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "dsl/tree.h"
#include "runtime/interpreter/array.h"

/// The reference for the order of float sums.
namespace lanewise::runtime::interpreter {

/// A float sum, in the order that the language's manual states. It has *stages*: the first adds the terms in runs of
/// one length, the next adds the totals of those runs, and so on.
template <class Float>
class FloatSum {
 public:
  /// For the terms of `part`, which `expr` reduces to one element.
  FloatSum(const dsl::Expr& expr, const Array& part) {
    if (part.empty()) return;
    if (dsl::reduces_parts(expr)) {
      plan_along_axes(expr, part);
      return;
    }
    const std::int64_t row = part.sizes().back();
    const std::int64_t count =
        std::accumulate(part.sizes().begin(), part.sizes().end(), std::int64_t{1}, std::multiplies());
    const bool goes_by_rows = row >= kShortestRowAlone && count / row >= kFewestRowsAlone;
    stages_.push_back({goes_by_rows ? row : count});
    if (goes_by_rows) stages_.push_back({count / row});
  }

  /// In row-major order.
  void add(Float term) {
    for (Stage& stage : stages_) {
      stage.add(term);
      if (stage.added < stage.length) return;
      term = stage.finish();
    }
    total_ = term;
  }

  Float total() const { return total_; }

 private:
  static constexpr std::int64_t kBlockElements = 16384;
  static constexpr std::size_t kPartialSums = 256 / sizeof(Float);
  static constexpr std::int64_t kShortestRowAlone = 256;
  static constexpr std::int64_t kFewestRowsAlone = 64;
  static constexpr std::int64_t kLongestPlain = 128 * sizeof(Float);

  struct Stage {
    std::int64_t length;
    bool is_plain = false;
    std::int64_t added = 0;
    Float total = 0;
    std::array<Float, kPartialSums> partials{};

    void add(Float term) {
      (is_plain ? total : partials[added % kPartialSums]) += term;
      if (++added % kBlockElements == 0) finish_block();
    }

    Float finish() {
      if (!is_plain) finish_block();
      added = 0;
      return std::exchange(total, 0);
    }

    void finish_block() {
      for (std::size_t width = kPartialSums / 2; width > 0; width /= 2) {
        for (std::size_t j = 0; j < width; ++j) partials[j] += partials[j + width];
      }
      total += partials[0];
      partials.fill(0);
    }
  };

  /// A stage for each group of neighbouring axes, from the last.
  void plan_along_axes(const dsl::Expr& expr, const Array& part) {
    const dsl::Along along = expr.kind == dsl::ExprKind::Reduce ? expr.along : dsl::Along{.axes = 1};
    int own_axis = part.rank;
    for (int axis = dsl::kMaxRank; axis-- > 0;) {
      if (!along.has(axis)) continue;
      if (!along.has(axis + 1)) stages_.push_back({1});
      stages_.back().length *= part.shape[--own_axis];
    }
    for (Stage& stage : stages_) stage.is_plain = stage.length <= kLongestPlain;
  }

  std::vector<Stage> stages_;
  Float total_ = 0;
};

}  // namespace lanewise::runtime::interpreter
