#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

#include "dsl/type.h"

/// Helpers for wording messages.
namespace lanewise::dsl {

inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, Type type) { text += name_of(type); }
inline void append(std::string& text, std::integral auto number) { text += std::to_string(number); }

/// Joins texts, types and integers.
template <class... Parts>
[[gnu::cold, gnu::noinline]] std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// In backquotes, and cut short if it is absurdly long.
inline std::string quoted(std::string_view name) {
  constexpr std::size_t kLongest = 200;
  return concat("`", name.substr(0, kLongest), name.size() > kLongest ? "...`" : "`");
}

/// `1 result`, `2 results`.
inline std::string counted(std::size_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
constexpr bool is_utf8_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

}  // namespace lanewise::dsl
