#include "frontend/walk/scalars.h"

#include <stdexcept>

#include "dsl/chain.h"
#include "frontend/emit/operations.h"
#include "frontend/walk/branches.h"
#include "frontend/walk/calls.h"
#include "frontend/walk/reductions.h"
#include "frontend/walk/subscripts.h"

namespace lanewise::frontend {
namespace {

using dsl::ExprKind;

/// `first` is the value of the first operand.
ValueId lower_operation(Context& context, const Expr& expr, ValueId first) {
  std::array<ValueId, 3> args{first};
  for (std::size_t k = 1; k < expr.args.size(); ++k) args[k] = lower_scalar(context, expr.arg(k));
  return emit_operation(context.emit, expr, std::span(args).first(expr.args.size()));
}

[[gnu::noinline]] ValueId first_result(Context& context, const Expr& call, ValueId first_argument = ValueId::none) {
  return lower_call(context, call, first_argument)[0];
}

[[gnu::noinline]] ValueId lower_chain(Context& context, const Expr& outermost) {
  const dsl::Chain chain(outermost);
  ValueId result = lower_scalar(context, chain.innermost());
  for (const Expr* link : chain.links()) {
    const bool is_call = link->kind == ExprKind::Call;
    result = is_call ? first_result(context, *link, result) : lower_operation(context, *link, result);
  }
  return result;
}

}  // namespace

ValueId lower_scalar(Context& context, const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Literal:
      return context.emit.constant(type_in_registers(expr.type), static_cast<std::int64_t>(expr.bits));
    case ExprKind::Variable: return context.slot(*expr.symbol).value;
    case ExprKind::Current: return context.current.value;
    case ExprKind::Operation:
      if (expr.is_link) return lower_chain(context, expr);
      return lower_operation(context, expr, lower_scalar(context, expr.arg(0)));
    case ExprKind::LogicalAnd:
    case ExprKind::LogicalOr: return lower_logical(context, expr);
    case ExprKind::Conditional: return lower_conditional(context, expr);
    case ExprKind::Call: return expr.is_link ? lower_chain(context, expr) : first_result(context, expr);
    case ExprKind::Index: return load_element(context, expr);
    case ExprKind::Length:
    case ExprKind::MatrixProduct:
    case ExprKind::Reduce: return lower_reduction(context, expr);
    default: throw std::logic_error("lowering met an expression that is not a scalar");
  }
}

}  // namespace lanewise::frontend
