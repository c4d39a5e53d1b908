#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <utility>

#include "ir/kernel_info.h"
#include "runtime/call/refusal.h"
#include "runtime/compile/array_form.h"
#include "runtime/kernel.h"

/// Where the elements of one array lie. The templates take a rank, for their loops to be unrolled.
namespace lanewise::runtime {

/// The bytes from `begin` up to `end`. Both are 0 for an empty array.
struct ByteRange {
  std::uintptr_t begin;
  std::uintptr_t end;

  bool is_empty() const { return begin == end; }
  /// Addresses are far below 2^63, so each difference is negative just if it wraps. One branch is quicker than two.
  bool meets(const ByteRange& other) const {
    return static_cast<std::intptr_t>((begin - other.end) & (other.begin - end)) < 0;
  }
};

/// An array as its slots in a frame describe it. A stride is 0 where it does not matter.
struct PlacedArray {
  PlacedArray(const Port& port, const std::uint64_t* frame) : slots(frame + port.slot), rank(port.rank) {}

  std::uintptr_t address() const { return slots[0]; }
  const std::int64_t* sizes() const { return reinterpret_cast<const std::int64_t*>(slots + 1); }
  const std::int64_t* strides() const { return sizes() + rank; }

  const std::uint64_t* slots;
  int rank;
};

inline constexpr int kAnyRank = 0;

/// An axis that never moves keeps its place.
template <int kRank = kAnyRank>
frontend::AxisOrder order_of_axes(const lw_value& array) {
  const int rank = kRank != kAnyRank ? kRank : array.rank;
  frontend::AxisOrder order = frontend::kRowMajor;
  if (array.strides == nullptr) return order;
  const auto moves = [&](int axis) { return array.shape[axis] > 1 && array.strides[axis] != 0; };
  const auto distance = [&](int axis) {
    const auto stride = static_cast<std::uint64_t>(array.strides[axis]);
    return std::min(stride, -stride);
  };
  for (int outer = 0; outer < rank; ++outer) {
    for (int inner = outer + 1; inner < rank && moves(outer); ++inner) {
      if (moves(inner) && distance(order[inner]) > distance(order[outer])) std::swap(order[outer], order[inner]);
    }
  }
  return order;
}

/// Whether two indices name the same element. The question is NP-complete, so for strides too tangled to settle
/// quickly, which no slicing or transposing gives, the answer is yes.
bool may_overlap_itself(const lw_value& array);

inline Flaw flaw_of_address(const Port& port, std::uintptr_t address) {
  if (address == 0) return Flaw::NullData;
  return (address & (port.size - 1)) != 0 ? Flaw::Misaligned : Flaw::None;
}

/// The rest of `place_array` for an array that has elements, and strides other than the row-major ones.
template <int kRank>
[[gnu::always_inline]] inline Flaw place_strides(const Port& port, const lw_value& array, std::uint64_t* strides,
                                                 ByteRange& range, ArrayForm& form) {
  using frontend::Layout;
  const int rank = kRank != kAnyRank ? kRank : port.rank;
  const frontend::AxisOrder order = order_of_axes<kRank>(array);
  Layout layout = Layout::Dense;
  bool are_axes_nested = true;  // Each stride steps over all that the smaller ones reach.
  std::int64_t count = 1;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
#pragma GCC unroll 2
  for (int place = rank - 1; place >= 0; --place) {
    const int axis = order[place];
    const std::int64_t size = array.shape[axis];
    if (size == 1) continue;
    const std::int64_t stride = array.strides[axis];
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(stride, size - 1, &reach) || reach > ir::kMaxExtent || reach < -ir::kMaxExtent) {
      return Flaw::TooLarge;
    }
    if (stride != count && layout == Layout::Dense) layout = place == rank - 1 ? Layout::Strided : Layout::UnitStride;
    are_axes_nested &= std::abs(stride) > highest - lowest;
    lowest += std::min<std::int64_t>(reach, 0);
    highest += std::max<std::int64_t>(reach, 0);
    count *= size;
    strides[axis] = stride;
  }
  if (highest - lowest >= ir::kMaxExtent) return Flaw::TooLarge;

  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  if (const Flaw flaw = flaw_of_address(port, address); flaw != Flaw::None) return flaw;
  if (port.writable && !are_axes_nested && may_overlap_itself(array)) return Flaw::OverlapsItself;
  range = {address + lowest * port.size, address + (highest + 1) * port.size};
  form = ArrayForm(layout, std::span(order).first(rank));
  return Flaw::None;
}

/// Checks an array of the port's type and rank, and writes its slots of the frame and its `range`. It writes `form`
/// only if that is not dense and row-major.
template <int kRank>
[[gnu::always_inline]] inline Flaw place_array(const Port& port, const lw_value& array, std::uint64_t* slots,
                                               ByteRange& range, ArrayForm& form) {
  constexpr auto kMost = static_cast<std::uint64_t>(ir::kMaxExtent);
  if (array.shape == nullptr) [[unlikely]] {
    return Flaw::NullShape;
  }
  const int rank = kRank != kAnyRank ? kRank : port.rank;
  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  std::uint64_t* const sizes = slots + 1;
  std::uint64_t* const strides = sizes + rank;
  slots[0] = address;

  std::uint64_t count = 1;
  bool is_row_major = true;
#pragma GCC unroll 2
  for (int axis = rank - 1; axis >= 0; --axis) {
    const auto size = static_cast<std::uint64_t>(array.shape[axis]);
    if (size > kMost) [[unlikely]] {
      return Flaw::WrongSize;
    }
    if (array.strides != nullptr && static_cast<std::uint64_t>(array.strides[axis]) != count && size != 1) {
      is_row_major = false;
    }
    sizes[axis] = size;
    strides[axis] = size > 1 ? count : 0;
    // It stays too large, unless another size is 0.
    if (__builtin_mul_overflow(count, size, &count)) count = kMost + 1;
  }
  if (count == 0) {
    for (int axis = 0; axis < rank; ++axis) strides[axis] = 0;
    range = {};
    return Flaw::None;
  }
  if (count > kMost) [[unlikely]] {
    return Flaw::TooLarge;
  }
  if (port.type == LW_BIT) [[unlikely]] {
    if (!is_row_major) return Flaw::StridedBits;
    count = (count + 7) / 8;
    strides[0] = count > 1 ? 1 : 0;
  }
  if (!is_row_major) return place_strides<kRank>(port, array, strides, range, form);
  range = {address, address + count * port.size};
  return flaw_of_address(port, address);
}

}  // namespace lanewise::runtime
