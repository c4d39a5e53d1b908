#include "dsl/formula/builder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "dsl/check/numpy_calls.h"
#include "dsl/syntax/parser.h"
#include "dsl/text.h"

namespace lanewise::dsl::formula {
namespace {

using syntax::Node;
using syntax::NodeKind;

// A helper has just been parsed, so nothing else refers to its syntax, which the arena holds as changeable.
void relocate(syntax::Nodes nodes, Position position) {
  for (const Node* node : nodes) {
    const_cast<Node*>(node)->position = position;
    relocate(node->args, position);
  }
}

void relocate(syntax::Block block, Position position) {
  for (const syntax::Statement& statement : block) {
    const_cast<syntax::Statement&>(statement).position = position;
    relocate(statement.places, position);
    relocate(statement.values, position);
    for (const syntax::Block inner : statement.blocks) relocate(inner, position);
  }
}

std::string range_of(Type type) {
  return concat(type, ", which holds ", static_cast<std::int64_t>(min_of(type)), " to ", max_of(type));
}

}  // namespace

void Builder::refuse(std::string_view message, std::string_view hint) const {
  reporter_.refuse(position_, message, hint);
}

void Builder::require(std::string_view name, Domain domain, Type type) const {
  if (contains(domain, type)) return;
  std::string_view hint = "convert first, as in `i64(x)`; note that u64 with a signed type gives f64";
  if (type != Type::F64) hint = "convert first, as in `i32(x)`";
  if (domain == Domain::Floats) hint = "convert first: `f32(x)` or `f64(x)`";
  if (domain == Domain::FloatBits) hint = "convert first: `u32(x)` or `u64(x)`";
  if (domain == Domain::Bool) hint = "compare with zero: `x != 0`";
  if (name == "^") hint = "`^` is exclusive or; a power is `x ** y`";
  refuse(concat(quoted(name), " works on ", name_of(domain), ", not on ", type), hint);
}

Value Builder::boolean(bool value) {
  Value constant = integer(BigInteger(value ? 1 : 0));
  constant.type = Type::Bool;
  return constant;
}

Value Builder::integer(const BigInteger& value) {
  if (std::isinf(value.to_double())) {
    refuse(concat("this integer is too large: the limit is that of f64, just under 2 ** ", BigInteger::kMaxBits));
  }
  constant_bits_ += value.bit_length();
  if (constant_bits_ > kMaxConstantSteps) {
    refuse(concat("the constants take too long: the limit is ", kMaxConstantSteps, " bits in all"));
  }
  return {.type = Type::I64, .is_weak = true, .position = position_, .integer = arena_.make(value)};
}

Value Builder::real(double value) const {
  return {.type = Type::F64, .is_weak = true, .position = position_, .real = value};
}

Value Builder::literal(Type type, Bits bits) {
  if (type == Type::Bool) {
    return write({.kind = NodeKind::Bool, .op = bits != 0 ? TokenKind::True : TokenKind::False}, type, {});
  }
  if (is_unsigned(type)) return number(NodeKind::Integer, concat(bits), type);
  if (is_signed(type)) return number(NodeKind::Integer, concat(static_cast<std::int64_t>(bits)), type);
  const auto value = std::bit_cast<double>(apply(Op::Convert, Type::F64, type, {&bits, 1}));
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  return number(NodeKind::Float, {digits.data(), end}, type);
}

/// `type(digits)`, which a kernel reads as one literal of that type.
Value Builder::number(NodeKind kind, std::string_view digits, Type type) {
  const bool is_negative = digits.starts_with('-');
  Value value = write({.kind = kind, .text = arena_.copy(digits.substr(is_negative ? 1 : 0))}, type, {});
  if (is_negative) value = unary(TokenKind::Minus, value);
  return write({.kind = NodeKind::Conversion, .type = type}, type, {&value, 1});
}

Value Builder::convert(const Value& value, Type type) {
  if (is_half(type) && value.type != type) {
    return call(name_of(type), type, {value.is_constant() ? convert(value, Type::F64) : wrapped(value)});
  }
  if (value.integer != nullptr) {
    if (type == Type::Bool) return literal(type, value.integer->is_zero() ? 0 : 1);
    if (is_integer(type)) return literal(type, wrap(type, value.integer->low_bits()));
    return convert(real(value.integer->to_double()), type);
  }
  if (value.real) {
    const auto bits = std::bit_cast<Bits>(*value.real);
    return literal(type, apply(Op::Convert, type, Type::F64, {&bits, 1}));
  }
  if (value.type == type) return typed(value);
  const Value operand = wrapped(value);
  return write({.kind = NodeKind::Conversion, .type = type}, type, {&operand, 1});
}

Value Builder::promote(const Value& value, Type type) {
  if (!value.is_weak || value.type != Type::I64 || !is_integer(type)) return convert(value, type);
  if (value.is_constant()) {
    if (value.integer->fits(type)) return convert(value, type);
    reporter_.refuse(value.position, concat(quoted(value.integer->text()), " does not fit ", range_of(type)),
                     "a plain integer takes the other operand's type: convert that to one that holds it, as in "
                     "`i64(x)` or `f64(x)`");
  }
  if (type == Type::I64) return typed(value);
  const std::string fits = type == Type::U64 ? "a >= 0" : concat("a == i64(", type, "(a))");
  return helper(concat("assert(", fits, ", \"an integer does not fit ", range_of(type), "\"); return ", type, "(a)"),
                type, {value});
}

Value Builder::typed(const Value& value) {
  if (!value.is_constant()) return {value.node, value.type, value.rank, false, value.position};
  if (value.integer == nullptr || value.integer->fits(Type::I64)) return convert(value, value.type);
  if (value.integer->fits(Type::U64)) return convert(value, Type::U64);
  reporter_.refuse(value.position, concat(quoted(value.integer->text()), " does not fit i64 or u64"),
                   "convert it to a float: `f64(...)`");
}

Value Builder::wrapped(const Value& value) {
  if (!is_integer(value.type) || size_of(value.type) > 2) return value;
  return write({.kind = NodeKind::Conversion, .type = value.type}, value.type, {&value, 1});
}

Value Builder::write(Node node, Type type, Values args) {
  const std::span<const Node*> nodes(arena_.allocate<const Node*>(args.size()), args.size());
  std::ranges::transform(args, nodes.begin(), &Value::node);
  node.args = nodes;
  node.position = position_;
  Value value{.node = arena_.make(node), .type = type, .position = position_};
  for (const Value& arg : args) value.rank = std::max(value.rank, arg.rank);
  return value;
}

Value Builder::unary(TokenKind op, const Value& a) {
  return write({.kind = NodeKind::Unary, .op = op}, a.type, {&a, 1});
}

Value Builder::binary(TokenKind op, const Value& a, const Value& b) {
  return write({.kind = NodeKind::Binary, .op = op}, result_of(binary_rule(op), a.type), std::array{a, b});
}

Value Builder::call(std::string_view builtin, Type type, Values args) {
  return write({.kind = NodeKind::Call, .ignores_locals = true, .text = builtin}, type, args);
}

Value Builder::call_along(const ArrayRule& rule, Type type, const Value& array, Along along) {
  std::vector<Value> args{array};
  const auto add = [&](std::string_view keyword, const Value& value) {
    args.push_back(write({.kind = NodeKind::Keyword, .text = keyword}, Type::Void, {&value, 1}));
  };
  if (along.axes != all_axes(array.rank)) {
    std::vector<Value> axes;
    for (int axis = 0; axis < array.rank; ++axis) {
      if (along.has(axis)) axes.push_back(literal(Type::I64, axis));
    }
    add("axis", axes.size() == 1 ? axes[0] : write({.kind = NodeKind::Tuple}, Type::Void, axes));
  }
  if (along.keeps_axes) add("keepdims", literal(Type::Bool, 1));
  if (along.ddof != 0) add("ddof", literal(Type::I64, along.ddof));
  Value result = call(rule.name, type, args);
  result.rank = static_cast<std::uint8_t>(rank_of_result(rule, array.rank, along));
  return result;
}

Value Builder::helper(std::string_view body, Type type, List args) {
  constexpr std::string_view kNames[] = {"a", "b", "c"};
  std::string parameters;
  for (std::size_t index = 0; index < args.size(); ++index) {
    parameters += concat(kNames[index], ": ", args.begin()[index].type, ", ");
  }
  const std::string_view text = arena_.copy(concat("fn f(", parameters, ") -> ", type, " {", body, "}"));
  syntax::Item item = syntax::parse(text, arena_, reporter_).front();
  item.name = arena_.copy(concat("helper ", helpers_.size()));  // The space keeps it apart from the user's names.
  item.position = position_;
  relocate(item.body, position_);
  helpers_.push_back(item);
  return call(item.name, type, args);
}

}  // namespace lanewise::dsl::formula
