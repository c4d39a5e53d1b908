#include "dsl/syntax/quotation.h"

#include "dsl/syntax/lexer.h"

namespace lanewise::dsl {
namespace {

constexpr std::size_t kLongest = 60;
constexpr std::size_t kKeptAtEachEnd = 24;

std::string joined_tokens(std::string_view text) {
  std::string line;
  Lexer lexer(text);
  const char* previous_end = text.data();
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    const bool hugs = line.ends_with('[') || line.ends_with('(') || token.text == "]" || token.text == ")";
    if (token.text.data() != previous_end && !hugs) line += ' ';
    line += token.text;
    previous_end = token.text.data() + token.text.size();
  }
  return line;
}

}  // namespace

std::string on_one_line(std::string_view text) {
  std::string line = text.find('\n') == std::string_view::npos ? std::string(text) : joined_tokens(text);
  if (line.size() > kLongest) line.replace(kKeptAtEachEnd, line.size() - 2 * kKeptAtEachEnd, " ... ");
  return line;
}

}  // namespace lanewise::dsl
