#pragma once

#include <span>
#include <string_view>

#include "dsl/syntax/lexer.h"
#include "dsl/tree.h"

/// A program as written, before names and types mean anything. In a generic item, any type may be a variable.
namespace lanewise::dsl::syntax {

enum class NodeKind : std::uint8_t {
  Integer,  // `text`; a character's is its code in decimal
  Float,
  Bool,
  Name,
  TypeMin,      // `type`.min
  TypeMax,      // `type`.max
  Conversion,   // `type`(args)
  Saturate,     // `type`.saturate(args)
  Call,         // `text`(args)
  Unary,        // `op`
  Binary,       // `op`
  Conditional,  // (condition, a, b)
  Index,        // (array, subscripts...); `text` is all of it, as written
  Slice,        // (start, stop, step)
  Ellipsis,
  NewAxis,  // Only from a formula. A kernel has the name `None`.
  Omitted,
  Transpose,  // (array)
  Keyword,    // `text`=(value), as an argument
  Tuple,      // (values...), as an argument
};

struct Node {
  NodeKind kind = NodeKind::Omitted;
  TokenKind op = TokenKind::End;
  Type type = Type::Void;
  bool ignores_locals = false;  // Of a formula's call: an operand called `max` does not hide the function.
  bool like_numpy = false;      // Of a formula's `Index`: as for `Expr`.
  bool is_method = false;       // Of a call that is written `array.text(...)`.
  std::uint16_t depth = 1;
  Position position;
  std::string_view text;
  std::span<const Node* const> args;
};
using Nodes = std::span<const Node* const>;

/// A formula writes some of its operators as calls.
inline bool is_binary_operator(const Node& node) {
  if (node.kind == NodeKind::Binary) return true;
  return node.ignores_locals && node.args.size() >= 2 && node.args[1]->kind != NodeKind::Keyword;
}

/// A chain (chain.h) is all binary operators, or all `?:`.
inline const Node* inner_link(const Node& node) {
  if (node.kind == NodeKind::Conditional) return node.args[2]->kind == node.kind ? node.args[2] : nullptr;
  return is_binary_operator(node) && is_binary_operator(*node.args[0]) ? node.args[0] : nullptr;
}

struct Dimension {
  const Node* size = nullptr;
  Position position;
  std::string_view text;
};

struct TypeSpec {
  Type element = Type::Void;  // `Void` if none was written.
  std::span<const Dimension> dimensions;
};

/// A parameter, or a name that a statement declares.
struct Declaration {
  std::string_view name;
  Position position;
  Access access = Access::Read;
  TypeSpec type;
};

struct Statement;
using Block = std::span<const Statement>;

/// Laid out as the `Stmt` of the same kind, but a `Let` may declare a scratch array.
struct Statement {
  StmtKind kind = StmtKind::Break;
  bool is_var = false;
  TokenKind op = TokenKind::End;  // Of `place op= value`.
  Position position;
  std::span<const Declaration> names;
  Nodes places;
  Nodes values;
  std::span<const Block> blocks;
  std::string_view text;
};

/// A function or a constant.
struct Item {
  std::string_view name;
  Position position;
  bool is_constant = false;
  bool has_errors = false;  // Only the name is to be trusted.

  FunctionKind kind = FunctionKind::Fn;
  bool fast = false;
  std::span<const std::string_view> type_variables;
  std::span<const Declaration> parameters;
  std::span<const Type> results;
  Block body;
  Position end;  // Of the body.

  TypeSpec type;
  bool is_table = false;
  Nodes values;
};

}  // namespace lanewise::dsl::syntax
