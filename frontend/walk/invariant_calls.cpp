#include "frontend/walk/invariant_calls.h"

#include "dsl/chain.h"
#include "frontend/emit/operations.h"
#include "frontend/walk/calls.h"
#include "frontend/walk/scalars.h"

namespace lanewise::frontend {
namespace {

using dsl::ExprKind;
using dsl::StmtKind;

/// Evaluates code ahead of its place. Each function gives none for a value that may change, fail or read an array.
class Lookahead {
 public:
  explicit Lookahead(Context& context) : context_(context) {}

  /// Gives what the block's last statement returns, if that is the only way out.
  ValueId run(dsl::Block block) {
    ValueId last = ValueId::none;
    bool is_straight = true;
    for (const Stmt& stmt : block) {
      context_.emit.charge(context_.position(), 1);
      for (const Expr* expr : stmt.values) last = value(*expr);
      const bool names_one = stmt.kind == StmtKind::Let && stmt.symbols.size() == 1 && !stmt.symbols[0]->writable;
      if (names_one) context_.slot(*stmt.symbols[0]).value = last;
      for (const dsl::Block inner : stmt.blocks) run(inner);
      is_straight &= names_one || (stmt.kind == StmtKind::Return && &stmt == &block.back() && stmt.values.size() == 1);
    }
    return is_straight ? last : ValueId::none;
  }

  ValueId value(const Expr& expr) {
    const bool is_leaf = expr.kind == ExprKind::Literal || (expr.kind == ExprKind::Variable && expr.rank == 0);
    if (is_leaf) return lower_scalar(context_, expr);
    return expr.is_link ? chain(expr) : node(expr, {});
  }

 private:
  [[gnu::noinline]] ValueId chain(const Expr& outermost) {
    if (outermost.kind != ExprKind::Operation && outermost.kind != ExprKind::Call) {
      dsl::for_each_operand(outermost, [&](const Expr& operand) { value(operand); });
      return ValueId::none;
    }
    const dsl::Chain chain(outermost);
    ValueId result = value(chain.innermost());
    for (const Expr* link : chain.links()) result = node(*link, {&result, 1});
    return result;
  }

  /// The first operands may have been `evaluated`.
  ValueId node(const Expr& expr, std::span<const ValueId> evaluated) {
    Values operands(evaluated);
    for (const Expr* arg : expr.args.subspan(evaluated.size())) operands.push_back(value(*arg));
    const bool is_known = expr.rank == 0 && !operands.contains(ValueId::none);
    if (expr.kind == ExprKind::Operation) {
      return is_known && is_plain_arithmetic(expr) ? emit_operation(context_.emit, expr, operands) : ValueId::none;
    }
    if (expr.kind != ExprKind::Call || expr.callee->kind != dsl::FunctionKind::Fn) return ValueId::none;
    if (expr.callee->in_prelude) return is_known ? call_math(*expr.callee, operands) : ValueId::none;
    const ValueId result = look_into(*expr.callee, operands);
    return expr.rank == 0 ? result : ValueId::none;
  }

  [[gnu::noinline]] ValueId call_math(const dsl::Function& callee, std::span<const ValueId> operands) {
    Bindings args;
    for (ValueId operand : operands) args.push_back({operand});
    return invoke(context_, callee, args)[0];
  }

  [[gnu::noinline]] ValueId look_into(const dsl::Function& callee, std::span<const ValueId> operands) {
    const Activation activation(context_, callee);
    for (std::size_t k = 0; k < operands.size(); ++k) context_.slot(*callee.parameters[k].symbol).value = operands[k];
    return run(callee.body);
  }

  Context& context_;
};

}  // namespace

void hoist_math_calls(Context& context, const Stmt& loop, const Carried& carried) {
  if (context.in_prelude() || !context.active->function.calls_math) return;
  const Values initial = carried.values();
  carried.set_values(Values(initial.size(), ValueId::none));
  Lookahead ahead(context);
  if (loop.kind == StmtKind::While) ahead.value(*loop.values[0]);
  ahead.run(loop.blocks[0]);
  carried.set_values(initial);
}

}  // namespace lanewise::frontend
