#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "dsl/diagnostic.h"
#include "dsl/type.h"

namespace lanewise::dsl {

enum class TokenKind : std::uint8_t {
  // clang-format off
  End, Name, TypeName, Integer, Float, Character, String,
  // Text that is no token. The parser words the error.
  BadCharacter, BadNumber, BadQuote, SlashComment,
  // Reserved words.
  Kernel, Fast, Fn, Extern, Const, Let, Var, Mut, Out, For, In, Step, While, If, Else, Break, Continue, Return,
  Assert, Unreachable, True, False,
  LeftParen, RightParen, LeftBracket, RightBracket, LeftBrace, RightBrace,
  Comma, Semicolon, Colon, Question, Arrow, Dot, DotDot, Ellipsis, Bang, Tilde,
  Assign, CompoundAssign,
  // Binary operators.
  StarStar, Star, At, Slash, SlashSlash, Percent, Plus, Minus, ShiftLeft, ShiftRight, Ampersand, Caret, Bar,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, AndAnd, OrOr,
  // clang-format on
};

constexpr bool is_reserved(TokenKind kind) {
  return kind == TokenKind::TypeName || (kind >= TokenKind::Kernel && kind <= TokenKind::False);
}

struct Token {
  TokenKind kind = TokenKind::End;
  TokenKind op = TokenKind::End;  // The operator of a `CompoundAssign`.
  Type type = Type::Void;         // Of a `TypeName`.
  bool starts_line = false;       // Whether a newline ends a statement is the parser's to say.
  Position position;
  std::string_view text;
};

/// A formula is written as in Python: `//` always divides, `+` can be a prefix, `step` or `var` is just a name, and
/// a name may hold more than ASCII.
enum class Dialect : std::uint8_t { Kernel, Formula };

/// Splits source text into tokens, on demand.
class Lexer {
 public:
  explicit Lexer(std::string_view source, std::uint32_t first_line = 1, Dialect dialect = Dialect::Kernel);

  Token next();
  Dialect dialect() const { return dialect_; }

 private:
  char peek(std::size_t ahead = 0) const { return offset_ + ahead < source_.size() ? source_[offset_ + ahead] : '\0'; }
  bool accept(char expected);
  bool skip_space();
  void skip_line();
  void skip_character();
  bool skip_digits(int base);
  void scan_word(Token& token);
  TokenKind scan_number();
  TokenKind scan_quoted(char quote);
  TokenKind scan_symbol(const Token& token, std::size_t gap);
  bool slashes_look_like_comment(const Token& token, std::size_t gap) const;

  std::string_view source_;
  std::size_t offset_ = 0;
  std::uint32_t line_;
  Dialect dialect_;
  std::size_t column_origin_ = 0;  // The line's start, moved on by each byte that is not a character of its own.
};

/// Takes one byte or escape sequence off the front of the inside of a quoted token. Nothing if it is a bad escape.
std::optional<char> take_unescaped(std::string_view& text);

}  // namespace lanewise::dsl
