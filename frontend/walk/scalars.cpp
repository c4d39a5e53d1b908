#include <stdexcept>

#include "dsl/chain.h"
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
    case ExprKind::Operation: return expr.is_link ? operation_chain(expr) : operation(expr, scalar(expr.arg(0)));
    case ExprKind::LogicalAnd:
    case ExprKind::LogicalOr: return logical(expr);
    case ExprKind::Conditional: return conditional(expr);
    case ExprKind::Call:
      if (expr.is_link) return operation_chain(expr);
      call(expr);
      return pop();
    case ExprKind::Index: return memory_.load(element(expr));
    case ExprKind::Length:
    case ExprKind::Reduce: return reduce(expr);
    default: throw std::logic_error("lowering met an expression that is not a scalar");
  }
}

ValueId Lowerer::operation(const Expr& expr, ValueId first) {
  std::array<ValueId, 3> args{first};
  for (std::size_t k = 1; k < expr.args.size(); ++k) args[k] = scalar(expr.arg(k));
  return emit_operation(emit_, expr, std::span(args).first(expr.args.size()));
}

[[gnu::noinline]] ValueId Lowerer::operation_chain(const Expr& outermost) {
  const dsl::Chain chain(outermost);
  ValueId result = scalar(chain.innermost());
  for (const Expr* link : chain.links()) {
    if (link->kind == ExprKind::Operation) {
      result = operation(*link, result);
      continue;
    }
    stack_.push_back({result});
    push_values(link->args.subspan(1));
    invoke(*link->callee);
    result = pop();
  }
  return result;
}

[[gnu::noinline]] ValueId Lowerer::logical(const Expr& expr) {
  return combine_terms(terms_of(expr), expr.kind == ExprKind::LogicalAnd);
}

/// A term that is speculatable is combined with those before it by `and` or `or`, and any other is branched around.
ValueId Lowerer::combine_terms(std::span<const Expr* const> terms, bool is_and) {
  ValueId result = ValueId::none;  // Of the terms before `next`; none until the first has been evaluated.
  for (std::size_t next = 1; next < terms.size();) {
    if (is_speculatable(*terms[next])) {
      if (result == ValueId::none) result = scalar(*terms[0]);
      result = emit_.binary(is_and ? Op::And : Op::Or, result, scalar(*terms[next++]));
      continue;
    }
    std::size_t last = next;
    while (last + 1 < terms.size() && !is_speculatable(*terms[last + 1])) ++last;
    Merge end(emit_);
    const std::size_t first = result == ValueId::none ? 0 : next;
    const bool is_undecided = leave_if_decided(result, terms.subspan(first, last - first), is_and, end.block());
    std::array merged{emit_.boolean(!is_and)};
    end.record(merged);
    if (is_undecided) end.arrive(std::array{scalar(*terms[last])});
    end.start(merged);
    result = merged[0];
    next = last + 1;
  }
  return result;
}

/// Arms branch, and meet in one block, until all the rest is speculatable and can be chosen by `select`.
[[gnu::noinline]] ValueId Lowerer::conditional(const Expr& expr) {
  const auto branches = [](const Expr& arm) {
    return arm.kind == ExprKind::Conditional && !(is_speculatable(arm.arg(1)) && is_speculatable(arm.arg(2)));
  };
  if (!branches(expr)) {
    const ValueId condition = scalar(expr.arg(0));
    const ValueId if_true = scalar(expr.arg(1));
    return emit_.select(condition, if_true, scalar(expr.arg(2)));
  }
  Merge end(emit_);
  const Expr* rest = &expr;
  for (; emit_.reachable() && branches(*rest); rest = rest->args[2]) {
    const ir::BlockId taken = emit_.new_block();
    const ir::BlockId passed = emit_.new_block();
    branch_on(rest->arg(0), taken, passed);
    if (emit_.start(taken)) end.arrive(std::array{scalar(rest->arg(1))});
    emit_.start(passed);
  }
  if (emit_.reachable()) end.arrive(std::array{scalar(*rest)});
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
