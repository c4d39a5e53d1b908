#pragma once

#include <cstdint>
#include <span>

#include "frontend/lower.h"

namespace lanewise::runtime {

/// A `frontend::ArrayVariant` in one word, which a call can write, hash and compare quickly. It is 0 for a scalar, and
/// for a dense, row-major array that overlaps nothing.
class ArrayForm {
 public:
  /// Uninitialised, unless written as `ArrayForm{}`.
  ArrayForm() = default;
  explicit ArrayForm(frontend::Layout layout) : bits_(static_cast<std::uint64_t>(layout) << kLayoutShift) {}
  /// `order` is the start of an `AxisOrder`.
  ArrayForm(frontend::Layout layout, std::span<const std::uint8_t> order) : ArrayForm(layout) {
    for (std::uint64_t place = 0; place < order.size(); ++place) bits_ |= (order[place] ^ place) << shift_of(place);
  }

  frontend::Layout layout() const { return static_cast<frontend::Layout>(bits_ >> kLayoutShift & 3); }
  /// The axis at that place in its `AxisOrder`.
  int axis_at(int place) const { return static_cast<int>(bits_ >> shift_of(place) & 7) ^ place; }
  bool has_layout_of(ArrayForm other) const { return bits_ >> kLayoutShift == other.bits_ >> kLayoutShift; }

  bool is_alone() const { return (bits_ & kGroup) == 0; }
  /// The first parameter of those that may share a written byte with it. It must not be alone.
  int group() const { return static_cast<int>(bits_ & kGroup) - 1; }
  ArrayForm in_group(int parameter) const { return of_bits((bits_ & ~kGroup) | (parameter + 1U)); }
  /// Otherwise all the arrays of its group are identical.
  bool overlaps() const { return (bits_ & kOverlaps) != 0; }
  ArrayForm overlapping() const { return of_bits(bits_ | kOverlaps); }

  /// In the same group.
  ArrayForm made_dense() const { return of_bits(bits_ & (kGroup | kOverlaps)); }

  frontend::ArrayVariant unpacked() const {
    frontend::ArrayVariant variant{.layout = layout(), .overlaps = overlaps()};
    if (!is_alone()) variant.group = static_cast<std::uint16_t>(group());
    for (int place = 0; place < std::ssize(variant.order); ++place) variant.order[place] = axis_at(place);
    return variant;
  }

  std::uint64_t bits() const { return bits_; }
  bool operator==(const ArrayForm&) const = default;

 private:
  static constexpr std::uint64_t kGroup = 0xFFFF;
  static constexpr std::uint64_t kOverlaps = 1 << 16;
  static constexpr int kLayoutShift = 17;
  static constexpr std::uint64_t shift_of(std::uint64_t place) { return kLayoutShift + 2 + 3 * place; }
  static ArrayForm of_bits(std::uint64_t bits) {
    ArrayForm form;
    form.bits_ = bits;
    return form;
  }

  std::uint64_t bits_;
};

}  // namespace lanewise::runtime
