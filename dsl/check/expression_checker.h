#pragma once

#include "dsl/check/module.h"
#include "dsl/check/scope.h"

namespace lanewise::dsl {

/// Resolves the names in expressions, and has the `Typer` type them.
class ExpressionChecker {
 public:
  ExpressionChecker(Module& module, Scope& scope) : module_(module), typer_(module.typer()), scope_(scope) {}

  /// One value, of any rank, which may still be untyped.
  const Expr* value(const syntax::Node& node);
  const Expr* scalar(const syntax::Node& node) { return require_scalar(value(node)); }
  const Expr* integer(const syntax::Node& node) { return typer_.integer(scalar(node)); }
  const Expr* condition(const syntax::Node& node) { return typer_.coerce(scalar(node), Type::Bool); }
  /// A call with any number of results.
  const Expr* call(const syntax::Node& node);
  const Expr* operate(const Rule& rule, Position position, std::span<const Expr*> args);

  const Expr* require_scalar(const Expr* expr);
  /// Reports why `place` cannot be assigned, if it cannot.
  bool require_writable(const Expr& place);
  /// Whether `name` is a local or a constant.
  bool names_value(std::string_view name);
  const Expr* unknown(const syntax::Node& name, std::string_view otherwise = {});

 private:
  std::span<const Expr*> values(syntax::Nodes nodes, const syntax::Node* skipped = nullptr);
  const Expr* operator_chain(const syntax::Node& outermost);
  const Expr* conditional_chain(const syntax::Node& outermost);
  const Expr* leaf(const syntax::Node& node);
  void check_for_comment(const syntax::Node& divisor);
  const Expr* name(const syntax::Node& node);
  const Expr* type_limit(const syntax::Node& node);
  const Expr* conversion(const syntax::Node& node, Type type, Exprs args);
  const Expr* single_result(const Expr* call);
  const Expr* index(const syntax::Node& node);
  const Expr* subscript(const syntax::Node& node);
  const Expr* misplaced(const syntax::Node& node);
  const Expr* call(const syntax::Node& node, std::span<const Expr*> args);
  const Expr* call_item(const syntax::Node& node, Module::Entry& entry, std::span<const Expr*> args);
  const Expr* refuse_count(const syntax::Node& node, std::size_t parameters);
  const Expr* call_function(const syntax::Node& node, const Function& callee, std::span<const Expr*> args);
  const Expr* array_argument(const Function& callee, const Parameter& parameter, const Expr* arg);
  const Expr* call_builtin(const syntax::Node& node, std::span<const Expr*> args);
  const Expr* array_function(const syntax::Node& node, const ArrayRule& rule, const Expr* array);
  std::optional<std::int64_t> constant_argument(const syntax::Node& node);
  bool is_hidden(const syntax::Node& call);
  Module::Entry* find_item(std::string_view name) { return module_.find(name, scope_.types); }
  const Expr* not_callable(const syntax::Node& node, std::string_view what);

  Module& module_;
  Typer& typer_;
  Scope& scope_;
};

}  // namespace lanewise::dsl
