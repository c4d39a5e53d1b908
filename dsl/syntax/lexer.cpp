#include "dsl/syntax/lexer.h"

#include <charconv>
#include <utility>

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

using enum TokenKind;

constexpr std::pair<std::string_view, TokenKind> kReservedWords[] = {
    {"kernel", Kernel}, {"fast", Fast},         {"fn", Fn},         {"extern", Extern}, {"const", Const},
    {"let", Let},       {"var", Var},           {"mut", Mut},       {"out", Out},       {"for", For},
    {"in", In},         {"step", Step},         {"while", While},   {"if", If},         {"else", Else},
    {"break", Break},   {"continue", Continue}, {"return", Return}, {"assert", Assert}, {"unreachable", Unreachable},
    {"true", True},     {"false", False}};

/// The values, and the words of Python's expressions, whose errors come with hints.
constexpr bool is_reserved_in_formulas(TokenKind kind) {
  return kind == True || kind == False || kind == If || kind == Else || kind == For || kind == In;
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool starts_name(char c) { return (lower_case(c) >= 'a' && lower_case(c) <= 'z') || c == '_'; }
constexpr bool continues_name(char c) { return starts_name(c) || is_digit(c); }

constexpr bool is_digit(char c, int base) {
  if (base == 16 && lower_case(c) >= 'a' && lower_case(c) <= 'f') return true;
  return is_digit(c) && c - '0' < base;
}

}  // namespace

Lexer::Lexer(std::string_view source, std::uint32_t first_line, Dialect dialect)
    : source_(source), line_(first_line), dialect_(dialect) {
  if (source_.starts_with(kByteOrderMark)) source_.remove_prefix(kByteOrderMark.size());
}

Token Lexer::next() {
  Token token;
  const std::size_t previous_end = offset_;
  token.starts_line = skip_space();
  token.position = {line_, static_cast<std::uint32_t>(offset_ - column_origin_ + 1)};
  const std::size_t start = offset_;
  const char first = peek();
  if (offset_ == source_.size()) {
    token.kind = End;
  } else if (starts_name(first) || (dialect_ == Dialect::Formula && !is_ascii(first))) {
    scan_word(token);
  } else if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
    token.kind = scan_number();
  } else if (first == '"' || first == '\'') {
    token.kind = scan_quoted(first);
  } else {
    token.kind = scan_symbol(token, start - previous_end);
    if (token.kind >= StarStar && token.kind <= Bar && accept('='))
      token.op = std::exchange(token.kind, CompoundAssign);
  }
  token.text = source_.substr(start, offset_ - start);
  return token;
}

bool Lexer::accept(char expected) {
  if (peek() != expected) return false;
  ++offset_;
  return true;
}

/// Says whether it passed a newline.
bool Lexer::skip_space() {
  const std::uint32_t line = line_;
  while (true) {
    const char c = peek();
    if (c == ' ' || c == '\t' || c == '\r') {
      ++offset_;
    } else if (c == '\n') {
      column_origin_ = ++offset_;
      ++line_;
    } else if (c == '#') {
      skip_line();
    } else {
      return line_ != line;
    }
  }
}

void Lexer::skip_line() { offset_ = std::min(source_.find('\n', offset_), source_.size()); }

void Lexer::skip_character() {
  for (++offset_; is_utf8_continuation(peek()); ++offset_) ++column_origin_;
}

bool Lexer::skip_digits(int base) {
  if (!is_digit(peek(), base)) return false;
  while (is_digit(peek(), base) || peek() == '_') ++offset_;
  return true;
}

void Lexer::scan_word(Token& token) {
  const std::size_t start = offset_;
  while (continues_name(peek())) ++offset_;
  while (dialect_ == Dialect::Formula && (continues_name(peek()) || !is_ascii(peek()))) skip_character();
  const std::string_view word = source_.substr(start, offset_ - start);
  const auto is_word = [&](std::string_view text) { return text[0] == word[0] && text == word; };
  token.kind = Name;
  if (word.size() == 1) return;
  for (const auto& [text, kind] : kReservedWords) {
    if (is_word(text) && (dialect_ == Dialect::Kernel || is_reserved_in_formulas(kind))) token.kind = kind;
  }
  for (int index = 0; index <= static_cast<int>(Type::F64); ++index) {  // The storage types' names are not reserved.
    if (!is_word(name_of(static_cast<Type>(index)))) continue;
    token.kind = TypeName;
    token.type = static_cast<Type>(index);
  }
}

TokenKind Lexer::scan_number() {
  int base = 10;
  if (peek() == '0' && lower_case(peek(1)) == 'x') base = 16;
  if (peek() == '0' && lower_case(peek(1)) == 'b') base = 2;
  if (base != 10) offset_ += 2;

  TokenKind kind = Integer;
  bool well_formed = skip_digits(base);
  if (base != 2 && peek() == '.' && peek(1) != '.') {
    ++offset_;
    kind = Float;
    well_formed |= skip_digits(base);
  }
  if (base != 2 && lower_case(peek()) == (base == 16 ? 'p' : 'e')) {
    offset_ += peek(1) == '+' || peek(1) == '-' ? 2 : 1;
    kind = Float;
    well_formed &= skip_digits(10);
  }
  for (; continues_name(peek()); ++offset_) well_formed = false;
  return well_formed ? kind : BadNumber;
}

TokenKind Lexer::scan_quoted(char quote) {
  ++offset_;
  const auto at_line_end = [&] { return offset_ == source_.size() || peek() == '\n'; };
  while (!accept(quote)) {
    accept('\\');
    if (at_line_end()) return BadQuote;
    skip_character();
  }
  return quote == '"' ? String : Character;
}

/// Just after `//`, which `gap` bytes of space precede. A comment in C's style must not pass for a division, so the
/// operator cannot start or end a line, or stand apart from its left side as a trailing comment does.
bool Lexer::slashes_look_like_comment(const Token& token, std::size_t gap) const {
  if (dialect_ == Dialect::Formula) return false;
  if (token.starts_line) return true;
  if (peek() == '=') return false;
  std::size_t gap_after = 0;
  while (peek(gap_after) == ' ' || peek(gap_after) == '\t') ++gap_after;
  const char next = peek(gap_after);
  if (next == '\0' || next == '\r' || next == '\n' || next == '#') return true;
  const bool follows_tab = gap > 0 && source_[offset_ - 3] == '\t';
  return follows_tab || (gap > 1 && gap > gap_after);
}

TokenKind Lexer::scan_symbol(const Token& token, std::size_t gap) {
  const char first = peek();
  skip_character();
  switch (first) {
    case '(': return LeftParen;
    case ')': return RightParen;
    case '[': return LeftBracket;
    case ']': return RightBracket;
    case '{': return LeftBrace;
    case '}': return RightBrace;
    case ',': return Comma;
    case ';': return Semicolon;
    case ':': return Colon;
    case '?': return Question;
    case '~': return Tilde;
    case '+': return Plus;
    case '%': return Percent;
    case '^': return Caret;
    case '@': return At;
    case '.':
      if (!accept('.')) return Dot;
      return accept('.') ? Ellipsis : DotDot;
    case '-': return accept('>') ? Arrow : Minus;
    case '*': return accept('*') ? StarStar : Star;
    case '&': return accept('&') ? AndAnd : Ampersand;
    case '|': return accept('|') ? OrOr : Bar;
    case '=': return accept('=') ? Equal : Assign;
    case '!': return accept('=') ? NotEqual : Bang;
    case '<':
      if (accept('<')) return ShiftLeft;
      return accept('=') ? LessEqual : Less;
    case '>':
      if (accept('>')) return ShiftRight;
      return accept('=') ? GreaterEqual : Greater;
    case '/':
      if (peek() != '/' && peek() != '*') return Slash;
      if (accept('/') && !slashes_look_like_comment(token, gap)) return SlashSlash;
      skip_line();
      return SlashComment;
    default: return BadCharacter;
  }
}

std::optional<char> take_unescaped(std::string_view& text) {
  const auto take = [&](std::size_t count) {
    const std::string_view taken = text.substr(0, count);
    text.remove_prefix(taken.size());
    return taken;
  };
  if (!text.starts_with('\\')) return take(1)[0];
  const char code = take(2).back();
  switch (code) {
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case '0': return '\0';
    case '\\':
    case '\'':
    case '"': return code;
    case 'x': {
      const std::string_view digits = take(2);
      const char* end = digits.data() + digits.size();
      unsigned char byte = 0;
      if (digits.size() != 2 || std::from_chars(digits.data(), end, byte, 16).ptr != end) return std::nullopt;
      return static_cast<char>(byte);
    }
    default: return std::nullopt;
  }
}

}  // namespace lanewise::dsl
