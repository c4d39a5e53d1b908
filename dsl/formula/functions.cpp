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

/// Those that kernels lack. Unlike `max` and `min` they give NaN if either operand is NaN.
constexpr Rule kOwnRules[] = {{"maximum", "vv", Domain::Numbers, Op::Max}, {"minimum", "vv", Domain::Numbers, Op::Min}};

template <class AnyRule>
const AnyRule* find_rule(std::span<const AnyRule> rules, std::string_view name) {
  const auto found = std::ranges::find(rules, name, &AnyRule::name);
  return found == rules.end() ? nullptr : &*found;
}

bool all_weak(Values values) { return std::ranges::all_of(values, &Value::is_weak); }

[[noreturn]] void refuse_unknown(const Builder& build, std::string_view name) {
  Spelling spelling(name);
  for (const Rule& rule : kOwnRules) spelling.consider(rule.name);
  for (const Rule& rule : builtin_rules(false)) spelling.consider(rule.name);
  for (const ReductionRule& rule : reduction_rules()) spelling.consider(rule.name);
  for (const std::string_view known : {"len", "cumsum"}) spelling.consider(known);
  const std::string_view habit = hint_for_name(name);
  build.refuse(concat("unknown function ", quoted(name)), habit.empty() ? spelling.hint() : std::string(habit));
}

/// The type that the elements need for a function of a whole array.
Type element_type(std::string_view name, Type given) {
  if (name == "any" || name == "all") return Type::Bool;
  if (name == "len" || is_float(given)) return given;
  if (name == "sum" || name == "cumsum") return is_unsigned(given) ? Type::U64 : Type::I64;
  return given == Type::Bool ? Type::U8 : given;
}

Value of_whole_array(Builder& build, std::string_view name, Values args) {
  if (args.size() != 1) build.refuse(concat(quoted(name), " takes one array"));
  const Value array = build.convert(args[0], element_type(name, args[0].type));
  const bool counts = name == "len" || name == "argmin" || name == "argmax";
  Value result = build.call(name, counts ? Type::I64 : array.type, {array});
  if (name != "cumsum") result.rank = 0;
  if (name == "len") return weakened(result);
  return name == "min" || name == "max" ? build.convert(result, args[0].type) : result;
}

/// NumPy keeps the type of an argument that the function cannot change.
bool changes_nothing(const Rule& rule, Type type) {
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

/// `maximum`, `minimum`, `max`, `min` and `clamp`.
Value choose_by_order(Builder& build, const Rule& rule, Values args) {
  const Type common = common_type(args);
  const Type type = common == Type::Bool ? Type::U8 : common;
  const std::vector<Value> operands = promoted(build, rule, args, type);
  if (find_rule<Rule>(kOwnRules, rule.name) == nullptr) {
    // These are not NumPy's. Like Python's own `min` and `max`, they leave plain numbers plain.
    const Value result = build.convert(build.call(rule.name, type, operands), common);
    return all_weak(args) ? weakened(result) : result;
  }
  const std::string_view builtin = rule.op == Op::Max ? "max" : "min";
  if (!is_float(type)) return build.convert(build.call(builtin, type, operands), common);
  return build.helper(concat("return where(isnan(a), a, ", builtin, "(b, a))"), type, {operands[0], operands[1]});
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

bool takes_whole_array(std::string_view name, std::size_t argument_count) {
  if (name == "min" || name == "max") return argument_count == 1;
  return name == "len" || name == "cumsum" || find_rule(reduction_rules(), name) != nullptr;
}

Value call_function(Builder& build, std::string_view name, Values args, const Guard& guard) {
  if (takes_whole_array(name, args.size())) return of_whole_array(build, name, args);
  const Rule* rule = find_rule<Rule>(kOwnRules, name);
  if (rule == nullptr) rule = find_rule(builtin_rules(false), name);
  if (rule == nullptr) refuse_unknown(build, name);
  if (args.size() != rule->operands.size()) {
    build.refuse(concat(quoted(name), " takes ", counted(rule->operands.size(), "argument"), ", not ", args.size()));
  }

  if (name == "pow") {
    // `numpy.pow` differs from `**` only in giving plain numbers a type.
    const bool gives_float = common_type(args) == Type::F64;
    if (gives_float) return numpy_binary(build, TokenKind::StarStar, args[0], args[1], guard);
    return build.typed(as_operator(build, TokenKind::StarStar, args, guard));
  }
  switch (rule->op) {
    case Op::DivFloor: return as_operator(build, TokenKind::SlashSlash, args, guard);
    case Op::ModFloor: return as_operator(build, TokenKind::Percent, args, guard);
    case Op::Min:
    case Op::Max:
    case Op::Clamp: return choose_by_order(build, *rule, args);
    default: return element_by_element(build, *rule, args);
  }
}

}  // namespace lanewise::dsl::formula
