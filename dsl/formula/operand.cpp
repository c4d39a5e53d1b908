#include "dsl/formula/operand.h"

#include "dsl/syntax/lexer.h"

namespace lanewise::dsl::formula {

using enum TokenKind;

bool is_literal(std::string_view text) {
  if (text == "true" || text == "false") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  const Token token = Lexer(text).next();
  return token.text == text && (token.kind == Integer || token.kind == Float || text == "inf" || text == "nan");
}

bool mentions(std::string_view formula, std::string_view name) {
  if (formula.find(name) == std::string_view::npos) return false;
  Lexer lexer(formula, 1, Dialect::Formula);
  TokenKind previous = End;
  for (Token token = lexer.next(); token.kind != End;) {
    const Token next = lexer.next();
    const bool is_word = token.kind == Name || token.kind == TypeName || token.kind == True || token.kind == False;
    if (is_word && token.text == name && previous != Dot && next.kind != LeftParen && next.kind != Assign) return true;
    previous = token.kind;
    token = next;
  }
  return false;
}

}  // namespace lanewise::dsl::formula
