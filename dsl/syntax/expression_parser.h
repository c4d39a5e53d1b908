#pragma once

#include "dsl/arena.h"
#include "dsl/syntax/syntax.h"
#include "dsl/syntax/token_stream.h"

namespace lanewise::dsl::syntax {

/// Parses expressions by precedence climbing. Chains of operators cost no stack.
class ExpressionParser {
 public:
  ExpressionParser(TokenStream& tokens, Arena& arena, Reporter& reporter)
      : tokens_(tokens), arena_(arena), reporter_(reporter) {}

  const Node* expression();
  /// One or more, with commas between.
  Nodes expressions();
  /// What follows an opening bracket, up to and with `closer`. A last comma is allowed.
  Nodes bracketed(TokenKind closer);
  /// The text of the current quoted token, which it passes.
  std::string_view unquote();

 private:
  const Node* binary(int lowest_precedence);
  const Node* unary();
  const Node* postfix();
  const Node* primary();
  const Node* character();
  const Node* after_type_name();
  const Node* subscript();
  const Node* slice_part();
  Node* start(NodeKind kind);
  const Node* finish(Node* node, Nodes args);

  TokenStream& tokens_;
  Arena& arena_;
  Reporter& reporter_;
};

}  // namespace lanewise::dsl::syntax
