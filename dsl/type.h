#pragma once

#include <cstdint>
#include <string_view>

namespace lanewise::dsl {

/// A scalar type, or an array's element type. `Bool` to `F64` are in the order of the C interface's `lw_type`.
/// Those after `Void` exist only while a program is being checked.
enum class Type : std::uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F32,
  F64,
  Void,
  AnyNumber,
  AnyFloat,
  Error
};

/// A scalar value: signed integers sign-extended; unsigned ones, `bool` (0 or 1) and a float's bits zero-extended.
using Bits = std::uint64_t;

constexpr bool is_signed(Type type) { return type >= Type::I8 && type <= Type::I64; }
constexpr bool is_unsigned(Type type) { return type >= Type::U8 && type <= Type::U64; }
constexpr bool is_integer(Type type) { return type >= Type::I8 && type <= Type::U64; }
constexpr bool is_float(Type type) { return type == Type::F32 || type == Type::F64; }

inline constexpr int kTypeSizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 0, 0, 0, 0};
/// In bytes.
constexpr int size_of(Type type) { return kTypeSizes[static_cast<int>(type)]; }
constexpr int width_of(Type type) { return 8 * size_of(type); }

inline constexpr std::string_view kTypeNames[] = {"bool", "i8",      "i16",      "i32",     "i64",
                                                  "u8",   "u16",     "u32",      "u64",     "f32",
                                                  "f64",  "nothing", "a number", "a float", "an error"};
constexpr std::string_view name_of(Type type) { return kTypeNames[static_cast<int>(type)]; }

/// The value of `type` whose low bytes are those of `bits`. Any non-zero byte is a true `bool`.
constexpr Bits wrap(Type type, Bits bits) {
  const int unused = 64 - width_of(type);
  const Bits high = bits << unused;
  if (type == Type::Bool) return high != 0 ? 1 : 0;
  return is_signed(type) ? static_cast<Bits>(static_cast<std::int64_t>(high) >> unused) : high >> unused;
}

/// The ends of an integer type's range.
constexpr Bits max_of(Type type) { return ~Bits{0} >> (64 - width_of(type) + (is_signed(type) ? 1 : 0)); }
constexpr Bits min_of(Type type) { return is_signed(type) ? ~max_of(type) : 0; }

/// Whether `to` holds every value of `from`.
constexpr bool converts_implicitly(Type from, Type to) {
  if (from == to) return true;
  if (size_of(from) >= size_of(to) || from == Type::Bool || from >= Type::Void) return false;
  return is_float(to) || is_unsigned(from) || (is_signed(from) && is_signed(to));
}

}  // namespace lanewise::dsl
