#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "frontend/lower.h"
#include "lanewise/lanewise.h"

namespace lanewise::runtime {

/// The bytes from `begin` up to `end`.
struct ByteRange {
  std::uintptr_t begin;
  std::uintptr_t end;

  bool meets(const ByteRange& other) const { return begin < other.end && other.begin < end; }
};

/// Where the elements of an array lie.
struct Footprint {
  ByteRange range{};  // Zeros for an empty array.
  std::int64_t element_size = 0;
  /// In bytes: every element starts a multiple of this from `range.begin`. 0 if there is only one.
  std::int64_t period = 0;
  frontend::Layout layout = frontend::Layout::Dense;
  frontend::AxisOrder order = frontend::kRowMajor;
  std::array<std::int64_t, LW_MAX_RANK> strides{};  // 0 where they do not matter.
};

/// An axis that never moves keeps its place.
frontend::AxisOrder order_of_axes(const lw_value& array);

/// Of an array whose sizes lie in 0..`ir::kMaxExtent`. Nothing if its count or span of elements exceeds that.
std::optional<Footprint> footprint_of(const lw_value& array);

/// False only if no byte lies in both.
bool may_share_bytes(const Footprint& a, const Footprint& b);

/// Whether two indices name the same element. The question is NP-complete, so for strides too tangled to settle
/// quickly, which no slicing or transposing gives, the answer is yes.
bool may_overlap_itself(const lw_value& array, const Footprint& footprint);

}  // namespace lanewise::runtime
