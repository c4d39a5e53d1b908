#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/ops.h"

namespace lanewise::jit {

/// Which lane of two registers goes in each lane of a third.
struct Pattern {
  /// Added to a lane's number to mean the second register.
  static constexpr int kSecond = 64;

  static constexpr bool is_source(int lane) { return lane < 2 * kSecond; }
  static constexpr bool is_second(int lane) { return is_source(lane) && lane >= kSecond; }
  static constexpr int position(int lane) { return lane % kSecond; }

  int bytes() const { return grain * count; }
  /// How many lanes make 16 bytes, which most instructions treat apart from the rest.
  int per_block() const { return 16 / grain; }
  bool has_zeros() const;
  bool stays_in_blocks() const;

  /// Whether every lane that matters is `expected(lane)`.
  template <class Expected>
  bool matches(Expected expected) const {
    for (int k = 0; k < count; ++k) {
      if (lanes[k] != ir::kAnyLane && lanes[k] != expected(k)) return false;
    }
    return true;
  }
  /// With each lane that comes from a register replaced by `change(lane, k)`.
  template <class Change>
  Pattern mapped(Change change) const {
    Pattern result = *this;
    for (int k = 0; k < count; ++k) {
      if (is_source(lanes[k])) result.lanes[k] = static_cast<std::uint8_t>(change(lanes[k], k));
    }
    return result;
  }

  Pattern swapped() const;
  Pattern with_zeros_as(std::uint8_t lane) const;
  /// With lanes of any bits added.
  Pattern padded(int width) const;
  /// The same movement of bytes in the widest lanes that can express it.
  Pattern coarsened() const;
  /// The same in lanes no wider than `bytes`.
  Pattern refined(int bytes) const;
  /// What every 16 bytes do, if they stay in their blocks and all do the same.
  std::optional<Pattern> repeated_block() const;

  int grain = 1;  // The bytes of a lane.
  int count = 0;
  std::array<std::uint8_t, 64> lanes{};  // Or `ir::kAnyLane` or `ir::kZeroLane`.
};

}  // namespace lanewise::jit
