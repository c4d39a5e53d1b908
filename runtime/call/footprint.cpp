#include "runtime/call/footprint.h"

#include <algorithm>
#include <cstdlib>

#include "ir/small_vector.h"

namespace lanewise::runtime {
namespace {

/// Looks for steps along the axes, not all zero, that lead back to the same element.
class CycleSearch {
 public:
  explicit CycleSearch(const lw_value& array) {
    for (int axis = 0; axis < array.rank; ++axis) {
      if (array.shape[axis] > 1) axes_.push_back({std::abs(array.strides[axis]), array.shape[axis] - 1});
    }
    std::ranges::sort(axes_, {}, &Axis::stride);
    std::int64_t reach = 0;
    for (Axis& axis : axes_) {
      axis.reach_below = reach;
      reach += axis.stride * axis.max_steps;
    }
  }

  bool may_succeed() { return (!axes_.empty() && axes_[0].stride == 0) || search(axes_.size(), 0, false); }

 private:
  struct Axis {
    std::int64_t stride;
    std::int64_t max_steps;
    std::int64_t reach_below = 0;  // How far the axes of smaller stride can move together.
  };

  /// Whether the first `count` axes can move by `distance`.
  bool search(std::size_t count, std::int64_t distance, bool moved) {
    if (count == 0) return distance == 0 && moved;
    const Axis& axis = axes_[count - 1];
    const std::int64_t fewest = std::max(-axis.max_steps, (distance - axis.reach_below) / axis.stride);
    const std::int64_t most = std::min(axis.max_steps, (distance + axis.reach_below) / axis.stride);
    for (std::int64_t steps = fewest; steps <= most; ++steps) {
      if (--effort_left_ < 0 || search(count - 1, distance - steps * axis.stride, moved || steps != 0)) return true;
    }
    return false;
  }

  ir::SmallVector<Axis, LW_MAX_RANK> axes_;
  int effort_left_ = 1 << 22;
};

}  // namespace

bool may_overlap_itself(const lw_value& array) { return CycleSearch(array).may_succeed(); }

}  // namespace lanewise::runtime
