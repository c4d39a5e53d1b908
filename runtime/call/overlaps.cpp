// Arrays share bytes only if their ranges meet. Even then they may be interleaved, as the channels of an image are:
// each keeps to its own phase of a period that divides all their strides.
//
// Arrays are numbered as in `Kernel::arrays`. Until `name_groups`, the forms are a union-find: an array's group is any
// earlier member, or itself for the first.

#include "runtime/call/overlaps.h"

#include <algorithm>
#include <numeric>

namespace lanewise::runtime {
namespace {

using Interval = Placement::Interval;

/// With more written arrays than this, sorting is quicker than comparing pairs.
constexpr int kMostWrittenForPairs = 16;

/// The arguments are usually equal or 0, for which `std::gcd` is slow.
std::uint64_t common_period(std::uint64_t a, std::uint64_t b) { return a == b || a == 0 ? b : std::gcd(a, b); }

void sort(std::span<Interval> intervals) {
  std::ranges::sort(intervals, {}, [](const Interval& interval) { return interval.bytes.begin; });
}

/// Visits each run of two or more sorted intervals that meet, directly or through others.
template <class Visit>
void for_each_cluster(std::span<Interval> intervals, Visit visit) {
  for (std::size_t first = 0, next = 0; first < intervals.size(); first = next) {
    std::uintptr_t end = intervals[next++].bytes.end;
    for (; next < intervals.size() && intervals[next].bytes.begin < end; ++next) {
      end = std::max(end, intervals[next].bytes.end);
    }
    if (next - first > 1) visit(intervals.subspan(first, next - first));
  }
}

const Port& port_of(const Kernel& kernel, int array) { return kernel.parameters[kernel.arrays[array]]; }

/// Every element starts a multiple of so many bytes from the first. 0 if there is only one.
[[gnu::always_inline]] inline std::uint64_t period_of(const Port& port, const std::uint64_t* frame) {
  const PlacedArray array(port, frame);
  std::uint64_t period = std::abs(array.strides()[0]);
  for (int axis = 1; axis < array.rank; ++axis) period = common_period(period, std::abs(array.strides()[axis]));
  return period * port.size;
}

/// Of two arrays whose ranges meet.
bool are_interleaved(const Kernel& kernel, const Placement& placement, int first, int second) {
  if (placement.ranges[first].begin == placement.ranges[second].begin) return false;
  if (placement.ranges[first].begin > placement.ranges[second].begin) std::swap(first, second);
  const Port& lower = port_of(kernel, first);
  const Port& upper = port_of(kernel, second);
  const std::uint64_t period = common_period(period_of(lower, placement.frame), period_of(upper, placement.frame));
  if (period == 0) return false;
  const std::uint64_t distance = placement.ranges[second].begin - placement.ranges[first].begin;
  const std::uint64_t phase = distance < period ? distance : distance % period;
  return phase >= lower.size && period - phase >= upper.size;
}

/// Makes each interval the bytes that its array takes of a period common to all, if that holds whole elements.
bool replace_by_phases(const Kernel& kernel, const std::uint64_t* frame, std::span<Interval> cluster) {
  std::uint64_t period = 0;
  std::uint64_t largest_element = 1;
  for (const Interval& interval : cluster) {
    const Port& port = port_of(kernel, interval.array);
    period = common_period(period, period_of(port, frame));
    largest_element = std::max(largest_element, port.size);
  }
  if (period <= largest_element || period % largest_element != 0) return false;
  for (Interval& interval : cluster) {
    const std::uintptr_t phase = interval.bytes.begin % period;
    interval.bytes = {phase, phase + port_of(kernel, interval.array).size};
  }
  return true;
}

[[gnu::always_inline]] inline bool are_identical(const Port& a, const Port& b, const std::uint64_t* frame) {
  if (a.type != b.type || a.rank != b.rank) return false;
  const std::uint64_t* const first = frame + a.slot;
  const std::uint64_t* const second = frame + b.slot;
  if (first[0] != second[0] || first[1] != second[1] || first[2] != second[2]) return false;
  for (int slot = 3; slot <= 2 * a.rank; ++slot) {
    if (first[slot] != second[slot]) return false;
  }
  return true;
}

/// Halves the path to it on the way.
[[gnu::always_inline]] inline int first_of_group(Forms& forms, int parameter) {
  while (!forms[parameter].is_alone() && forms[parameter].group() != parameter) {
    const int further = forms[forms[parameter].group()].group();
    forms.set(parameter, forms[parameter].in_group(further));
    parameter = further;
  }
  return parameter;
}

[[gnu::always_inline]] inline void join_groups(const Kernel& kernel, Forms& forms, int a, int b) {
  const int first_of_a = first_of_group(forms, kernel.arrays[a]);
  const int first_of_b = first_of_group(forms, kernel.arrays[b]);
  const int first = std::min(first_of_a, first_of_b);
  forms.set(first_of_a, forms[first_of_a].in_group(first));
  forms.set(first_of_b, forms[first_of_b].in_group(first));
}

/// Gives whether it has joined any.
bool join_by_sorting(const Kernel& kernel, Placement& placement) {
  bool has_joined = false;
  const auto has_written = [&](std::span<const Interval> cluster) {
    return std::ranges::any_of(cluster, [&](const Interval& each) { return each.array < kernel.written_arrays; });
  };
  const auto join_if_written = [&](std::span<const Interval> cluster) {
    if (!has_written(cluster)) return;
    for (const Interval& other : cluster.subspan(1))
      join_groups(kernel, placement.forms, cluster[0].array, other.array);
    has_joined = true;
  };
  for_each_cluster(sort_by_address(kernel, placement), [&](std::span<Interval> cluster) {
    if (!has_written(cluster) || !replace_by_phases(kernel, placement.frame, cluster)) return join_if_written(cluster);
    sort(cluster);
    for_each_cluster(cluster, join_if_written);
  });
  return has_joined;
}

/// Names each group for its first member, and marks those whose arrays are not all identical.
void name_groups(const Kernel& kernel, Placement& placement) {
  Forms& forms = placement.forms;  // The list does not grow.
  bool any_overlaps = false;
  for (const int index : forms.listed()) {
    if (forms[index].is_alone() || forms[index].group() == index) continue;
    int first = forms[index].group();
    if (forms[first].group() != first) {
      first = first_of_group(forms, first);
      forms.set(index, forms[index].in_group(first));
    }
    if (are_identical(kernel.parameters[index], kernel.parameters[first], placement.frame)) continue;
    forms.set(first, forms[first].overlapping());
    any_overlaps = true;
  }
  if (!any_overlaps) return;
  for (const int index : forms.listed()) {
    if (!forms[index].is_alone() && forms[forms[index].group()].overlaps())
      forms.set(index, forms[index].overlapping());
  }
}

/// Gives whether it has joined any. The arrays before `from` have been compared with all.
bool join_by_pairs(const Kernel& kernel, Placement& placement, int from) {
  const ByteRange* const ranges = placement.ranges;
  const auto count = static_cast<int>(kernel.arrays.size());
  bool has_joined = false;
  for (int written = from; written < kernel.written_arrays; ++written) {
    for (int other = written + 1; other < count; ++other) {
      if (!ranges[written].meets(ranges[other]) || are_interleaved(kernel, placement, written, other)) continue;
      join_groups(kernel, placement.forms, written, other);
      has_joined = true;
    }
  }
  return has_joined;
}

[[gnu::noinline]] void group_any(const Kernel& kernel, Placement& placement, int from) {
  const bool has_joined = kernel.written_arrays > kMostWrittenForPairs ? join_by_sorting(kernel, placement)
                                                                       : join_by_pairs(kernel, placement, from);
  if (has_joined) name_groups(kernel, placement);
}

/// Makes a group of two arrays, if they are identical and in none yet.
[[gnu::always_inline]] inline bool pair_up(const Kernel& kernel, Placement& placement, std::size_t a, std::size_t b) {
  Forms& forms = placement.forms;
  const std::size_t one = kernel.arrays[a];
  const std::size_t other = kernel.arrays[b];
  const ArrayForm form = forms[one];
  if (!form.is_alone() || forms[other] != form) return false;
  if (!are_identical(kernel.parameters[one], kernel.parameters[other], placement.frame)) return false;
  forms.set_both(one, other, form.in_group(static_cast<int>(std::min(one, other))));
  return true;
}

}  // namespace

// Most calls have no overlaps, or only pairs that are in place. Those need no union-find.
[[gnu::noinline]] void group_overlaps(const Kernel& kernel, Placement& placement) noexcept {
  if (kernel.written_arrays > kMostWrittenForPairs) return group_any(kernel, placement, 0);
  const ByteRange* const ranges = placement.ranges;
  const std::size_t count = kernel.arrays.size();
  for (std::size_t written = 0; written != static_cast<std::size_t>(kernel.written_arrays); ++written) {
    const ByteRange range = ranges[written];
    for (const ByteRange* other = ranges + written + 1; other != ranges + count; ++other) {
      if (!range.meets(*other)) [[likely]] {
        continue;
      }
      if (!pair_up(kernel, placement, written, other - ranges)) {
        return group_any(kernel, placement, static_cast<int>(written));
      }
    }
  }
}

std::span<Interval> sort_by_address(const Kernel& kernel, const Placement& placement) noexcept {
  std::size_t count = 0;
  for (int array = 0; array < std::ssize(kernel.arrays); ++array) {
    if (!placement.ranges[array].is_empty()) placement.intervals[count++] = {placement.ranges[array], array};
  }
  sort({placement.intervals, count});
  return {placement.intervals, count};
}

}  // namespace lanewise::runtime
