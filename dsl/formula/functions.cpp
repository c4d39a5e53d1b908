#include "dsl/formula/functions.h"

#include <algorithm>
#include <vector>

#include "dsl/formula/numpy_operators.h"
#include "dsl/formula/promotion.h"
#include "dsl/formula/python_operators.h"
#include "dsl/habits.h"
#include "dsl/text.h"

namespace lanewise::dsl::formula {
namespace {

using enum TokenKind;

/// NumPy's name for an operator.
struct NamedOperator {
  std::string_view name;
  TokenKind op;
  std::size_t operand_count = 2;
  bool is_logical = false;  // Its operands are true unless 0.
};

constexpr NamedOperator kNamedOperators[] = {
    // clang-format off
    {"add", Plus}, {"subtract", Minus}, {"multiply", Star}, {"divide", Slash}, {"true_divide", Slash},
    {"floor_divide", SlashSlash}, {"remainder", Percent}, {"mod", Percent}, {"matmul", At},
    {"left_shift", ShiftLeft}, {"right_shift", ShiftRight},
    {"bitwise_and", Ampersand}, {"bitwise_or", Bar}, {"bitwise_xor", Caret},
    {"equal", Equal}, {"not_equal", NotEqual}, {"less", Less}, {"less_equal", LessEqual}, {"greater", Greater},
    {"greater_equal", GreaterEqual},
    {"negative", Minus, 1}, {"positive", Plus, 1}, {"invert", Tilde, 1}, {"bitwise_not", Tilde, 1},
    {"square", StarStar, 1},
    {"logical_and", Ampersand, 2, true}, {"logical_or", Bar, 2, true}, {"logical_xor", Caret, 2, true},
    {"logical_not", Tilde, 1, true},
    // clang-format on
};

bool all_weak(Values values) { return std::ranges::all_of(values, &Value::is_weak); }

[[noreturn]] void refuse_unknown(const Builder& build, std::string_view name) {
  Spelling spelling(name);
  for (const NamedOperator& named : kNamedOperators) spelling.consider(named.name);
  for (const Rule& rule : builtin_rules(false)) spelling.consider(rule.name);
  for (const ArrayRule& rule : array_rules()) spelling.consider(rule.name);
  const std::string_view habit = hint_for_name(name);
  build.refuse(concat("unknown function ", quoted(name)), habit.empty() ? spelling.hint() : std::string(habit));
}

void require_count(const Builder& build, std::string_view name, std::size_t wanted, std::size_t given) {
  if (given != wanted) build.refuse(concat(quoted(name), " takes ", counted(wanted, "argument"), ", not ", given));
}

Value call_operator(Builder& build, const NamedOperator& named, Values args, const Guard& guard) {
  require_count(build, named.name, named.operand_count, args.size());
  std::vector<Value> operands;
  for (const Value& arg : args) {
    if (named.is_logical) {
      operands.push_back(build.convert(arg, Type::Bool));
    } else {
      operands.push_back(all_weak(args) ? build.typed(arg) : arg);
    }
  }
  if (named.op == StarStar) {
    if (operands[0].type == Type::Bool) return build.convert(operands[0], Type::I8);
    operands.push_back(build.integer(BigInteger(2)));
  }
  if (operands.size() == 1) return numpy_unary(build, named.op, operands[0]);
  return numpy_binary(build, named.op, operands[0], operands[1], guard);
}

/// NumPy keeps the type of an argument that the function cannot change.
bool changes_nothing(const Rule& rule, Type type) {
  if (rule.name == "fabs" || rule.name == "rint") return false;
  if (rule.op == Op::Abs) return !is_signed(type) && !is_float(type);
  if (rule.op == Op::Round) return is_integer(type);
  return (rule.op == Op::Floor || rule.op == Op::Ceil || rule.op == Op::Trunc) && !is_float(type);
}

std::vector<Value> promoted(Builder& build, const Rule& rule, Values args, Type type) {
  std::vector<Value> operands;
  for (std::size_t index = 0; index < args.size(); ++index) {
    const Value& arg = args[index];
    switch (rule.operands[index]) {
      case 'c': operands.push_back(build.convert(arg, Type::Bool)); break;
      case 'k': operands.push_back(is_integer(arg.type) ? build.promote(arg, Type::I64) : build.typed(arg)); break;
      default: operands.push_back(build.promote(arg, type));
    }
  }
  return operands;
}

Value choose_by_order(Builder& build, const Rule& rule, Values args) {
  const Type common = common_type(args);
  const Type type = common == Type::Bool ? Type::U8 : common;
  const Value result = build.convert(build.call(rule.name, type, promoted(build, rule, args, type)), common);
  // `min`, `max` and `clamp` are not NumPy's. Like Python's own, they leave plain numbers plain.
  return rule.function.empty() && all_weak(args) ? weakened(result) : result;
}

Value truncated_remainder(Builder& build, const Rule& rule, Values args, const Guard& guard) {
  Type type = common_type(args);
  if (type == Type::Bool) type = Type::I8;
  if (is_integer(type)) return divide_integers(build, rule.name, args[0], args[1], type, guard);
  return build.call(rule.name, type, promoted(build, rule, args, type));
}

Value element_by_element(Builder& build, const Rule& rule, Values args) {
  std::vector<Value> values;
  for (std::size_t index = 0; index < args.size(); ++index) {
    if (rule.operands[index] == 'v') values.push_back(args[index]);
  }
  if (changes_nothing(rule, values[0].type)) return build.typed(values[0]);
  const bool makes_floats = rule.domain == Domain::Floats && rule.op != Op::Bitcast;
  const Type type = makes_floats ? float_type(values) : common_type(values);
  build.require(rule.name, rule.domain, type);
  return build.call(rule.name, result_of(rule, type), promoted(build, rule, args, type));
}

Value as_operator(Builder& build, TokenKind op, Values args, const Guard& guard) {
  return (all_weak(args) ? python_binary : numpy_binary)(build, op, args[0], args[1], guard);
}

}  // namespace

Value call_on_whole_array(Builder& build, const ArrayRule& rule, const Value& array, Along along) {
  if (rule.skips_nan && !is_float(array.type)) {
    // The typer would see only the f64 that it becomes.
    const std::string_view plain = rule.name.substr(std::string_view("nan").size());
    return call_on_whole_array(build, *find_rule(array_rules(), plain), array, along);
  }
  Type type = rule.domain == Domain::Bool ? Type::Bool : rule.element_type(array.type);
  const bool orders_bools = rule.domain == Domain::Numbers && type == Type::Bool;
  if (orders_bools) type = Type::U8;
  const bool counts = rule.finds_index() || rule.kind == ExprKind::Length;
  const Value result = build.call_along(rule, counts ? Type::I64 : type, build.convert(array, type), along);
  if (rule.kind == ExprKind::Length) return weakened(result);
  return orders_bools && !counts ? build.convert(result, Type::Bool) : result;
}

void require_function(const Builder& build, std::string_view name) {
  const bool is_operator = find_rule<NamedOperator>(kNamedOperators, name) != nullptr;
  if (!is_operator && find_rule(builtin_rules(false), name) == nullptr) refuse_unknown(build, name);
}

Value bound_for_clip(Builder& build, const Value& bound, const Value& clipped, bool is_upper) {
  const Type type = clipped.type;
  if (!bound.is_weak || bound.type != Type::I64 || clipped.is_weak || !is_integer(type)) return bound;
  const Bits limit = is_upper ? max_of(type) : min_of(type);
  if (bound.is_constant()) {
    const bool is_beyond = !bound.integer->fits(type) && bound.integer->is_negative() != is_upper;
    return is_beyond ? build.literal(type, limit) : bound;
  }
  if (type == Type::U64 && is_upper) return bound;
  return weakened(
      build.call(is_upper ? "min" : "max", Type::I64, {build.typed(bound), build.literal(Type::I64, limit)}));
}

Value call_function(Builder& build, std::string_view name, Values args, const Guard& guard) {
  if (const auto* named = find_rule<NamedOperator>(kNamedOperators, name))
    return call_operator(build, *named, args, guard);
  const Rule* rule = find_rule(builtin_rules(false), name);
  if (rule == nullptr) refuse_unknown(build, name);
  require_count(build, name, rule->operands.size(), args.size());

  if (name == "pow" || name == "power") {
    // `numpy.pow` differs from `**` only in giving plain numbers a type.
    const bool gives_float = common_type(args) == Type::F64;
    if (gives_float) return numpy_binary(build, TokenKind::StarStar, args[0], args[1], guard);
    return build.typed(as_operator(build, TokenKind::StarStar, args, guard));
  }
  switch (rule->op) {
    case Op::DivFloor: return as_operator(build, TokenKind::SlashSlash, args, guard);
    case Op::ModFloor: return as_operator(build, TokenKind::Percent, args, guard);
    case Op::Remainder: return truncated_remainder(build, *rule, args, guard);
    case Op::Min:
    case Op::Max:
    case Op::Clamp: return choose_by_order(build, *rule, args);
    default: return element_by_element(build, *rule, args);
  }
}

}  // namespace lanewise::dsl::formula
