#include "dsl/formula/translator.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "dsl/chain.h"
#include "dsl/check/number.h"
#include "dsl/check/numpy_calls.h"
#include "dsl/formula/functions.h"
#include "dsl/formula/halves.h"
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
  constexpr std::string_view kFunctions[] = {"div_floor", "mod_floor", "floor_divide", "remainder", "mod", "fmod"};
  return is_operator || std::ranges::count(kFunctions, node.text) != 0;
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
  if (node.kind == NodeKind::Call) return call(node, guard);
  if (node.kind == NodeKind::Index) return index(node, guard);
  if (node.kind == NodeKind::Transpose || node.op == TokenKind::At) return pooling(node, guard);
  return with_operands(node, guard);
}

Value Translator::with_operands(const Node& node, const Guard& guard) {
  std::vector<Value> args(node.args.size());
  for (std::size_t index = 0; index < args.size(); ++index) args[index] = translate(*node.args[index], guard);
  return combine(node, args, guard);
}

/// For an operation whose elements do not lie where those of its operands do.
[[gnu::noinline]] Value Translator::pooling(const Node& node, const Guard& guard) {
  build_.move_to(node.position);
  return with_operands(node, guard.pooled(build_));
}

[[gnu::noinline]] Value Translator::call(const Node& node, const Guard& guard) {
  if (is_where(node)) return where(node, guard);
  if (const ArrayRule* rule = array_rule_for(node)) return of_whole_array(node, *rule, guard);
  if (node.text == "matmul") return pooling(node, guard);
  build_.move_to(node.position);
  if (has_keyword(node)) require_function(build_, node.text);
  return node.text == "clip" ? clip(node, guard) : with_operands(node, guard);
}

[[gnu::noinline]] Value Translator::clip(const Node& node, const Guard& guard) {
  const Node& closed = without_open_bound(node, build_.arena());
  std::vector<Value> args;
  for (const Node* arg : closed.args) args.push_back(translate(*arg, guard));
  build_.move_to(node.position);
  for (std::size_t index = 1; index < args.size(); ++index) {
    const bool is_upper = index == 2 || closed.text == "minimum";
    args[index] = bound_for_clip(build_, args[index], args[0], is_upper);
  }
  return combine(closed, args, guard);
}

[[gnu::noinline]] Value Translator::combine(const Node& node, std::span<Value> args, const Guard& guard) {
  build_.move_to(node.position);
  switch (node.kind) {
    case NodeKind::Integer:
    case NodeKind::Float: return constant(node.text);
    case NodeKind::Bool: return operands_.contains(node.text) ? name(node.text) : constant(node.text);
    case NodeKind::Name: return name(node.text);
    case NodeKind::Conversion:
    case NodeKind::Saturate: return conversion(node, args);
    case NodeKind::Call:
      if (node.text == "f16" || node.text == "bf16") return conversion(node, args);
      [[fallthrough]];
    case NodeKind::Unary:
    case NodeKind::Binary: return in_any_precision(node, args, guard);
    case NodeKind::Transpose: return args[0].rank == 0 ? args[0] : build_.write(node, args[0].type, args);
    case NodeKind::Keyword:
    case NodeKind::Tuple: build_.refuse(misplaced_argument(node));
    default: return build_.write(node, node.type, {});  // A type's limit.
  }
}

Value Translator::in_any_precision(const Node& node, std::span<Value> args, const Guard& guard) {
  const InSinglePrecision single(build_, args.subspan(is_where(node) ? 1 : 0));
  if (node.kind == NodeKind::Unary) return single.rounded(unary(node.op, args[0]));
  if (node.text == "nextafter" && single.rounds())
    build_.refuse("`nextafter` works on f32 and f64, not on 16-bit floats");
  const Value result = node.kind == NodeKind::Binary ? binary(node.op, args[0], args[1], guard)
                                                     : call_function(build_, node.text, args, guard);
  // NumPy has no matrix product of bf16, and takes that of f32.
  const bool is_product = node.op == TokenKind::At || node.text == "matmul";
  return is_product && single.half() == Type::BF16 ? result : single.rounded(result);
}

Value Translator::name(std::string_view text) {
  if (const auto found = operands_.find(text); found != operands_.end()) {
    const Operand& operand = *found->second;
    if (!operand.literal.empty()) return constant(operand.literal);
    Value value =
        build_.write({.kind = NodeKind::Name, .text = text}, operand.type == Type::Bit ? Type::Bool : operand.type, {});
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
  const std::string_view habit =
      std::ranges::all_of(text, is_ascii) ? hint_for_name(text) : "if it holds a sign or a space, retype that in ASCII";
  build_.refuse(concat("unknown name ", quoted(text)), similar.empty() ? habit : similar);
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
  if (node.kind == NodeKind::Call) return build_.convert(args[0], node.text == "f16" ? Type::F16 : Type::BF16);
  if (node.kind == NodeKind::Conversion) return build_.convert(args[0], node.type);
  const Value operand = build_.wrapped(build_.typed(args[0]));
  return build_.write(node, node.type, {&operand, 1});
}

[[gnu::noinline]] Value Translator::index(const Node& node, const Guard& guard) {
  build_.move_to(node.position);
  std::vector<Value> args{build_.typed(translate(*node.args[0], guard.pooled(build_)))};
  int rank = args[0].rank;
  for (const Node* written : node.args.subspan(1)) {
    const Value& arg = args.emplace_back(subscript(*written, guard));
    if (arg.node->kind == NodeKind::NewAxis) ++rank;
    if (arg.type != Type::Void) rank += arg.type == Type::Bool ? 1 - arg.rank : arg.rank - 1;
  }
  build_.move_to(node.position);
  Value result = build_.write({.kind = NodeKind::Index, .like_numpy = true, .text = node.text}, args[0].type, args);
  result.rank = static_cast<std::uint8_t>(std::clamp(rank, 0, kMaxRank));
  return result;
}

bool Translator::is_new_axis(const Node& node) const {
  return node.kind == NodeKind::Name && (is_none(node) || node.text == "newaxis") && !operands_.contains(node.text);
}

/// Its type is `Void` unless it is an index or a mask.
Value Translator::subscript(const Node& node, const Guard& guard) {
  if (is_new_axis(node)) return build_.write({.kind = NodeKind::NewAxis}, Type::Void, {});
  if (node.kind == NodeKind::Ellipsis) return build_.write(node, Type::Void, {});
  if (node.kind == NodeKind::Slice) {
    std::vector<Value> parts;
    for (const Node* part : node.args) parts.push_back(bound(*part, guard));
    build_.move_to(node.position);
    return build_.write(node, Type::Void, parts);
  }
  if (!guard.has_conditions() || !has_division(node)) return bound(node, guard);
  // The trial has no conditions, so it makes no trials of its own.
  const bool is_mask = bound(node, Guard::keeping_nothing(build_)).type == Type::Bool;
  return bound(node, is_mask ? guard.pooled(build_) : guard);
}

Value Translator::bound(const Node& node, const Guard& guard) {
  if (node.kind == NodeKind::Omitted || is_new_axis(node)) return build_.write({}, Type::Void, {});
  const Value value = translate(node, guard);
  // Wrapping would make it count from the end.
  if (value.type == Type::U64)
    return build_.write({.kind = NodeKind::Saturate, .type = Type::I64}, Type::I64, {&value, 1});
  return is_integer(value.type) ? build_.promote(value, Type::I64) : build_.typed(value);
}

[[gnu::noinline]] Value Translator::operator_chain(const Node& outermost, const Guard& guard) {
  const Chain chain(outermost);
  // All that goes into a matrix product is pooled.
  auto products = std::ranges::count(chain.links(), TokenKind::At, &Node::op);
  const Guard pooled = products > 0 ? guard.pooled(build_) : guard;
  std::vector<Value> args(2);
  args[0] = translate(chain.innermost(), pooled);
  for (const Node* link : chain.links()) {
    const Guard& own = products > 0 ? pooled : guard;
    args[1] = translate(*link->args[1], own);
    args[0] = combine(*link, args, own);
    if (link->op == TokenKind::At) --products;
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

[[gnu::noinline]] Value Translator::of_whole_array(const Node& node, const ArrayRule& rule, const Guard& guard) {
  build_.move_to(node.position);
  Value array = starts_with_value(node) ? translate(*node.args[0], guard.pooled(build_)) : Value{};
  build_.move_to(node.position);
  if (array.rank == 0) build_.refuse(concat(quoted(node.text), " takes one array"));
  const auto constant_of = [&](const Node& argument) -> std::optional<std::int64_t> {
    const BigInteger* integer = translate(argument, guard).integer;
    if (integer == nullptr || !integer->fits(Type::I64)) return std::nullopt;
    return static_cast<std::int64_t>(integer->low_bits());
  };
  const std::optional<Along> along = read_along(rule, node, array.rank, build_.reporter(), constant_of);
  if (!along) throw Reporter::GiveUp{};
  build_.move_to(node.position);
  const InSinglePrecision single(build_, {&array, 1});
  return single.rounded(call_on_whole_array(build_, rule, array, *along));
}

}  // namespace lanewise::dsl::formula
