#include "dsl/syntax/expression_parser.h"

#include <algorithm>
#include <ranges>

#include "dsl/text.h"

namespace lanewise::dsl::syntax {
namespace {

using enum TokenKind;

constexpr int kComparison = 3;

/// 0 for what is no binary operator. `**` binds tighter than the unary ones, and is parsed with them.
constexpr int precedence_of(TokenKind kind) {
  if (kind >= Equal && kind <= GreaterEqual) return kComparison;
  switch (kind) {
    case OrOr: return 1;
    case AndAnd: return 2;
    case Bar: return 4;
    case Caret: return 5;
    case Ampersand: return 6;
    case ShiftLeft:
    case ShiftRight: return 7;
    case Plus:
    case Minus: return 8;
    case Star:
    case At:
    case Slash:
    case SlashSlash:
    case Percent: return 9;
    default: return 0;
  }
}

/// Empty if arrays have no such method.
std::string_view function_for_method(std::string_view name) {
  if (name == "min") return "amin";  // Whose second argument is the axis.
  if (name == "max") return "amax";
  constexpr std::string_view kSameName[] = {"sum", "prod", "cumsum", "mean",   "var", "std",
                                            "any", "all",  "argmin", "argmax", "clip"};
  return std::ranges::count(kSameName, name) != 0 ? name : "";
}

}  // namespace

/// A node for the current token, which it passes.
Node* ExpressionParser::start(NodeKind kind) {
  const Token& token = tokens_.current();
  Node* node = arena_.make(
      Node{.kind = kind, .op = token.kind, .type = token.type, .position = token.position, .text = token.text});
  tokens_.advance();
  return node;
}

const Node* ExpressionParser::finish(Node* node, Nodes args) {
  node->args = args;
  for (const Node* arg : args) {
    const bool shares_level = arg == inner_link(*node) && inner_link(*arg) != nullptr;
    node->depth = std::max<std::uint16_t>(node->depth, arg->depth + (shares_level ? 0 : 1));
  }
  if (node->depth > kMaxDepth) reporter_.refuse_depth(node->position);
  return node;
}

const Node* ExpressionParser::expression() {
  struct Arm {
    Node* node;
    const Node* condition;
    const Node* value;
  };
  ArenaList<Arm> arms(arena_);
  const Node* last = binary(1);
  while (tokens_.continues_with(Question)) {
    Node* node = start(NodeKind::Conditional);
    const TokenStream::Nested nested(tokens_, false);
    arms.push_back({node, last, expression()});
    tokens_.expect(Colon, "`:` and the other value");
    last = binary(1);
  }
  for (const Arm& arm : arms.span() | std::views::reverse) {
    last = finish(arm.node, arena_.list({arm.condition, arm.value, last}));
  }
  return last;
}

Nodes ExpressionParser::expressions() {
  ArenaList<const Node*> list(arena_);
  list.push_back(expression());
  while (tokens_.accept_on_line(Comma)) list.push_back(expression());
  return list.span();
}

Nodes ExpressionParser::bracketed(TokenKind closer) {
  const TokenStream::Nested nested(tokens_, true);
  ArenaList<const Node*> list(arena_);
  while (!tokens_.at(closer)) {
    list.push_back(closer == RightParen ? argument() : expression());
    if (!tokens_.accept(Comma)) break;
  }
  tokens_.expect(closer, closer == RightParen ? "`,` or `)`" : "`,` or `]`");
  return list.span();
}

const Node* ExpressionParser::argument() {
  argument_start_ = tokens_.current().text.data();
  const Node* value = expression();
  if (value->kind != NodeKind::Name || !tokens_.accept(Assign)) return value;
  Node* keyword = arena_.make(Node{.kind = NodeKind::Keyword, .position = value->position, .text = value->text});
  argument_start_ = tokens_.current().text.data();
  return finish(keyword, arena_.list({expression()}));
}

const Node* ExpressionParser::binary(int lowest_precedence) {
  const Node* left = unary();
  int previous = 0;
  while (!tokens_.line_ended()) {
    const int precedence = precedence_of(tokens_.current().kind);
    if (precedence < lowest_precedence) break;
    if (precedence == kComparison && previous == kComparison) {
      const bool is_formula = tokens_.dialect() == Dialect::Formula;  // Its operands are mostly arrays.
      tokens_.fail(tokens_.current().position, "comparisons do not chain",
                   is_formula ? "write `(a < b) & (b < c)`" : "write `a < b && b < c`");
    }
    Node* node = start(NodeKind::Binary);
    left = finish(node, arena_.list({left, binary(precedence + 1)}));
    previous = precedence;
  }
  return left;
}

const Node* ExpressionParser::unary() {
  const bool is_plus = tokens_.at(Plus) && tokens_.dialect() == Dialect::Formula;
  if (is_plus || tokens_.at(Minus) || tokens_.at(Bang) || tokens_.at(Tilde)) {
    Node* node = start(NodeKind::Unary);
    const TokenStream::Nested nested(tokens_, false);
    return finish(node, arena_.list({unary()}));
  }
  const Node* base = postfix();
  if (!tokens_.continues_with(StarStar)) return base;
  Node* node = start(NodeKind::Binary);
  const TokenStream::Nested nested(tokens_, false);
  return finish(node, arena_.list({base, unary()}));
}

const Node* ExpressionParser::postfix() {
  const char* first = tokens_.current().text.data();
  const Node* array = primary();
  while (true) {
    if (tokens_.continues_with(LeftBracket)) {
      array = index(array, first);
    } else if (tokens_.continues_with(Dot) && tokens_.after_current().text == "T") {
      tokens_.advance();
      Node* node = start(NodeKind::Transpose);
      node->position = array->position;
      array = finish(node, arena_.list({array}));
    } else if (tokens_.continues_with(Dot) && !function_for_method(tokens_.after_current().text).empty()) {
      array = method(array);
    } else {
      return array;
    }
  }
}

/// A call of the built-in function, whatever else has its name.
[[gnu::noinline]] const Node* ExpressionParser::method(const Node* array) {
  tokens_.advance();
  Node* call = start(NodeKind::Call);
  call->text = function_for_method(call->text);
  call->is_method = true;
  tokens_.expect(LeftParen, "`(` after a method's name");
  ArenaList<const Node*> args(arena_);
  args.push_back(array);
  for (const Node* arg : bracketed(RightParen)) args.push_back(arg);
  return finish(call, args.span());
}

/// `first` is where the text of `array` starts.
const Node* ExpressionParser::index(const Node* array, const char* first) {
  Node* node = start(NodeKind::Index);
  node->position = array->position;
  const TokenStream::Nested nested(tokens_, true);
  ArenaList<const Node*> args(arena_);
  args.push_back(array);
  args.push_back(subscript());
  while (tokens_.accept(Comma) && !tokens_.at(RightBracket)) args.push_back(subscript());
  tokens_.expect(RightBracket, "`,` or `]`", tokens_.at(DotDot) ? "a slice is written `x[a:b]`" : "");
  node->text = {first, tokens_.previous().text.data() + 1};
  return finish(node, args.span());
}

const Node* ExpressionParser::subscript() {
  if (tokens_.at(Ellipsis)) return start(NodeKind::Ellipsis);
  const Node* first = tokens_.at(Colon) ? slice_part() : expression();
  if (!tokens_.at(Colon)) return first;
  Node* node = start(NodeKind::Slice);
  const Node* stop = slice_part();
  const bool has_step = tokens_.accept(Colon);
  const Node* step = has_step ? slice_part() : arena_.make(Node{});
  return finish(node, arena_.list({first, stop, step}));
}

const Node* ExpressionParser::slice_part() {
  const bool is_omitted = tokens_.at(Colon) || tokens_.at(Comma) || tokens_.at(RightBracket);
  return is_omitted ? arena_.make(Node{}) : expression();
}

const Node* ExpressionParser::primary() {
  switch (tokens_.current().kind) {
    case Integer: return start(NodeKind::Integer);
    case Float: return start(NodeKind::Float);
    case True:
    case False: return start(NodeKind::Bool);
    case Character: return character();
    case Var:  // The variance.
      if (tokens_.after_current().kind != LeftParen) tokens_.fail_expecting("a value");
      [[fallthrough]];
    case TypeName:
    case Name: {
      if (at_conversion_or_limit()) return after_type_name();
      Node* node = start(NodeKind::Name);
      if (!tokens_.accept_on_line(LeftParen)) return node;
      node->kind = NodeKind::Call;
      return finish(node, bracketed(RightParen));
    }
    case LeftParen: return parenthesized();
    case LeftBracket:
      tokens_.fail_expecting("a value",
                             "a list goes in a table, which has one dimension: `const T: f64[3] = [1, 2, 3]`");
    case Plus: tokens_.fail_expecting("a value", "there is no unary `+`");
    default: tokens_.fail_expecting("a value");
  }
}

const Node* ExpressionParser::parenthesized() {
  const bool may_be_tuple = tokens_.current().text.data() == argument_start_;
  const Position position = tokens_.current().position;
  tokens_.advance();
  const TokenStream::Nested nested(tokens_, true);
  const Node* inner = expression();
  if (may_be_tuple && tokens_.at(Comma)) {
    ArenaList<const Node*> values(arena_);
    values.push_back(inner);
    while (tokens_.accept(Comma) && !tokens_.at(RightParen)) values.push_back(expression());
    inner = finish(arena_.make(Node{.kind = NodeKind::Tuple, .position = position}), values.span());
  }
  tokens_.expect(RightParen, "`)`", tokens_.at(Comma) ? "several values take no parentheses: `return a, b`" : "");
  return inner;
}

Type ExpressionParser::named_type() const {
  const Token& token = tokens_.current();
  if (token.kind != Name) return token.type;
  const auto variable = std::ranges::find(type_variables, token.text);
  if (variable != type_variables.end()) return type_variable(variable - type_variables.begin());
  for (const Type storage : {Type::F16, Type::BF16, Type::Bit}) {
    if (token.text == name_of(storage)) return storage;
  }
  return Type::Void;
}

/// A program may have names of its own for storage types, so `f16(x)` stays a call. A formula's operand may be called
/// like any type.
[[gnu::noinline]] bool ExpressionParser::at_conversion_or_limit() const {
  const Type type = named_type();
  if (type == Type::Void || type == Type::Bit) return false;
  if (!is_half(type) && tokens_.dialect() == Dialect::Kernel) return true;
  TokenStream ahead = tokens_;
  ahead.advance();
  if (!ahead.at(Dot)) return ahead.at(LeftParen) && !is_half(type);
  ahead.advance();
  const std::string_view member = ahead.current().text;
  return member != "T" && (function_for_method(member).empty() || ahead.after_current().kind != LeftParen);
}

[[gnu::noinline]] const Node* ExpressionParser::character() {
  const Position position = tokens_.current().position;
  const std::string_view text = unquote();
  if (text.size() != 1) {
    tokens_.fail(position, "a character literal holds one ASCII character or one escape",
                 "messages take double quotes, and any byte can be written as '\\xE9'");
  }
  const std::string_view code = arena_.copy(concat(static_cast<unsigned char>(text[0])));
  return arena_.make(Node{.kind = NodeKind::Integer, .position = position, .text = code});
}

std::string_view ExpressionParser::unquote() {
  const Token& token = tokens_.current();
  ArenaList<char> text(arena_);
  for (std::string_view rest = token.text.substr(1, token.text.size() - 2); !rest.empty();) {
    const std::optional<char> next = take_unescaped(rest);
    if (!next) tokens_.fail(token.position, "unknown escape", R"(the escapes are \n \r \t \0 \\ \' \" and \xHH)");
    text.push_back(*next);
  }
  tokens_.advance();
  return {text.span().data(), text.size()};
}

const Node* ExpressionParser::after_type_name() {
  const Type type = named_type();
  Node* node = start(NodeKind::Conversion);
  node->type = type;
  if (tokens_.accept(Dot)) {
    const std::string_view member = tokens_.current().text;
    if (member == "min" || member == "max") {
      node->kind = member == "min" ? NodeKind::TypeMin : NodeKind::TypeMax;
      tokens_.advance();
      return node;
    }
    if (member != "saturate") tokens_.fail_expecting("`min`, `max` or `saturate`");
    node->kind = NodeKind::Saturate;
    tokens_.advance();
  }
  tokens_.expect(LeftParen, "`(` after a type", "a conversion looks like a call: `f64(x)`");
  return finish(node, bracketed(RightParen));
}

}  // namespace lanewise::dsl::syntax
