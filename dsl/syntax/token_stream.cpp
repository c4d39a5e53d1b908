#include "dsl/syntax/token_stream.h"

#include "dsl/habits.h"
#include "dsl/limits.h"
#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

using enum TokenKind;

std::string describe(const Token& token) {
  if (token.kind == End) return "the end of the file";
  if (token.kind == String) return "a string";
  return concat(is_reserved(token.kind) ? "the reserved word " : "", quoted(token.text));
}

std::string describe_character(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first > ' ' && first < 0x7F) return concat("character ", quoted(text));
  std::string bytes = text.size() == 1 ? "byte" : "bytes";
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  for (const unsigned char byte : text.substr(0, 4)) {
    bytes += concat(" 0x", kDigits.substr(byte / 16, 1), kDigits.substr(byte % 16, 1));
  }
  return concat("character (", bytes, ")");
}

std::string_view hint_for_character(std::string_view text) {
  if (text == "\\") return "a line goes on by itself after an operator or a comma, and inside brackets";
  const auto first = static_cast<unsigned char>(text[0]);
  if (first == 0 || first >= 0xFE) return "save the file as UTF-8";
  return first >= 0x80 ? "only comments and messages may hold more than ASCII; retype this character" : "";
}

}  // namespace

TokenStream::Nested::Nested(TokenStream& tokens, bool is_bracket)
    : tokens_(tokens), was_in_brackets_(tokens.in_brackets_) {
  if (tokens.nesting_ == kMaxNesting) {
    tokens.reporter_.refuse(tokens.previous_.position,
                            concat("this is nested too deeply: the limit is ", kMaxNesting, " levels"));
  }
  ++tokens.nesting_;
  tokens.in_brackets_ |= is_bracket;
}

TokenStream::Nested::~Nested() {
  --tokens_.nesting_;
  tokens_.in_brackets_ = was_in_brackets_;
}

TokenStream::TokenStream(std::string_view source, std::uint32_t first_line, Reporter& reporter, Dialect dialect)
    : lexer_(source, first_line, dialect), reporter_(reporter), current_(lexer_.next()) {}

void TokenStream::advance() {
  if (at(SlashSlash)) slashes_line_ = current_.position.line;
  previous_ = current_;
  current_ = lexer_.next();
}

bool TokenStream::accept(TokenKind kind) {
  if (!at(kind)) return false;
  advance();
  return true;
}

void TokenStream::expect(TokenKind kind, std::string_view what, std::string_view hint) {
  if (!accept(kind)) fail_expecting(what, hint);
}

void TokenStream::fail_if_bad_token() {
  const Position position = current_.position;
  const std::string_view text = current_.text;
  switch (current_.kind) {
    case BadCharacter: fail(position, concat("unexpected ", describe_character(text)), hint_for_character(text));
    case BadNumber:
      fail(position, concat(quoted(text), " is not a number"),
           "numbers take no suffix, since their type comes from their context; a product needs `*`");
    case BadQuote: fail(position, "this quote is not closed on its line");
    case SlashComment:
      if (text[1] == '*') fail(position, "`/*` is not part of the language", "comments start with `#`");
      fail(position, "this `//` is placed like a comment",
           "comments start with `#`; to divide, write `a // b` on one line, with one space on each side");
    default: break;
  }
}

void TokenStream::fail_expecting(std::string_view what, std::string_view hint) {
  fail_if_bad_token();
  if (at(TokenKind::Dot)) hint = hint_for_member(after_current().text);
  if (const std::string_view habit = hint_for_tokens(previous_, current_); !habit.empty()) hint = habit;
  Position position = current_.position;
  if (at(End) && previous_.position.line != 0) {
    position = previous_.position;
    position.column += static_cast<std::uint32_t>(previous_.text.size());
  }
  fail(position, concat("expected ", what, ", found ", describe(current_)), hint);
}

void TokenStream::fail(Position position, std::string_view message, std::string_view hint) {
  const bool may_be_comment = position.line == slashes_line_ || at(SlashSlash) || current_.op == SlashSlash;
  if (may_be_comment && !at(SlashComment)) {
    reporter_.error(position, message, concat(kCommentHint, hint.empty() ? "" : "; otherwise, ", hint));
  } else {
    reporter_.error(position, message, hint);
  }
  throw Abandon{};
}

}  // namespace lanewise::dsl
