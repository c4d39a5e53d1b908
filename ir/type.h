#pragma once

#include <cstdint>

namespace lanewise::ir {

/// Integers have no sign; operations do. Addresses are `I64`. A `Bool` is never in memory.
enum class Scalar : std::uint8_t { Void, Bool, I8, I16, I32, I64, F32, F64 };
inline constexpr std::uint8_t kScalarBits[] = {0, 1, 8, 16, 32, 64, 32, 64};

/// A scalar, or a vector of 2 to 64 lanes (a power of two) that fits one register. A vector of `Bool` is a mask.
struct Type {
  Scalar scalar = Scalar::Void;
  std::uint8_t lanes = 1;

  constexpr bool operator==(const Type&) const = default;

  constexpr bool is_void() const { return scalar == Scalar::Void; }
  constexpr bool is_bool() const { return scalar == Scalar::Bool; }
  constexpr bool is_integer() const { return scalar >= Scalar::I8 && scalar <= Scalar::I64; }
  constexpr bool is_float() const { return scalar >= Scalar::F32; }
  constexpr bool is_vector() const { return lanes > 1; }
  constexpr bool is_mask() const { return is_bool() && is_vector(); }

  /// The width of one lane.
  constexpr int bits() const { return kScalarBits[static_cast<int>(scalar)]; }
  constexpr int lane_bytes() const { return bits() / 8; }
  constexpr int bytes() const { return lane_bytes() * lanes; }

  constexpr Type element() const { return {scalar}; }
  constexpr Type with_lanes(int count) const { return {scalar, static_cast<std::uint8_t>(count)}; }
  constexpr Type with_element(Type element) const { return {element.scalar, lanes}; }
};

inline constexpr Type kVoid{Scalar::Void};
inline constexpr Type kBool{Scalar::Bool};
inline constexpr Type kI8{Scalar::I8};
inline constexpr Type kI16{Scalar::I16};
inline constexpr Type kI32{Scalar::I32};
inline constexpr Type kI64{Scalar::I64};
inline constexpr Type kF32{Scalar::F32};
inline constexpr Type kF64{Scalar::F64};

constexpr Type integer_type(int bits) { return bits <= 8 ? kI8 : bits <= 16 ? kI16 : bits <= 32 ? kI32 : kI64; }

/// One lane of a constant is an `int64_t`: integers sign-extended, `Bool` 0 or 1, floats their zero-extended bits.
constexpr std::int64_t canonical(Type type, std::int64_t bits) {
  const int unused = 64 - type.bits();
  const std::uint64_t high = static_cast<std::uint64_t>(bits) << unused;
  return type.is_integer() ? static_cast<std::int64_t>(high) >> unused : static_cast<std::int64_t>(high >> unused);
}

constexpr std::uint64_t as_unsigned(Type type, std::int64_t bits) {
  return static_cast<std::uint64_t>(bits) & (~std::uint64_t{0} >> (64 - type.bits()));
}
constexpr std::int64_t signed_max(Type type) { return INT64_MAX >> (64 - type.bits()); }
constexpr std::int64_t signed_min(Type type) { return -signed_max(type) - 1; }

}  // namespace lanewise::ir
