#pragma once

#include <bit>
#include <cstdint>
#include <lanewise/view.hpp>

/// 16-bit floats, as files and the command line hold them.
namespace lanewise::cli {

/// The bits of the nearest 16-bit float with that many bits of fraction. Ties go to even, and overflow to infinity.
std::uint16_t encode_half(double value, int fraction_bits);
float decode_f16(std::uint16_t bits);

/// An f16 or a bf16 that converts like C++'s own floats. `Bits` is the library's type for it.
template <Half Bits>
class HalfFloat {
 public:
  HalfFloat() = default;
  explicit HalfFloat(double value) : bits_(encode_half(value, kIsF16 ? 10 : 7)) {}

  operator float() const { return kIsF16 ? decode_f16(bits_) : std::bit_cast<float>(std::uint32_t{bits_} << 16); }
  Bits bits() const { return Bits{bits_}; }

  /// The value that is `steps` further from zero.
  HalfFloat neighbour(int steps) const { return std::bit_cast<HalfFloat>(static_cast<std::uint16_t>(bits_ + steps)); }

 private:
  static constexpr bool kIsF16 = std::is_same_v<Bits, F16>;

  std::uint16_t bits_;
};

template <class T>
concept IsHalfFloat = std::is_same_v<T, HalfFloat<F16>> || std::is_same_v<T, HalfFloat<BF16>>;

}  // namespace lanewise::cli
