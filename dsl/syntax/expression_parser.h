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
  /// The type that the current token names where a type must stand, or `Void`.
  Type named_type() const;

  /// Those of the item that is being parsed.
  std::span<const std::string_view> type_variables;

 private:
  const Node* binary(int lowest_precedence);
  const Node* unary();
  const Node* postfix();
  const Node* primary();
  const Node* parenthesized();
  const Node* argument();
  const Node* character();
  bool at_conversion_or_limit() const;
  const Node* after_type_name();
  const Node* index(const Node* array, const char* first);
  const Node* method(const Node* array);
  const Node* subscript();
  const Node* slice_part();
  Node* start(NodeKind kind);
  const Node* finish(Node* node, Nodes args);

  TokenStream& tokens_;
  Arena& arena_;
  Reporter& reporter_;
  const char* argument_start_ = nullptr;  // Only there may a tuple stand.
};

}  // namespace lanewise::dsl::syntax
