#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lanewise::dsl {

/// Both count from 1, columns in characters. Line 0 is no position.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  auto operator<=>(const Position&) const = default;
};

enum class Severity : std::uint8_t { Error, Warning };

struct Diagnostic {
  Severity severity = Severity::Error;
  Position position;
  std::string message;
  std::string hint;  // The likely fix; may be empty.
};

/// `file:line:column: error: message`, then the line of `source` with a caret, then the hint, with no final newline.
/// An empty `file` is left out, with its colon.
std::string render(const Diagnostic& diagnostic, std::string_view source, std::string_view file = {});

}  // namespace lanewise::dsl
