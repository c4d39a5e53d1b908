#include "dsl/diagnostic.h"

#include <algorithm>

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

/// Characters shown on each side of the caret; generated programs have very long lines.
constexpr std::uint32_t kContext = 100;

std::string_view line_of(std::string_view source, std::uint32_t line) {
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  for (; line > 1; --line) {
    const std::size_t end = source.find('\n');
    if (end == std::string_view::npos) return {};
    source.remove_prefix(end + 1);
  }
  source = source.substr(0, source.find('\n'));
  if (source.ends_with('\r')) source.remove_suffix(1);
  return source;
}

std::string excerpt(std::string_view line, std::uint32_t caret_column) {
  std::string shown = caret_column > kContext ? "..." : "";
  std::string padding(shown.size(), ' ');
  std::uint32_t column = 0;
  for (const char byte : line) {
    const bool starts_character = !is_utf8_continuation(byte);
    if (starts_character) ++column;
    if (column + kContext <= caret_column) continue;
    if (column > caret_column + kContext) {
      shown += "...";
      break;
    }
    const bool is_control = (static_cast<unsigned char>(byte) < ' ' && byte != '\t') || byte == '\x7F';
    shown += is_control ? '?' : byte;
    if (starts_character && column < caret_column) padding += byte == '\t' ? '\t' : ' ';
  }
  return concat("\n  ", shown, "\n  ", padding, "^");
}

}  // namespace

std::string render(const Diagnostic& diagnostic, std::string_view source, std::string_view file) {
  const auto [line, column] = diagnostic.position;
  std::string text = file.empty() ? "" : concat(file, ":");
  if (line != 0) text += concat(line, ":", column, ":");
  if (!text.empty()) text += ' ';
  text += concat(diagnostic.severity == Severity::Error ? "error: " : "warning: ", diagnostic.message);
  if (const std::string_view shown = line_of(source, line); line != 0 && !shown.empty()) text += excerpt(shown, column);
  if (!diagnostic.hint.empty()) text += concat("\n  hint: ", diagnostic.hint);
  return text;
}

}  // namespace lanewise::dsl
