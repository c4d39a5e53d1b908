#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lanewise::dsl {

/// A scalar type, or an array's element type. `Bool` to `Bit` are in the order of the C interface's `lw_type`.
/// `F16`, `BF16` and `Bit` are storage types: symbols and results have them, but no expression does.
/// Those after `Void` exist only while a program is being checked, or in the signature of a generic function.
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
  F16,
  BF16,
  Bit,
  Void,
  AnyNumber,
  AnyFloat,
  Error,
  FirstVariable = 64
};

constexpr bool is_variable(Type type) { return type >= Type::FirstVariable; }
constexpr Type type_variable(std::size_t index) {
  return static_cast<Type>(static_cast<std::size_t>(Type::FirstVariable) + index);
}
constexpr std::size_t index_of_variable(Type variable) {
  return static_cast<std::size_t>(variable) - static_cast<std::size_t>(Type::FirstVariable);
}

constexpr bool is_half(Type type) { return type == Type::F16 || type == Type::BF16; }
/// The type of what is read from storage of this type.
constexpr Type value_type(Type type) {
  if (type == Type::Bit) return Type::Bool;
  return is_half(type) ? Type::F32 : type;
}

/// A scalar value: signed integers sign-extended; unsigned ones, `bool` (0 or 1) and a float's bits zero-extended.
using Bits = std::uint64_t;

constexpr bool is_signed(Type type) { return type >= Type::I8 && type <= Type::I64; }
constexpr bool is_unsigned(Type type) { return type >= Type::U8 && type <= Type::U64; }
constexpr bool is_integer(Type type) { return type >= Type::I8 && type <= Type::U64; }
constexpr bool is_float(Type type) { return type == Type::F32 || type == Type::F64; }

inline constexpr int kTypeSizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 2, 2, 1, 0, 0, 0, 0};
/// In bytes. For `Bit`, that of the byte which holds it.
constexpr int size_of(Type type) { return kTypeSizes[static_cast<int>(type)]; }
constexpr int width_of(Type type) { return 8 * size_of(type); }

inline constexpr std::string_view kTypeNames[] = {"bool", "i8",  "i16",     "i32",      "i64",     "u8",
                                                  "u16",  "u32", "u64",     "f32",      "f64",     "f16",
                                                  "bf16", "bit", "nothing", "a number", "a float", "an error"};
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
  if (size_of(from) >= size_of(to) || from == Type::Bool || from > Type::F64 || to > Type::F64) return false;
  return is_float(to) || is_unsigned(from) || (is_signed(from) && is_signed(to));
}

}  // namespace lanewise::dsl
