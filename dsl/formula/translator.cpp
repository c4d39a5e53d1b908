#include "dsl/formula/translator.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "dsl/chain.h"
#include "dsl/check/number.h"
#include "dsl/formula/functions.h"
#include "dsl/formula/numpy_operators.h"
#include "dsl/formula/promotion.h"
#include "dsl/formula/python_operators.h"
#include "dsl/habits.h"
#include "dsl/text.h"

// `translate` recurses as deep as `kMaxDepth`, so all else is kept out of line, and out of its frame.
namespace lanewise::dsl::formula {
namespace {

using syntax::Node;
using syntax::NodeKind;

bool is_division(const Node& node) {
  const bool is_operator =
      node.op == TokenKind::Slash || node.op == TokenKind::SlashSlash || node.op == TokenKind::Percent;
  return is_operator || node.text == "div_floor" || node.text == "mod_floor";
}

bool has_division(const Node& node) { return any_node(node, is_division); }

bool is_where(const Node& node) { return node.kind == NodeKind::Call && node.text == "where" && node.args.size() == 3; }

bool has_division_under_where(const Node& node) {
  if (is_where(node)) return has_division(node);
  bool found = false;
  for_each_operand(node, [&](const Node& operand) { found = found || has_division_under_where(operand); });
  return found;
}

/// Whether the translation of `node` may hold copies of conditions: those around it, or its own.
bool holds_guards(const Node& node, const Guard& guard) {
  if (guard.keeps_everything()) return has_division_under_where(node);
  return guard.has_conditions() && has_division(node);
}

}  // namespace

Translator::Translator(Builder& build, std::span<const Operand> operands) : build_(build) {
  for (const Operand& operand : operands) operands_.emplace(operand.name, &operand);
}

Value Translator::translate(const Node& node, const Guard& guard) {
  if (node.kind == NodeKind::Conditional) return conditional(node, guard);
  if (inner_link(node) != nullptr) return operator_chain(node, guard);
  if (is_where(node)) return where(node, guard);
  if (node.kind == NodeKind::Call && takes_whole_array(node.text, node.args.size())) return of_whole_array(node, guard);
  std::vector<Value> args(node.args.size());
  for (std::size_t index = 0; index < args.size(); ++index) args[index] = translate(*node.args[index], guard);
  return combine(node, args, guard);
}

[[gnu::noinline]] Value Translator::combine(const Node& node, std::span<Value> args, const Guard& guard) {
  build_.move_to(node.position);
  switch (node.kind) {
    case NodeKind::Integer:
    case NodeKind::Float:
    case NodeKind::Bool: return constant(node.text);
    case NodeKind::Name: return name(node.text);
    case NodeKind::Conversion:
    case NodeKind::Saturate: return conversion(node, args);
    case NodeKind::Call: return call_function(build_, node.text, args, guard);
    case NodeKind::Unary: return unary(node.op, args[0]);
    case NodeKind::Binary: return binary(node.op, args[0], args[1], guard);
    case NodeKind::Index: return index(node, args);
    case NodeKind::Slice:
      for (Value& part : args) part = subscript(part);
      return build_.write(node, Type::Void, args);
    default: return build_.write(node, node.type, {});  // A type's limit, or an omitted bound.
  }
}

Value Translator::name(std::string_view text) {
  if (const auto found = operands_.find(text); found != operands_.end()) {
    const Operand& operand = *found->second;
    if (!operand.literal.empty()) return constant(operand.literal);
    Value value = build_.write({.kind = NodeKind::Name, .text = text}, operand.type, {});
    value.rank = static_cast<std::uint8_t>(operand.rank);
    value.is_weak = operand.is_weak;
    return value;
  }
  if (text == "pi") return build_.real(std::numbers::pi);
  if (text == "inf" || text == "nan") return constant(text);
  if (text == "True" || text == "False") return build_.boolean(text == "True");

  Spelling spelling(text);
  for (const auto& [known, operand] : operands_) spelling.consider(known);
  const std::string similar = spelling.hint();
  build_.refuse(concat("unknown name ", quoted(text)), similar.empty() ? hint_for_name(text) : similar);
}

/// `text` passes `is_literal`.
Value Translator::constant(std::string_view text) {
  if (text == "true" || text == "false") return build_.boolean(text == "true");
  if (text.starts_with('-')) return unary(TokenKind::Minus, constant(text.substr(1)));
  if (Lexer(text).next().kind == TokenKind::Integer) return build_.integer(BigInteger::parse(text));
  return build_.real(std::bit_cast<double>(*Number{text, true}.as(Type::F64)));
}

Value Translator::unary(TokenKind op, const Value& a) {
  if (op != TokenKind::Bang) return a.is_weak ? python_unary(build_, op, a) : numpy_unary(build_, op, a);
  build_.require("!", Domain::Bool, a.type);
  if (a.is_constant()) return build_.boolean(a.integer->is_zero());
  const Value opposite = build_.unary(op, a);
  return a.is_weak ? weakened(opposite) : opposite;
}

Value Translator::binary(TokenKind op, const Value& a, const Value& b, const Guard& guard) {
  if (op == TokenKind::AndAnd || op == TokenKind::OrOr) return logical(op, a, b);
  if (a.is_weak && b.is_weak) return python_binary(build_, op, a, b, guard);
  // NumPy turns `a ** 2` into `square(a)`, which for `bool` has a type of its own.
  const bool squares = op == TokenKind::StarStar && b.integer != nullptr && *b.integer == BigInteger(2);
  if (squares && a.type == Type::Bool && a.rank != 0) return build_.convert(a, Type::I8);
  return numpy_binary(build_, op, a, b, guard);
}

Value Translator::logical(TokenKind op, const Value& a, const Value& b) {
  for (const Type type : {a.type, b.type}) build_.require(binary_rule(op).name, Domain::Bool, type);
  if (a.is_constant() && b.is_constant()) return a.integer->is_zero() == (op == TokenKind::AndAnd) ? a : b;
  const Value result = build_.binary(op, build_.typed(a), build_.typed(b));
  return a.is_weak && b.is_weak ? weakened(result) : result;
}

Value Translator::conversion(const Node& node, Values args) {
  if (args.size() != 1) build_.refuse(concat("a conversion takes 1 argument, not ", args.size()));
  if (node.kind == NodeKind::Conversion) return build_.convert(args[0], node.type);
  const Value operand = build_.wrapped(build_.typed(args[0]));
  return build_.write(node, node.type, {&operand, 1});
}

Value Translator::index(const Node& node, std::span<Value> args) {
  args[0] = build_.typed(args[0]);
  const bool is_view = args[0].node->kind == NodeKind::Name || args[0].node->kind == NodeKind::Index;
  if (args[0].rank != 0 && !is_view) {
    build_.refuse("a computed array cannot be indexed", "index its operands instead: `x[1:] + y[1:]`");
  }
  int rank = args[0].rank;
  for (Value& arg : args.subspan(1)) {
    arg = subscript(arg);
    if (arg.node->kind != NodeKind::Slice) rank += arg.rank - 1;
  }
  Value result = build_.write({.kind = NodeKind::Index, .text = node.text}, args[0].type, args);
  result.rank = static_cast<std::uint8_t>(std::clamp(rank, 0, kMaxRank));
  return result;
}

Value Translator::subscript(const Value& value) {
  return is_integer(value.type) ? build_.promote(value, Type::I64) : build_.typed(value);
}

[[gnu::noinline]] Value Translator::operator_chain(const Node& outermost, const Guard& guard) {
  const Chain chain(outermost);
  std::vector<Value> args(2);
  args[0] = translate(chain.innermost(), guard);
  for (const Node* link : chain.links()) {
    args[1] = translate(*link->args[1], guard);
    args[0] = combine(*link, args, guard);
  }
  return args[0];
}

/// A whole chain of `?:`. What a constant condition rules out is not translated.
[[gnu::noinline]] Value Translator::conditional(const Node& outermost, const Guard& guard) {
  std::vector<const Node*> arms;
  std::vector<Value> stack;  // A condition and a value for each of `arms`.
  const Node* rest = &outermost;
  for (; rest->kind == NodeKind::Conditional; rest = rest->args[2]) {
    stack.push_back(translate(*rest->args[0], guard));
    if (!stack.back().is_constant() || stack.back().type != Type::Bool) {
      arms.push_back(rest);
      stack.push_back(translate(*rest->args[1], guard));
      continue;
    }
    const bool is_taken = !stack.back().integer->is_zero();
    stack.pop_back();
    if (is_taken) break;
  }
  stack.push_back(translate(rest->kind == NodeKind::Conditional ? *rest->args[1] : *rest, guard));
  for (; !arms.empty(); arms.pop_back()) {
    const std::span<Value> args = std::span(stack).last(3);
    args[0] = choose(*arms.back(), args);
    stack.resize(stack.size() - 2);
  }
  return stack[0];
}

[[gnu::noinline]] Value Translator::choose(const Node& node, Values args) {
  build_.move_to(node.position);
  const Type type = common_type(args[1], args[2]);
  const std::array operands{build_.typed(args[0]), build_.promote(args[1], type), build_.promote(args[2], type)};
  const Value result = build_.write(node, type, operands);
  return args[1].is_weak && args[2].is_weak ? weakened(result) : result;
}

[[gnu::noinline]] Value Translator::where(const Node& node, const Guard& guard) {
  const Value condition = translate(*node.args[0], guard);
  // The sides' guards get a condition without guards of its own. Otherwise each nested `where` would double them.
  const Value plain =
      holds_guards(*node.args[0], guard) ? translate(*node.args[0], Guard::keeping_nothing(build_)) : condition;
  build_.move_to(node.position);
  const Value chosen = build_.convert(plain, Type::Bool);
  const Guard if_true = guard.narrowed(build_, chosen);
  const Guard if_false = guard.narrowed(build_, build_.unary(TokenKind::Bang, chosen));
  std::array args{condition, translate(*node.args[1], if_true), translate(*node.args[2], if_false)};
  return combine(node, args, guard);
}

[[gnu::noinline]] Value Translator::of_whole_array(const Node& node, const Guard& guard) {
  build_.move_to(node.position);
  const Guard pooled = guard.pooled(build_);
  std::vector<Value> args;
  for (const Node* arg : node.args) args.push_back(translate(*arg, pooled));
  return combine(node, args, guard);
}

}  // namespace lanewise::dsl::formula
