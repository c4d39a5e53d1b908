#include "jit/select/pattern.h"

#include <algorithm>

namespace lanewise::jit {

using ir::kAnyLane;
using ir::kZeroLane;

bool Pattern::has_zeros() const {
  return std::find(lanes.begin(), lanes.begin() + count, kZeroLane) != lanes.begin() + count;
}

bool Pattern::stays_in_blocks() const {
  for (int k = 0; k < count; ++k) {
    if (is_source(lanes[k]) && position(lanes[k]) * grain / 16 != k * grain / 16) return false;
  }
  return true;
}

Pattern Pattern::swapped() const {
  return mapped([](int lane, int) { return lane ^ kSecond; });
}

Pattern Pattern::with_zeros_as(std::uint8_t lane) const {
  Pattern result = *this;
  std::replace(result.lanes.begin(), result.lanes.begin() + count, kZeroLane, lane);
  return result;
}

Pattern Pattern::padded(int width) const {
  Pattern result = *this;
  while (result.bytes() < width) result.lanes[result.count++] = kAnyLane;
  return result;
}

Pattern Pattern::coarsened() const {
  if (count == 1) return *this;
  Pattern result{.grain = 2 * grain, .count = count / 2};
  for (int k = 0; k < result.count; ++k) {
    const int low = lanes[2 * k];
    const int high = lanes[2 * k + 1];
    if (!is_source(low) && !is_source(high)) {
      result.lanes[k] = low == kZeroLane ? kZeroLane : static_cast<std::uint8_t>(high);
      continue;
    }
    const int first = is_source(low) ? low : high - 1;
    if (first % 2 != 0 || (low != kAnyLane && low != first) || (high != kAnyLane && high != first + 1)) return *this;
    result.lanes[k] = static_cast<std::uint8_t>((first & kSecond) + position(first) / 2);
  }
  return result.coarsened();
}

Pattern Pattern::refined(int bytes) const {
  if (grain <= bytes) return *this;
  const int ratio = grain / bytes;
  Pattern result{.grain = bytes, .count = count * ratio};
  for (int k = 0; k < count; ++k) {
    for (int part = 0; part < ratio; ++part) {
      const int lane = lanes[k];
      result.lanes[k * ratio + part] = is_source(lane) ? (lane & kSecond) + position(lane) * ratio + part : lane;
    }
  }
  return result;
}

std::optional<Pattern> Pattern::repeated_block() const {
  if (grain > 16 || !stays_in_blocks()) return std::nullopt;
  Pattern block = Pattern{.grain = grain}.padded(16);
  const int last = per_block() - 1;
  for (int k = 0; k < count; ++k) {
    if (lanes[k] == kAnyLane) continue;
    const auto lane = static_cast<std::uint8_t>(is_source(lanes[k]) ? lanes[k] & (kSecond | last) : lanes[k]);
    std::uint8_t& common = block.lanes[k & last];
    if (common != kAnyLane && common != lane) return std::nullopt;
    common = lane;
  }
  return block;
}

}  // namespace lanewise::jit
