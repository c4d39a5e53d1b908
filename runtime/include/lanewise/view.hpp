// The values that C++ passes to kernels: scalars, contiguous ranges, and multi-dimensional views.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>

#include "lanewise/lanewise.h"

namespace lanewise {

/// The bits of the 16-bit floats.
enum class F16 : std::uint16_t {};
enum class BF16 : std::uint16_t {};

template <class T>
concept Half = std::is_same_v<std::remove_cv_t<T>, F16> || std::is_same_v<std::remove_cv_t<T>, BF16>;

template <class T>
concept Element = Half<T> ||(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double));

template <Element T>
constexpr lw_type type_of() {
  if constexpr (std::is_same_v<std::remove_cv_t<T>, bool>) {
    return LW_BOOL;
  } else if constexpr (Half<T>) {
    return std::is_same_v<std::remove_cv_t<T>, F16> ? LW_F16 : LW_BF16;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == sizeof(float) ? LW_F32 : LW_F64;
  } else {
    return static_cast<lw_type>((std::is_signed_v<T> ? LW_I8 : LW_U8) + std::countr_zero(sizeof(T)));
  }
}

/// An array that someone else owns. `T` is const where it is only read.
template <Element T, std::size_t Rank = 1>
class View {
 public:
  static_assert(Rank >= 1 && Rank <= LW_MAX_RANK);
  using Extents = std::array<std::int64_t, Rank>;

  /// Dense and row-major.
  View(T* data, const Extents& shape) : data_(data), shape_(shape) {
    std::int64_t stride = 1;
    for (std::size_t axis = Rank; axis-- > 0;) {
      strides_[axis] = stride;
      stride *= shape[axis];
    }
  }
  /// Strides are in elements, and of any sign.
  View(T* data, const Extents& shape, const Extents& strides) : data_(data), shape_(shape), strides_(strides) {}

  template <std::ranges::contiguous_range Range>
  requires(Rank == 1 && std::is_convertible_v<std::ranges::range_reference_t<Range>, T&>) View(Range&& range)
      : View(std::ranges::data(range), {std::ranges::ssize(range)}) {}

  template <class Writable>
  requires std::is_same_v<const Writable, T> View(const View<Writable, Rank>& other)
      : View(other.data(), other.shape(), other.strides()) {}

  T* data() const { return data_; }
  const Extents& shape() const { return shape_; }
  const Extents& strides() const { return strides_; }

  /// The same elements with the axes in reverse order.
  View transposed() const {
    View result = *this;
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      result.shape_[axis] = shape_[Rank - 1 - axis];
      result.strides_[axis] = strides_[Rank - 1 - axis];
    }
    return result;
  }

 private:
  T* data_;
  Extents shape_;
  Extents strides_{};
};

/// A `bit` array that someone else owns. `Byte` is `std::uint8_t`, and const where it is only read.
template <class Byte>
requires std::is_same_v<const Byte, const std::uint8_t>
struct BitView {
  Byte* bytes;
  std::int64_t length;  // In bits.
};

/// Describes a scalar to the C API. Like the next two, the result points into its argument.
template <Element T>
lw_value value_of(const T& scalar) {
  return {const_cast<T*>(&scalar), type_of<T>(), 0, nullptr, nullptr};
}

template <class T, std::size_t Rank>
lw_value value_of(const View<T, Rank>& view) {
  return {const_cast<std::remove_const_t<T>*>(view.data()), type_of<T>(), Rank, view.shape().data(),
          view.strides().data()};
}

template <class Byte>
lw_value value_of(const BitView<Byte>& view) {
  return {const_cast<std::uint8_t*>(view.bytes), LW_BIT, 1, &view.length, nullptr};
}

namespace detail {

/// Whether two arguments differ in no more than their `data`.
template <Element T>
[[gnu::always_inline]] inline bool have_one_shape(const T& /*a*/, const T& /*b*/) {
  return true;
}

template <class T, std::size_t Rank>
[[gnu::always_inline]] inline bool have_one_shape(const View<T, Rank>& a, const View<T, Rank>& b) {
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    if (a.shape()[axis] != b.shape()[axis] || a.strides()[axis] != b.strides()[axis]) return false;
  }
  return true;
}

template <class Byte>
[[gnu::always_inline]] inline bool have_one_shape(const BitView<Byte>& a, const BitView<Byte>& b) {
  return a.length == b.length;
}

/// What a C++ parameter type means to a kernel. It is passed as a `Held`.
template <class T>
struct Argument;

template <Element T>
struct Argument<T> {
  using Held = T;
  static constexpr lw_parameter kParameter{nullptr, type_of<T>(), 0, LW_MODE_IN, nullptr};
};

template <class T, std::size_t Rank>
struct Argument<View<T, Rank>> {
  using Held = View<T, Rank>;
  static constexpr lw_parameter kParameter{nullptr, type_of<T>(), Rank, std::is_const_v<T> ? LW_MODE_IN : LW_MODE_MUT,
                                           nullptr};
};

template <class Byte>
struct Argument<BitView<Byte>> {
  using Held = BitView<Byte>;
  static constexpr lw_parameter kParameter{nullptr, LW_BIT, 1, std::is_const_v<Byte> ? LW_MODE_IN : LW_MODE_MUT,
                                           nullptr};
};

template <std::ranges::contiguous_range Range>
struct Argument<Range> : Argument<View<std::remove_reference_t<std::ranges::range_reference_t<Range>>>> {};

}  // namespace detail
}  // namespace lanewise
