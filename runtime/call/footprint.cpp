#include "runtime/call/footprint.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "ir/kernel_info.h"
#include "ir/small_vector.h"

namespace lanewise::runtime {
namespace {

/// Looks for steps along the axes, not all zero, that lead back to the same element.
class CycleSearch {
 public:
  CycleSearch(const lw_value& array, const Footprint& footprint) {
    for (int axis = 0; axis < array.rank; ++axis) {
      if (array.shape[axis] > 1) axes_.push_back({std::abs(footprint.strides[axis]), array.shape[axis] - 1});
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

frontend::AxisOrder order_of_axes(const lw_value& array) {
  frontend::AxisOrder order = frontend::kRowMajor;
  if (array.strides == nullptr) return order;
  const auto moves = [&](int axis) { return array.shape[axis] > 1 && array.strides[axis] != 0; };
  const auto distance = [&](int axis) {
    const auto stride = static_cast<std::uint64_t>(array.strides[axis]);
    return std::min(stride, -stride);
  };
  for (int outer = 0; outer < array.rank; ++outer) {
    for (int inner = outer + 1; inner < array.rank && moves(outer); ++inner) {
      if (moves(inner) && distance(order[inner]) > distance(order[outer])) std::swap(order[outer], order[inner]);
    }
  }
  return order;
}

std::optional<Footprint> footprint_of(const lw_value& array) {
  if (array.type == LW_BIT) {
    const std::int64_t bytes = (array.shape[0] + 7) / 8;
    return footprint_of({array.data, LW_U8, 1, &bytes, nullptr});
  }
  Footprint footprint{.element_size = static_cast<std::int64_t>(lw_type_size(array.type))};
  if (std::find(array.shape, array.shape + array.rank, 0) != array.shape + array.rank) return footprint;

  std::int64_t count = 1;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  footprint.order = order_of_axes(array);
  for (int place = array.rank; place-- > 0;) {
    const int axis = footprint.order[place];
    const std::int64_t size = array.shape[axis];
    if (size == 1) continue;
    const std::int64_t stride = array.strides != nullptr ? array.strides[axis] : count;
    if (stride != count && footprint.layout == frontend::Layout::Dense) {
      footprint.layout = place == array.rank - 1 ? frontend::Layout::Strided : frontend::Layout::UnitStride;
    }
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(count, size, &count) || count > ir::kMaxExtent) return std::nullopt;
    if (__builtin_mul_overflow(stride, size - 1, &reach) || reach > ir::kMaxExtent || reach < -ir::kMaxExtent) {
      return std::nullopt;
    }
    (reach < 0 ? lowest : highest) += reach;
    footprint.strides[axis] = stride;
    footprint.period = std::gcd(footprint.period, stride * footprint.element_size);
  }
  if (highest - lowest >= ir::kMaxExtent) return std::nullopt;

  const auto data = reinterpret_cast<std::uintptr_t>(array.data);
  footprint.range = {data + lowest * footprint.element_size, data + (highest + 1) * footprint.element_size};
  return footprint;
}

bool may_share_bytes(const Footprint& a, const Footprint& b) {
  if (!a.range.meets(b.range)) return false;
  // Interleaved arrays, such as the channels of an image, keep to their own parts of a common period.
  const std::int64_t period = std::gcd(a.period, b.period);
  if (period == 0) return true;
  const auto distance = static_cast<std::int64_t>(b.range.begin - a.range.begin);
  const std::int64_t phase = (distance % period + period) % period;
  return phase < a.element_size || period - phase < b.element_size;
}

bool may_overlap_itself(const lw_value& array, const Footprint& footprint) {
  return footprint.layout != frontend::Layout::Dense && CycleSearch(array, footprint).may_succeed();
}

}  // namespace lanewise::runtime
