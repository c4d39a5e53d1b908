#include "dsl/check/expression_checker.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <ranges>

#include "dsl/chain.h"
#include "dsl/check/generics.h"
#include "dsl/check/numpy_calls.h"
#include "dsl/check/subscripts.h"
#include "dsl/habits.h"
#include "dsl/halves.h"
#include "dsl/text.h"

// Functions that word errors are kept out of line, so that those which recurse have small frames.
namespace lanewise::dsl {
namespace {

using syntax::Node;
using syntax::NodeKind;

constexpr std::string_view kPi = "3.14159265358979323846264338327950288";

bool is_error(const Expr* expr) { return expr->type == Type::Error; }
bool is_number(const Node& node) { return node.kind == NodeKind::Integer || node.kind == NodeKind::Float; }

bool is_builtin(std::string_view name) {
  return find_rule(builtin_rules(false), name) != nullptr || find_rule(array_rules(), name) != nullptr;
}

std::string hint_for_read_only(const Local& local) {
  switch (local.origin) {
    case Local::Origin::Parameter:
      if (local.rank == 0) return concat("copy it: `var ", local.name, " = ", local.name, "`");
      return concat("mark it `mut` or `out`: `", local.name, ": mut ", local.type, "[...]`");
    case Local::Origin::Dimension: return "it is the size of an array; copy it into a `var`";
    case Local::Origin::Counter: return "use `step`, or a `while` loop with a `var`";
    default:
      if (local.rank == 0) return "declare it with `var` instead of `let`";
      return concat("it names a computed array, or a view of a read-only one; `var ", local.name,
                    " = ...` makes a copy to write to");
  }
}

}  // namespace

const Expr* ExpressionChecker::value(const Node& node) {
  const Module::Descent descent(module_, 1, node.position);
  if (inner_link(node) != nullptr) {
    return node.kind == NodeKind::Conditional ? conditional_chain(node) : operator_chain(node);
  }
  switch (node.kind) {
    case NodeKind::Unary:
      if (node.op == TokenKind::Minus && is_number(*node.args[0])) return leaf(node);
      return operate(unary_rule(node.op), node.position, values(node.args));
    case NodeKind::Binary:
      if (node.op == TokenKind::SlashSlash) check_for_comment(*node.args[1]);
      return operate(binary_rule(node.op), node.position, values(node.args));
    case NodeKind::Conditional: return operate(conditional_rule(), node.position, values(node.args));
    case NodeKind::Conversion:
    case NodeKind::Saturate: return conversion(node, scope_.resolve(node.type), values(node.args));
    case NodeKind::Call: return single_result(call(node));
    case NodeKind::Index: return index(node);
    case NodeKind::Transpose: return typer_.transpose(value(*node.args[0]), node.position);
    case NodeKind::Keyword:
    case NodeKind::Tuple: return misplaced(node);
    default: return leaf(node);
  }
}

/// Leaves a gap for `skipped`.
std::span<const Expr*> ExpressionChecker::values(syntax::Nodes nodes, const Node* skipped) {
  const std::span<const Expr*> exprs(module_.arena().allocate<const Expr*>(nodes.size()), nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    exprs[index] = nodes[index] == skipped ? nullptr : value(*nodes[index]);
  }
  return exprs;
}

[[gnu::noinline]] const Expr* ExpressionChecker::operator_chain(const Node& outermost) {
  const Chain chain(outermost);
  const Expr* result = value(chain.innermost());
  for (const Node* link : chain.links()) {
    if (link->op == TokenKind::SlashSlash) check_for_comment(*link->args[1]);
    const std::span<const Expr*> args = values(link->args, link->args[0]);
    std::ranges::replace(args, nullptr, result);
    result = link->kind == NodeKind::Call ? call(*link, args) : operate(binary_rule(link->op), link->position, args);
  }
  return result;
}

/// The arms are checked as they are written, and typed from the last.
[[gnu::noinline]] const Expr* ExpressionChecker::conditional_chain(const Node& outermost) {
  struct Arm {
    Position position;
    std::span<const Expr*> args;
  };
  ArenaList<Arm> arms(module_.arena());
  const Node* link = &outermost;
  for (; inner_link(*link) != nullptr; link = inner_link(*link)) {
    arms.push_back({link->position, values(link->args, inner_link(*link))});
  }
  const Expr* result = value(*link);
  for (const Arm& arm : arms.span() | std::views::reverse) {
    arm.args[2] = result;
    result = operate(conditional_rule(), arm.position, arm.args);
  }
  return result;
}

[[gnu::noinline]] const Expr* ExpressionChecker::leaf(const Node& node) {
  switch (node.kind) {
    case NodeKind::Integer:
    case NodeKind::Float: return typer_.number({node.text, node.kind == NodeKind::Float}, node.position);
    case NodeKind::Unary:  // One literal, so that -128 fits i8.
      return typer_.number({node.args[0]->text, node.args[0]->kind == NodeKind::Float, true}, node.position);
    case NodeKind::Bool: return typer_.literal(Type::Bool, node.op == TokenKind::True ? 1 : 0, node.position);
    case NodeKind::Name: return name(node);
    default: return type_limit(node);
  }
}

[[gnu::noinline]] const Expr* ExpressionChecker::operate(const Rule& rule, Position position,
                                                         std::span<const Expr*> args) {
  const auto is_f32 = [](const Expr* arg) { return arg->type == Type::F32; };
  if (scope_.loop_depth > 0 && std::ranges::any_of(args, is_f32)) {
    for (const Expr* arg : args) {
      if (arg->kind != ExprKind::Variable || !local_of(*arg).is_f64_by_default) continue;
      const Symbol& symbol = *arg->symbol;
      module_.reporter().warning(
          symbol.position,
          concat(quoted(symbol.name), " is f64 by default, so the f32 loop computes in f64 on line ", position.line),
          concat("write `", symbol.name, ": f64` to keep its precision; `", symbol.name,
                 ": f32` gives twice the lanes, but rounds more"));
    }
  }
  return typer_.operate(rule, position, args);
}

[[gnu::noinline]] const Expr* ExpressionChecker::require_scalar(const Expr* expr) {
  if (expr->rank == 0 || is_error(expr)) return expr;
  return typer_.error(expr->position, concat("expected a scalar, found an array of rank ", expr->rank),
                      expr->type == Type::Bool ? "reduce it with `any` or `all`, or choose elements with `where`"
                                               : "take an element, as in `x[i]`, or reduce it, as in `sum(x)`");
}

bool ExpressionChecker::require_writable(const Expr& place) {
  if (is_error(&place)) return false;
  const Expr& root = root_of(place);
  if (root.kind == ExprKind::Variable) {
    if (root.symbol->writable) return true;
    typer_.error(place.position, concat(quoted(root.symbol->name), " is read-only"),
                 hint_for_read_only(local_of(root)));
  } else {
    typer_.error(place.position, "only a `var`, or a writable array or a part of one, can be written",
                 place.kind == ExprKind::Gather ? "scatter in a loop: `y[indices[i]] = x[i]`" : "");
  }
  return false;
}

bool ExpressionChecker::names_value(std::string_view name) {
  if (scope_.find(name) != nullptr) return true;
  Module::Entry* entry = find_item(name);
  const syntax::Item* item = entry != nullptr ? module_.syntax_of(*entry) : nullptr;
  return item != nullptr && item->is_constant;
}

/// An unknown word after `//` is likely a comment. Only the first error at a position is kept, so this one wins.
[[gnu::noinline]] void ExpressionChecker::check_for_comment(const Node& divisor) {
  const std::string_view word = divisor.text;
  if (divisor.kind != NodeKind::Name || names_value(word) || word == "pi" || word == "inf" || word == "nan") return;
  typer_.error(divisor.position, concat("there is no value called ", quoted(word)), kCommentHint);
}

const Expr* ExpressionChecker::name(const Node& node) {
  if (const Local* local = scope_.find(node.text)) return typer_.variable(*local, node.position);
  if (Module::Entry* entry = find_item(node.text)) {
    if (!names_value(node.text)) return unknown(node);
    module_.resolve(*entry, node.position);
    return entry->value != nullptr ? typer_.mention(entry->value, node.position) : Typer::error();
  }
  if (node.text == "pi") return typer_.number({kPi, true}, node.position);
  if (node.text == "inf" || node.text == "nan") return typer_.number({node.text, true}, node.position);
  return unknown(node);
}

[[gnu::noinline]] const Expr* ExpressionChecker::unknown(const Node& name, std::string_view otherwise) {
  const bool is_call = name.kind == NodeKind::Call;
  if (!is_call && (module_.find(name.text) != nullptr || is_builtin(name.text))) {
    return typer_.error(name.position, concat(quoted(name.text), " is a function, not a value"),
                        otherwise.empty() ? concat("call it: `", name.text, "(...)`") : otherwise);
  }
  Spelling spelling(name.text);
  for (const auto& [known, entry] : module_.entries()) spelling.consider(known);
  if (is_call) {
    for (const Rule& rule : builtin_rules(false)) spelling.consider(rule.name);
    for (const ArrayRule& rule : array_rules()) spelling.consider(rule.name);
  } else {
    for (const Local* local = scope_.latest(); local != nullptr; local = local->previous)
      spelling.consider(local->name);
  }
  const std::string similar = spelling.hint();
  std::string_view hint = is_call || otherwise.empty() ? hint_for_name(name.text) : "";
  if (!similar.empty() && (hint.empty() || !is_call)) hint = similar;
  return typer_.error(name.position, concat("unknown ", is_call ? "function " : "name ", quoted(name.text)),
                      hint.empty() ? otherwise : hint);
}

const Expr* ExpressionChecker::type_limit(const Node& node) {
  const Type type = scope_.resolve(node.type);
  const bool is_max = node.kind == NodeKind::TypeMax;
  Bits bits = is_max ? 1 : 0;
  if (is_integer(type)) bits = is_max ? max_of(type) : min_of(type);
  if (value_type(type) == Type::F32) {
    const float largest = is_half(type) ? largest_half(type) : FLT_MAX;
    bits = std::bit_cast<std::uint32_t>(is_max ? largest : -largest);
  }
  if (type == Type::F64) bits = std::bit_cast<Bits>(is_max ? DBL_MAX : -DBL_MAX);
  return typer_.literal(value_type(type), bits, node.position);
}

[[gnu::noinline]] const Expr* ExpressionChecker::conversion(const Node& node, Type type, Exprs args) {
  if (args.size() != 1) return typer_.error(node.position, concat("a conversion takes 1 argument, not ", args.size()));
  if (node.kind != NodeKind::Saturate || type == Type::Error) return typer_.convert(args[0], type, node.position);
  if (!typer_.require("saturate", Domain::Integers, type, node.position)) return Typer::error();
  // Converting a float saturates already, and a `bool` always fits.
  const bool may_wrap = is_integer(args[0]->type) || args[0]->type == Type::AnyNumber;
  return typer_.convert(args[0], type, node.position, may_wrap ? Op::Saturate : Op::Convert);
}

[[gnu::noinline]] const Expr* ExpressionChecker::single_result(const Expr* call) {
  if (call->kind != ExprKind::Call || is_untyped(call->type) || call->callee->results.size() == 1) return call;
  const Function& callee = *call->callee;
  if (callee.results.empty()) {
    return typer_.error(call->position, concat(quoted(callee.name), " has no result"), "declare one with `-> f64`");
  }
  return typer_.error(call->position, concat(quoted(callee.name), " has ", callee.results.size(), " results, not one"),
                      concat("name them: `let a, b = ", callee.name, "(...)`"));
}

[[gnu::noinline]] const Expr* ExpressionChecker::index(const Node& node) {
  const std::span<const Expr*> args(module_.arena().allocate<const Expr*>(node.args.size()), node.args.size());
  args[0] = value(*node.args[0]);
  for (std::size_t index = 1; index < args.size(); ++index) args[index] = subscript(*node.args[index]);
  return apply_subscripts(module_, node, args);
}

const Expr* ExpressionChecker::subscript(const Node& node) {
  const auto marker = [&](ExprKind kind) { return typer_.make(kind, Type::I64, 0, node.position); };
  const bool names_new_axis = node.kind == NodeKind::Name && (is_none(node) || node.text == "newaxis");
  if (node.kind == NodeKind::NewAxis || (names_new_axis && !names_value(node.text))) return marker(ExprKind::NewAxis);
  if (node.kind == NodeKind::Ellipsis) return marker(ExprKind::Omitted);
  if (node.kind != NodeKind::Slice) {
    const Expr* index = value(node);
    return index->rank == 0 ? typer_.subscript(index) : index;
  }
  const Module::Descent descent(module_, 1, node.position);
  const std::span<const Expr*> parts(module_.arena().allocate<const Expr*>(3), 3);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const Node& part = *node.args[index];
    if (part.kind == NodeKind::Omitted || (is_none(part) && !names_value(part.text))) {
      parts[index] = marker(ExprKind::Omitted);
    } else {
      parts[index] = index < 2 ? typer_.subscript(scalar(part)) : integer(part);
    }
  }
  if (std::ranges::any_of(parts, is_error)) return Typer::error();
  return typer_.make(ExprKind::Slice, Type::I64, 0, node.position, parts);
}

[[gnu::noinline]] const Expr* ExpressionChecker::misplaced(const Node& node) {
  return typer_.error(node.position, misplaced_argument(node));
}

/// Whether the program has given the called name a meaning of its own.
bool ExpressionChecker::is_hidden(const Node& call) {
  if (call.is_method) return false;
  return (!call.ignores_locals && scope_.find(call.text) != nullptr) || find_item(call.text) != nullptr;
}

const Expr* ExpressionChecker::call(const Node& node) {
  if (is_hidden(node)) return call(node, values(node.args));
  if (const ArrayRule* rule = array_rule_for(node)) {
    return array_function(node, *rule, starts_with_value(node) ? value(*node.args[0]) : nullptr);
  }
  if (has_keyword(node) && !is_builtin(node.text)) return unknown(node);
  const Node& closed = names_value("None") ? node : without_open_bound(node, module_.arena());
  return call_builtin(closed, values(closed.args));
}

const Expr* ExpressionChecker::call(const Node& node, std::span<const Expr*> args) {
  if (!node.ignores_locals && scope_.find(node.text) != nullptr) return not_callable(node, "a variable");
  if (Module::Entry* entry = find_item(node.text)) return call_item(node, *entry, args);
  return call_builtin(node, args);
}

[[gnu::noinline]] const Expr* ExpressionChecker::not_callable(const Node& node, std::string_view what) {
  std::string_view hint =
      what == "a kernel" ? "make it a `fn`" : "an element is written `x[i]`, and a product `a * (b)`";
  if (is_builtin(node.text)) hint = "it hides the built-in function: give it another name";
  return typer_.error(node.position, concat(quoted(node.text), " is ", what, ", and cannot be called"), hint);
}

[[gnu::noinline]] const Expr* ExpressionChecker::call_item(const Node& node, Module::Entry& entry,
                                                           std::span<const Expr*> args) {
  const syntax::Item* item = module_.syntax_of(entry);
  if (item == nullptr) return Typer::error();
  if (item->is_constant) return not_callable(node, "a constant");
  if (item->kind == FunctionKind::Kernel) return not_callable(node, "a kernel");
  if (item->type_variables.empty() || item->has_errors) {
    module_.resolve(entry, node.position);
    return entry.function != nullptr ? call_function(node, *entry.function, args) : Typer::error();
  }
  if (args.size() != item->parameters.size()) return refuse_count(node, item->parameters.size());
  const std::optional<std::vector<Type>> types = bind_type_variables(typer_, *item, node.position, args);
  const Function* instance = types ? module_.instantiate(entry, *types, node.position) : nullptr;
  return instance != nullptr ? call_function(node, *instance, args) : Typer::error();
}

[[gnu::noinline]] const Expr* ExpressionChecker::refuse_count(const Node& node, std::size_t parameters) {
  return typer_.error(
      node.position, concat(quoted(node.text), " takes ", counted(parameters, "argument"), ", not ", node.args.size()));
}

[[gnu::noinline]] const Expr* ExpressionChecker::call_function(const Node& node, const Function& callee,
                                                               std::span<const Expr*> args) {
  if (args.size() != callee.parameters.size()) return refuse_count(node, callee.parameters.size());
  const auto is_scalar = [](const Parameter& parameter) { return parameter.dimensions.empty(); };
  const bool is_element_wise = callee.results.size() == 1 && std::ranges::all_of(callee.parameters, is_scalar);
  for (std::size_t index = 0; index < args.size(); ++index) {
    const Parameter& parameter = callee.parameters[index];
    if (is_scalar(parameter)) {
      args[index] = typer_.store(is_element_wise ? args[index] : require_scalar(args[index]), parameter.symbol->type);
    } else {
      args[index] = array_argument(callee, parameter, args[index]);
    }
  }
  if (std::ranges::any_of(args, is_error)) return Typer::error();
  const std::optional<int> rank = is_element_wise ? Typer::common_rank(args) : 0;
  return rank ? typer_.call(callee, *rank, node.position, args) : Typer::error();
}

const Expr* ExpressionChecker::array_argument(const Function& callee, const Parameter& parameter, const Expr* arg) {
  const Symbol& wanted = *parameter.symbol;
  if (arg->rank != 0 && is_untyped(arg->type)) arg = typer_.coerce(arg, value_type(wanted.type));
  if (is_error(arg) || wanted.type == Type::Error) return Typer::error();
  // A call is inlined, so it can read any storage that gives the right values.
  const bool fits = stored_type(*arg) == wanted.type || (!wanted.writable && arg->type == wanted.type);
  if (arg->rank != wanted.rank || !fits) {
    const std::string found = arg->rank == 0 ? "a scalar" : concat(stored_type(*arg), " of rank ", arg->rank);
    return typer_.error(arg->position, concat(quoted(wanted.name), " of ", quoted(callee.name), " is an array of ",
                                              wanted.type, " of rank ", wanted.rank, ", but this is ", found));
  }
  return wanted.writable && !require_writable(*arg) ? Typer::error() : arg;
}

[[gnu::noinline]] const Expr* ExpressionChecker::call_builtin(const Node& node, std::span<const Expr*> args) {
  const Rule* rule = find_rule(builtin_rules(module_.is_prelude()), node.text);
  if (rule != nullptr) return operate(*rule, node.position, args);
  for (const Type half : {Type::F16, Type::BF16}) {
    if (node.text == name_of(half)) return conversion(node, half, args);
  }
  return unknown(node);
}

[[gnu::noinline]] const Expr* ExpressionChecker::array_function(const Node& node, const ArrayRule& rule,
                                                                const Expr* array) {
  if (array != nullptr && is_error(array)) return array;
  if (array == nullptr || array->rank == 0) {
    const bool has_scalar_form = node.text == "min" || node.text == "max";
    return typer_.error(node.position,
                        concat(quoted(node.text), " takes one array", has_scalar_form ? ", or two values" : ""));
  }
  array = typer_.settle(array);
  if (is_error(array)) return array;
  const std::optional<Along> along = read_along(rule, node, array->rank, module_.reporter(),
                                                [this](const Node& argument) { return constant_argument(argument); });
  return along ? typer_.of_whole_array(rule, array, *along, node.position) : Typer::error();
}

std::optional<std::int64_t> ExpressionChecker::constant_argument(const Node& node) {
  const bool is_pythons_bool = node.kind == NodeKind::Name && (node.text == "True" || node.text == "False");
  if (is_pythons_bool && !names_value(node.text)) return node.text == "True" ? 1 : 0;
  const Expr* constant = typer_.settle(value(node));
  return is_float(constant->type) ? std::nullopt : typer_.evaluate(*constant);
}

}  // namespace lanewise::dsl
