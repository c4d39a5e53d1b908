#include "dsl/check/typer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "dsl/chain.h"
#include "dsl/check/module.h"
#include "dsl/check/numpy_calls.h"
#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

/// The highest power of a float that is a plain product.
constexpr std::int64_t kMaxFloatPower = 8;
/// The highest that the prelude's `pow_constant` takes.
constexpr double kMaxConstantPower = 32;

constexpr Expr kError{.type = Type::Error};

Type default_for(Type untyped) { return untyped == Type::AnyFloat ? Type::F64 : Type::I64; }

bool is_power(const Rule& rule) { return rule.kind == ExprKind::Operation && rule.op == Op::Power; }

/// Whether `expr` gives one value from two or more, which it evaluates first and takes element by element.
bool combines_values(const Expr& expr) {
  if (expr.args.size() < 2) return false;
  if (expr.kind != ExprKind::Call) return expr.kind == ExprKind::Operation;
  if (is_untyped(expr.type)) return true;  // A math function, which has no callee yet.
  const auto is_scalar = [](const Parameter& parameter) { return parameter.dimensions.empty(); };
  return expr.callee->results.size() == 1 && std::ranges::all_of(expr.callee->parameters, is_scalar);
}

bool continues_chain(const Expr& expr) {
  using enum ExprKind;
  if (expr.args.size() < 2) return false;
  const Expr& inner = expr.arg(link_operand(expr));
  if (inner.rank != expr.rank) return false;
  if (expr.kind == LogicalAnd || expr.kind == LogicalOr || expr.kind == Conditional) return inner.kind == expr.kind;
  return combines_values(inner) && combines_values(expr);
}

std::string describe_domain(std::string_view name, Domain domain, Type type) {
  return concat(quoted(name), " works on ", name_of(domain), ", not on ", type);
}

}  // namespace

/// Every expression of an untyped type is one of these.
struct Typer::Untyped : Expr {
  const Rule* rule = nullptr;  // Null for a literal.
  Number number;
};

const Expr* Typer::error(Position position, std::string_view message, std::string_view hint) {
  reporter_.error(position, message, hint);
  return &kError;
}

const Expr* Typer::error() { return &kError; }

/// `own_size` and `own_depth` are those of the node without its operands, which lie `step` deeper than it.
void Typer::measure(Expr& expr, std::uint32_t own_size, std::uint32_t own_depth, std::uint32_t step) {
  expr.is_link = continues_chain(expr);
  std::uint64_t size = own_size;
  std::uint32_t depth = own_depth;
  for (std::size_t index = 0; index < expr.args.size(); ++index) {
    const Expr* arg = expr.args[index];
    const bool shares_level = expr.is_link && arg->is_link && index == link_operand(expr);
    size += arg->size;
    depth = std::max(depth, arg->depth + (shares_level ? 0 : step));
    expr.calls_math |= arg->calls_math;
  }
  module_.enforce_limits(size, depth, expr.position);
  expr.size = static_cast<std::uint32_t>(size);
  expr.depth = static_cast<std::uint16_t>(depth);
}

Expr* Typer::make(ExprKind kind, Type type, int rank, Position position, Exprs args) {
  Expr* expr = arena_.make(
      Expr{.kind = kind, .type = type, .rank = static_cast<std::uint8_t>(rank), .position = position, .args = args});
  if (!args.empty()) measure(*expr, 1, 1, 1);
  return expr;
}

const Expr* Typer::literal(Type type, Bits bits, Position position) {
  Expr* expr = make(ExprKind::Literal, type, 0, position);
  expr->bits = bits;
  return expr;
}

const Expr* Typer::number(Number number, Position position) {
  Untyped* expr = arena_.make(Untyped{});
  expr->type = number.is_float ? Type::AnyFloat : Type::AnyNumber;
  expr->position = position;
  expr->number = number;
  return expr;
}

const Expr* Typer::variable(const Symbol& symbol, Position position) {
  if (symbol.type == Type::Error) return error();
  Expr* expr = make(ExprKind::Variable, value_type(symbol.type), symbol.rank, position);
  expr->symbol = &symbol;
  return expr;
}

const Expr* Typer::call(const Function& callee, int rank, Position position, Exprs args) {
  Expr* expr =
      make(ExprKind::Call, callee.results.empty() ? Type::Void : value_type(callee.results[0]), rank, position);
  expr->args = args;
  expr->callee = &callee;
  expr->calls_math = callee.in_prelude || callee.calls_math;
  measure(*expr, 1 + callee.size, std::max(callee.depth, 1U) + kCallDepth, 1 + kCallDepth);
  return expr;
}

const Expr* Typer::mention(const Expr* value, Position position) {
  Expr* copy = is_untyped(value->type) ? arena_.make(static_cast<const Untyped&>(*value)) : arena_.make(*value);
  copy->position = position;
  return copy;
}

std::optional<int> Typer::common_rank(Exprs args) {
  int rank = 0;
  for (const Expr* arg : args) {
    if (arg->type == Type::Error) return std::nullopt;
    rank = std::max<int>(rank, arg->rank);
  }
  return rank;
}

[[gnu::noinline]] bool Typer::require(std::string_view name, Domain domain, Type type, Position position) {
  if (contains(domain, type)) return true;
  error(position, describe_domain(name, domain, type), hint_for_domain(name, domain, {type, {}}));
  return false;
}

/// For a hint, which must not suggest a conversion that comes too late for the terms of a sum.
Operand Typer::operand_of(const Expr& expr) {
  Facts facts = traps_.inspect(expr);
  any_node(expr, [&](const Expr& node) {
    const bool is_sum = node.kind == ExprKind::Reduce && node.reduction == Reduction::Sum;
    if (facts.quotient == nullptr && is_sum) facts.quotient = traps_.inspect(node.arg(0)).quotient;
    return facts.quotient != nullptr;
  });
  return {expr.type, facts};
}

[[gnu::noinline]] const Expr* Typer::refuse_domain(const Rule& rule, Type type, Position position, Exprs args) {
  Operand operand{type, {}};
  for (const Expr* arg : args) {
    const bool has_lost_nothing = operand.facts.overflow == nullptr && operand.facts.quotient == nullptr;
    if (has_lost_nothing && arg->type == type) operand = operand_of(*arg);
  }
  return error(position, describe_domain(rule.name, rule.domain, type),
               hint_for_domain(rule.name, rule.domain, operand));
}

[[gnu::noinline]] void Typer::refuse_mixture(const Rule& rule, Position position, const Expr& widest,
                                             const Expr& other) {
  error(position,
        concat(quoted(rule.name), " mixes ", widest.type, " and ", other.type,
               ", and neither holds all values of the other"),
        hint_for_mixture(rule.op, operand_of(widest), operand_of(other)));
}

const Expr* Typer::operate(const Rule& rule, Position position, std::span<const Expr*> args) {
  if (args.size() != rule.operands.size()) {
    return error(position, concat(quoted(rule.name), " takes ", counted(rule.operands.size(), "argument"), ", not ",
                                  args.size()));
  }
  for (std::size_t index = 0; index < args.size(); ++index) {
    if (rule.operands[index] == 'c') args[index] = coerce(args[index], Type::Bool);
    if (rule.operands[index] == 'k') args[index] = count(args[index]);
  }
  const std::optional<int> rank = common_rank(args);
  if (!rank) return error();
  if (rule.kind == ExprKind::MatrixProduct) return matrix_product(rule, position, args);
  if (*rank != 0 && rule.kind != ExprKind::Operation && rule.kind != ExprKind::Call) {
    return error(position, concat(quoted(rule.name), " does not apply element by element"),
                 rule.kind == ExprKind::Conditional ? "write `where(condition, a, b)`"
                                                    : "write `&` or `|`, with the comparisons in parentheses");
  }
  if (is_power(rule)) return power(position, *rank, args);

  Type type = common_type(rule, position, args);
  if (type == Type::Error) return error();
  if (is_untyped(type)) {
    if (rule.yields == Yields::Same && rule.domain != Domain::Bool) return defer(rule, type, *rank, position, args);
    type = default_for(type);
  }
  return build(rule, type, *rank, position, args);
}

Type Typer::common_type(const Rule& rule, Position position, Exprs args) {
  Type untyped = rule.domain == Domain::Floats ? Type::AnyFloat : Type::AnyNumber;
  const Expr* widest = nullptr;
  for (std::size_t index = 0; index < args.size(); ++index) {
    const Type type = args[index]->type;
    if (rule.operands[index] != 'v') continue;
    if (type == Type::AnyFloat) untyped = type;
    if (size_of(type) > (widest != nullptr ? size_of(widest->type) : 0)) widest = args[index];
  }
  if (widest == nullptr) return untyped;
  for (std::size_t index = 0; index < args.size(); ++index) {
    const Type type = args[index]->type;
    if (rule.operands[index] != 'v' || is_untyped(type) || converts_implicitly(type, widest->type)) continue;
    refuse_mixture(rule, position, *widest, *args[index]);
    return Type::Error;
  }
  return widest->type;
}

const Expr* Typer::defer(const Rule& rule, Type type, int rank, Position position, Exprs args) {
  Untyped* expr = arena_.make(Untyped{});
  expr->kind = rule.kind;
  expr->type = type;
  expr->rank = static_cast<std::uint8_t>(rank);
  expr->position = position;
  expr->args = args;
  expr->rule = &rule;
  measure(*expr, 1, 1, 1);
  return expr;
}

/// The operation, computed in `type`.
const Expr* Typer::build(const Rule& rule, Type type, int rank, Position position, std::span<const Expr*> args) {
  if (!contains(rule.domain, type)) return refuse_domain(rule, type, position, args);
  if (is_power(rule)) {
    args[0] = coerce(args[0], type);
    return args[0]->type == Type::Error ? error() : power(position, rank, args);
  }
  for (std::size_t index = 0; index < args.size(); ++index) {
    if (rule.operands[index] == 'v') args[index] = coerce(args[index], type);
    if (args[index]->type == Type::Error) return error();
  }
  if (rule.kind == ExprKind::Call || (is_float(type) && !rule.function.empty())) {
    const std::string_view name = rule.function == pow_rule().function ? function_for_power(args) : rule.function;
    if (name == "**") return power(position, rank, arena_.list({args[0], literal(Type::I64, 2, args[1]->position)}));
    const Function* callee = module_.math_function(name, type, position);
    return callee != nullptr ? call(*callee, rank, position, args.last(callee->parameters.size())) : error();
  }
  Expr* expr = make(rule.kind, result_of(rule, type), rank, position, args);
  expr->op = rule.op;
  return expr;
}

/// The prelude's quickest function for `pow(args)`, which takes the last of them or both; or `**` for a square, which a
/// `fast` kernel may then fuse.
[[gnu::noinline]] std::string_view Typer::function_for_power(Exprs args) {
  const auto value_of = [&](const Expr* operand) -> std::optional<double> {
    constexpr std::uint32_t kLargestConstant = 16;  // So that nested powers are not evaluated again and again.
    const std::optional<Bits> bits = operand->size <= kLargestConstant ? evaluate(*operand) : std::nullopt;
    if (!bits) return std::nullopt;
    return std::bit_cast<double>(apply(Op::Convert, Type::F64, operand->type, {&*bits, 1}));
  };
  if (const std::optional<double> exponent = value_of(args[1])) {
    if (exponent == 2) return "**";
    const bool is_whole_or_half = std::trunc(2 * *exponent) == 2 * *exponent;
    return is_whole_or_half && std::abs(*exponent) <= kMaxConstantPower ? "pow_constant" : "pow";
  }
  return value_of(args[0]) == 2 ? "exp2" : "pow";
}

/// The exponent's value, if it is a constant integer.
[[gnu::noinline]] std::optional<std::int64_t> Typer::integer_exponent(const Expr* exponent, Type base) {
  if (exponent->type != Type::AnyNumber && !is_integer(exponent->type)) return std::nullopt;
  if (exponent->type == Type::AnyNumber && is_float(base)) {
    // Its literals are floats here, so `x ** (3 / 2)` is no product.
    const std::optional<Bits> bits = evaluate(*coerce(exponent, Type::F64));
    const auto value = std::bit_cast<double>(bits.value_or(0));
    const bool is_product = value >= 1 && value <= kMaxFloatPower && value == std::trunc(value);
    return is_product ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
  }
  exponent = settle(exponent);
  const std::optional<Bits> bits = evaluate(*exponent);
  if (bits) traps_.check(*exponent);  // A literal is about to replace it.
  return bits ? std::optional(static_cast<std::int64_t>(*bits)) : std::nullopt;
}

[[gnu::noinline]] const Expr* Typer::power(Position position, int rank, std::span<const Expr*> args) {
  const Rule& rule = binary_rule(TokenKind::StarStar);
  const Type base = args[0]->type;
  const std::optional<std::int64_t> exponent = integer_exponent(args[1], base == Type::AnyFloat ? Type::F64 : base);
  if (!exponent) return operate(pow_rule(), position, args);
  if (is_untyped(base)) return defer(rule, *exponent < 0 ? Type::AnyFloat : base, rank, position, args);
  if (!require(rule.name, rule.domain, base, position)) return error();

  const bool is_product = is_float(base) ? *exponent >= 1 && *exponent <= kMaxFloatPower : *exponent >= 0;
  args[1] = literal(Type::I64, static_cast<Bits>(*exponent), args[1]->position);
  if (!is_product) {
    args[1] = widen(args[1], base, position);
    return operate(pow_rule(), position, args);
  }
  Expr* expr = make(ExprKind::Operation, base, rank, position, args);
  expr->op = Op::Power;
  return expr;
}

const Expr* Typer::coerce(const Expr* expr, Type type) {
  if (expr->type == type) return expr;
  if (expr->type == Type::Error || type == Type::Error) return error();
  if (is_untyped(expr->type)) {
    const auto& untyped = static_cast<const Untyped&>(*expr);
    if (untyped.rule == nullptr) return give_type(untyped, type);
    if (type == Type::Bool) return refuse_conversion(*expr, type);
    if (expr->is_link && is_untyped(inner_link(*expr)->type)) return coerce_chain(*expr, type);
    return build(*untyped.rule, type, expr->rank, expr->position, arena_.copy(expr->args));
  }
  if (converts_implicitly(expr->type, type)) return widen(expr, type, expr->position);
  return refuse_conversion(*expr, type);
}

/// Types the links from the inside out, as far as they are untyped.
[[gnu::noinline]] const Expr* Typer::coerce_chain(const Expr& outermost, Type type) {
  ArenaList<const Untyped*> links(arena_);
  const Expr* inner = &outermost;
  for (; inner->is_link && is_untyped(inner_link(*inner)->type); inner = inner_link(*inner)) {
    links.push_back(static_cast<const Untyped*>(inner));
  }
  const Expr* result = coerce(inner, type);
  for (const Untyped* link : links.span() | std::views::reverse) {
    const std::span<const Expr*> args = arena_.copy(link->args);
    args[link_operand(*link)] = result;
    result = build(*link->rule, type, link->rank, link->position, args);
  }
  return result;
}

[[gnu::noinline]] const Expr* Typer::give_type(const Untyped& literal, Type type) {
  if (const std::optional<Bits> bits = literal.number.as(type)) {
    if (is_float(type) && literal.number.is_out_of_range(type, *bits)) {
      reporter_.trap(literal.position, concat(quoted(literal.number.text), " is outside the range of ", type),
                     hint_for_constant(type, {}));
    }
    return this->literal(type, *bits, literal.position);
  }
  if (type == Type::Bool) return refuse_conversion(literal, type);
  const std::string text = quoted(concat(literal.number.negative ? "-" : "", literal.number.text));
  if (literal.number.is_float) {
    return error(literal.position, concat(text, " is a float, but its context is ", type),
                 "convert integers before any arithmetic on them, as in `f64(a) / f64(b) * 0.5`, or give the `var` a "
                 "float type");
  }
  if (is_float(type)) return error(literal.position, concat(text, " has more than 64 bits"));
  return error(literal.position,
               concat(text, " does not fit ", type, ", which holds ", static_cast<std::int64_t>(min_of(type)), " to ",
                      max_of(type)),
               "a literal takes the type of its context: convert the other operand, before any arithmetic on it, to a "
               "type that holds both");
}

[[gnu::noinline]] const Expr* Typer::refuse_conversion(const Expr& expr, Type type) {
  // A running sum of narrow integers may as well wrap in the type that it is wanted in.
  if (expr.kind == ExprKind::RunningSum && is_integer(expr.type) && is_integer(type)) {
    const Expr& summed = expr.arg(0);
    const bool was_widened = summed.kind == ExprKind::Operation && summed.op == Op::Convert;
    if (was_widened && (summed.arg(0).type == Type::Bool || converts_implicitly(summed.arg(0).type, type))) {
      const Expr* elements = summed.stated ? state(summed.args[0]) : summed.args[0];
      Expr* narrow =
          make(expr.kind, type, expr.rank, expr.position, arena_.list({widen(elements, type, expr.position)}));
      narrow->along = expr.along;
      return narrow;
    }
  }
  if (type == Type::Bool) {
    return error(expr.position, concat("expected bool, found ", expr.type), "compare with zero: `x != 0`");
  }
  return error(expr.position, concat("expected ", type, ", found ", expr.type, ", which does not convert by itself"),
               hint_for_conversion(operand_of(expr), type));
}

const Expr* Typer::widen(const Expr* expr, Type type, Position position) {
  if (expr->type == type) return expr;
  Expr* conversion = make(ExprKind::Operation, type, expr->rank, position, arena_.list({expr}));
  conversion->op = Op::Convert;
  return conversion;
}

const Expr* Typer::store(const Expr* expr, Type place) {
  if (!is_half(place)) return coerce(expr, value_type(place));
  // By way of f32, a literal would round twice.
  const bool is_literal = is_untyped(expr->type) && expr->kind == ExprKind::Literal;
  expr = coerce(expr, is_literal ? Type::F64 : Type::F32);
  if (expr->type == Type::Error) return expr;
  Expr* rounded = make(ExprKind::Operation, Type::F32, expr->rank, expr->position, arena_.list({expr}));
  rounded->op = rounding_to(place);
  return rounded;
}

const Expr* Typer::copy(const Expr* array) {
  if (!array->is_view() && root_of(*array).kind == array->kind) return array;
  Expr* same = make(ExprKind::Operation, array->type, array->rank, array->position, arena_.list({array}));
  same->op = Op::Convert;
  same->stated = true;
  return same;
}

const Expr* Typer::transpose(const Expr* array, Position position) {
  if (array->rank == 0 && array->type != Type::Error) return error(position, "`.T` needs an array, not a scalar");
  array = settle(array);
  if (array->type == Type::Error) return array;
  return make(ExprKind::Transpose, array->type, array->rank, position, arena_.list({array}));
}

const Expr* Typer::of_whole_array(const ArrayRule& rule, const Expr* array, Along along, Position position) {
  if (!require(rule.name, rule.domain, array->type, position)) return error();
  along.skips_nan &= is_float(array->type);
  array = widen(array, rule.element_type(array->type), position);
  const Type type = rule.finds_index() || rule.kind == ExprKind::Length ? Type::I64 : array->type;
  Expr* expr = make(rule.kind, type, rank_of_result(rule, array->rank, along), position, arena_.list({array}));
  expr->reduction = rule.reduction;
  expr->along = along;
  return expr;
}

[[gnu::noinline]] const Expr* Typer::matrix_product(const Rule& rule, Position position, std::span<const Expr*> args) {
  const int left = args[0]->rank;
  const int right = args[1]->rank;
  if (left == 0 || right == 0) return error(position, "a matrix product needs two arrays", "`*` scales by a scalar");
  Type type = common_type(rule, position, args);
  if (is_untyped(type)) type = default_for(type);
  if (type == Type::Error || !require(rule.name, rule.domain, type, position)) return error();
  if (size_of(type) <= 2) {
    return error(position, concat("a matrix product of ", type, " would wrap in ", type),
                 "widen an operand first, as in `i32(a) @ b`");
  }
  for (const Expr*& arg : args) arg = coerce(arg, type);
  if (!common_rank(args)) return error();
  const int rank = std::min(left, right) == 1 ? std::max(left, right) - 1 : std::max(left, right);
  Expr* product = make(ExprKind::MatrixProduct, type, rank, position, args);
  measure(*product, 1, 1, kProductDepth);
  return product;
}

const Expr* Typer::subscript(const Expr* expr) {
  const bool is_negated =
      expr->type == Type::AnyNumber && static_cast<const Untyped*>(expr)->rule == &unary_rule(TokenKind::Minus);
  const bool is_literal = expr->type == Type::AnyNumber && expr->kind == ExprKind::Literal;
  expr = integer(expr);
  const Bits value = is_literal || is_negated ? evaluate(*expr).value_or(0) : 0;
  if (static_cast<std::int64_t>(value) >= 0) return expr;
  Expr* from_end = make(ExprKind::FromEnd, Type::I64, 0, expr->position);
  from_end->bits = value;
  return from_end;
}

const Expr* Typer::settle(const Expr* expr) {
  return is_untyped(expr->type) ? coerce(expr, default_for(expr->type)) : expr;
}

const Expr* Typer::integer(const Expr* expr) {
  expr = settle(expr);
  if (is_integer(expr->type)) return widen(expr, Type::I64, expr->position);
  if (expr->type == Type::Error) return expr;
  return error(
      expr->position, concat("expected an integer, found ", expr->type),
      is_float(expr->type) ? "say how to round it: `i64(round(x))` or `i64(floor(x))`" : "convert it: `i64(flag)`");
}

/// Only the low bits of a shift count matter, so it may have wrapped.
const Expr* Typer::count(const Expr* expr) {
  const bool is_narrow = is_integer(expr->type) && size_of(expr->type) <= 2;
  return is_narrow ? convert(expr, Type::I64, expr->position) : integer(expr);
}

const Expr* Typer::state(const Expr* expr) {
  if (expr->type == Type::Error) return expr;
  Expr* copy = arena_.make(*expr);
  copy->stated = true;
  return copy;
}

const Expr* Typer::convert(const Expr* expr, Type type, Position position, Op op) {
  if (type == Type::Error) return error();
  if (is_half(type)) {
    if (is_untyped(expr->type)) expr = convert(expr, Type::F64, position);
    op = rounding_to(type);
    type = Type::F32;
  }
  if (is_untyped(expr->type)) {
    const auto& untyped = static_cast<const Untyped&>(*expr);
    const std::optional<Bits> bits = untyped.rule == nullptr ? untyped.number.as(type) : std::nullopt;
    if (bits) return literal(type, *bits, position);
    expr = settle(expr);
    traps_.check_converted_literals(*expr, op, type);
  }
  // Saturating to a type that holds the operand's own cannot undo a wrap, so it does not say that one is meant.
  if (op == Op::Saturate && size_of(type) <= 2 && converts_implicitly(expr->type, type))
    expr = widen(expr, Type::I32, position);
  const bool rounds = op == Op::RoundToF16 || op == Op::RoundToBF16;
  const bool leaves_storage = expr->rank != 0 && stored_type(*expr) != type;
  if (expr->type == Type::Error || (expr->type == type && !rounds && !leaves_storage)) return state(expr);
  Expr* conversion = make(ExprKind::Operation, type, expr->rank, position, arena_.list({expr}));
  conversion->op = op;
  conversion->stated = true;
  return conversion;
}

}  // namespace lanewise::dsl
