#pragma once

#include <string>

namespace lanewise::generator {

/// A scalar type, by its name in the language.
using Type = std::string;

inline constexpr const char* kIntegerTypes[] = {"i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"};

inline bool is_bool(const Type& type) { return type == "bool"; }
inline bool is_float(const Type& type) { return type[0] == 'f'; }
inline bool is_signed(const Type& type) { return type[0] == 'i'; }
inline bool is_integer(const Type& type) { return type[0] == 'i' || type[0] == 'u'; }
inline int bits_of(const Type& type) { return std::stoi(type.substr(1)); }
inline Type unsigned_like(const Type& type) { return "u" + type.substr(1); }

/// The type variables of generic kernels, named so that `is_float` and `is_integer` hold for them.
inline constexpr const char* kFloatVariable = "fT";
inline constexpr const char* kIntegerVariable = "iT";

inline bool is_variable(const Type& type) { return type == kFloatVariable || type == kIntegerVariable; }
inline bool may_be_narrow(const Type& type) { return is_integer(type) && (is_variable(type) || bits_of(type) < 32); }

}  // namespace lanewise::generator
