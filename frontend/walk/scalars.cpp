#include <stdexcept>

#include "frontend/emit/operations.h"
#include "frontend/walk/lowerer.h"

namespace lanewise::frontend {

using dsl::ExprKind;
using ir::Op;

ValueId Lowerer::scalar(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Literal: return emit_.constant(type_in_registers(expr.type), static_cast<std::int64_t>(expr.bits));
    case ExprKind::Variable: return slot(*expr.symbol).value;
    case ExprKind::Current: return current_.value;
    case ExprKind::Operation: return operation(expr);
    case ExprKind::LogicalAnd:
    case ExprKind::LogicalOr: return logical(expr);
    case ExprKind::Conditional: return conditional(expr);
    case ExprKind::Call: call(expr); return pop();
    case ExprKind::Index: return memory_.load(element(expr));
    case ExprKind::Length:
    case ExprKind::Reduce: return reduce(expr);
    default: throw std::logic_error("lowering met an expression that is not a scalar");
  }
}

ValueId Lowerer::operation(const Expr& expr) {
  std::array<ValueId, 3> args{};
  for (std::size_t k = 0; k < expr.args.size(); ++k) args[k] = scalar(expr.arg(k));
  return emit_operation(emit_, expr, std::span(args).first(expr.args.size()));
}

[[gnu::noinline]] ValueId Lowerer::logical(const Expr& expr) {
  const bool is_and = expr.kind == ExprKind::LogicalAnd;
  if (is_speculatable(expr.arg(1))) {
    const ValueId left = scalar(expr.arg(0));
    return emit_.binary(is_and ? Op::And : Op::Or, left, scalar(expr.arg(1)));
  }
  Merge end(emit_);
  const ir::BlockId undecided = emit_.new_block();
  const ir::BlockId decided = end.block();
  branch_on(expr.arg(0), is_and ? undecided : decided, is_and ? decided : undecided);
  std::array result{emit_.boolean(!is_and)};
  end.record(result);
  if (emit_.start(undecided)) end.arrive(std::array{scalar(expr.arg(1))});
  end.start(result);
  return result[0];
}

[[gnu::noinline]] ValueId Lowerer::conditional(const Expr& expr) {
  if (is_speculatable(expr.arg(1)) && is_speculatable(expr.arg(2))) {
    const ValueId condition = scalar(expr.arg(0));
    const ValueId if_true = scalar(expr.arg(1));
    return emit_.select(condition, if_true, scalar(expr.arg(2)));
  }
  Merge end(emit_);
  const std::array arms{emit_.new_block(), emit_.new_block()};
  branch_on(expr.arg(0), arms[0], arms[1]);
  for (std::size_t k = 0; k < arms.size(); ++k) {
    if (emit_.start(arms[k])) end.arrive(std::array{scalar(expr.arg(k + 1))});
  }
  std::array result{emit_.poison(type_in_registers(expr.type))};
  end.start(result);
  return result[0];
}

[[gnu::noinline]] void Lowerer::require_index(ValueId index, ValueId length, const Expr& view) {
  emit_.require(emit_.binary(Op::ULt, index, length), {FailureKind::IndexOutOfRange, view.position, dsl::name_of(view)},
                {index, length});
}

[[gnu::noinline]] Address Lowerer::element(const Expr& index) {
  const View& view = array(index.arg(0)).view;
  Shape indices;
  for (ValueId length : view.shape) {
    indices.push_back(scalar(index.arg(indices.size() + 1)));
    require_index(indices.back(), length, index);
  }
  return address_in(emit_, memory_, view, indices);
}

}  // namespace lanewise::frontend
