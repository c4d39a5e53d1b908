#pragma once

#include <string_view>

#include "dsl/arena.h"
#include "dsl/reporter.h"
#include "dsl/syntax/lexer.h"

namespace lanewise::dsl {

/// The parser's view of the tokens: what comes next, whether the statement goes on, and how to complain.
class TokenStream {
 public:
  /// Thrown after a syntax error has been reported, to where parsing can resume.
  struct Abandon {};

  /// Counts one level of nesting while it lives. Inside brackets, newlines end nothing.
  class Nested {
   public:
    Nested(TokenStream& tokens, bool is_bracket);
    ~Nested();
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    TokenStream& tokens_;
    bool was_in_brackets_;
  };

  TokenStream(std::string_view source, std::uint32_t first_line, Reporter& reporter, Dialect dialect = Dialect::Kernel);

  Dialect dialect() const { return lexer_.dialect(); }
  const Token& current() const { return current_; }
  const Token& previous() const { return previous_; }
  Token after_current() const { return Lexer(lexer_).next(); }
  bool at(TokenKind kind) const { return current_.kind == kind; }
  /// Whether a newline before the current token ends the statement.
  bool line_ended() const { return current_.starts_line && !in_brackets_; }
  /// Whether the statement goes on, with a token of this kind.
  bool continues_with(TokenKind kind) const { return at(kind) && !line_ended(); }

  void advance();
  bool accept(TokenKind kind);
  bool accept_on_line(TokenKind kind) { return !line_ended() && accept(kind); }
  /// `what` completes "expected ...".
  void expect(TokenKind kind, std::string_view what, std::string_view hint = {});

  /// Reports that the current token is not `what`. A hint about a habit from another language comes before `hint`.
  [[noreturn]] void fail_expecting(std::string_view what, std::string_view hint = {});
  [[noreturn]] void fail(Position position, std::string_view message, std::string_view hint = {});

 private:
  void fail_if_bad_token();

  Lexer lexer_;
  Reporter& reporter_;
  Token current_;
  Token previous_;
  std::uint32_t slashes_line_ = 0;  // Of the latest `//`.
  int nesting_ = 0;
  bool in_brackets_ = false;
};

}  // namespace lanewise::dsl
