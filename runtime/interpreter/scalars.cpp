#include "runtime/interpreter/scalars.h"

#include <stdexcept>

#include "dsl/chain.h"
#include "runtime/interpreter/arrays.h"
#include "runtime/interpreter/calls.h"
#include "runtime/interpreter/subscripts.h"

namespace lanewise::runtime::interpreter {
namespace {

using dsl::ExprKind;

[[gnu::noinline]] Bits scalar_chain(State& state, const Expr& outermost) {
  const dsl::Chain chain(outermost);
  Bits result = scalar(state, chain.innermost());
  for (const Expr* link : chain.links()) {
    if (link->kind == ExprKind::Operation) {
      std::array<Bits, 3> args{result};
      for (std::size_t i = 1; i < link->args.size(); ++i) args[i] = scalar(state, link->arg(i));
      result = apply(*link, args.data());
    } else if (link->kind == ExprKind::Call) {
      state.stack.push_back({result});
      push_values(state, link->args.subspan(1));
      invoke(state, *link->callee);
      result = state.stack.back().bits;
      state.stack.pop_back();
    } else if ((result != 0) == (link->kind == ExprKind::LogicalOr)) {
      break;
    } else {
      result = scalar(state, link->arg(1));
    }
  }
  return result;
}

[[gnu::noinline]] Bits only_element(State& state, const Expr& expr) { return array_of(state, expr)->at({}).get(); }

}  // namespace

Bits compute(State& state, const Expr& expr) {
  if (expr.is_link && expr.kind != ExprKind::Conditional) return scalar_chain(state, expr);
  switch (expr.kind) {
    case ExprKind::Operation: {
      std::array<Bits, 3> args{};
      for (std::size_t i = 0; i < expr.args.size(); ++i) args[i] = scalar(state, expr.arg(i));
      return apply(expr, args.data());
    }
    case ExprKind::Index: return read_element(state, expr);
    case ExprKind::Current: return state.current.bits;
    case ExprKind::LogicalAnd: return scalar(state, expr.arg(0)) != 0 ? scalar(state, expr.arg(1)) : 0;
    case ExprKind::LogicalOr: return scalar(state, expr.arg(0)) != 0 ? 1 : scalar(state, expr.arg(1));
    case ExprKind::Conditional: {
      const Expr* rest = &expr;
      for (; rest->kind == ExprKind::Conditional; rest = rest->args[2]) {
        if (scalar(state, rest->arg(0)) != 0) return scalar(state, rest->arg(1));
      }
      return scalar(state, *rest);
    }
    case ExprKind::Call: {
      push_results(state, expr);
      const Bits result = state.stack.back().bits;
      state.stack.pop_back();
      return result;
    }
    case ExprKind::Length: return array_of(state, expr.arg(0))->shape[0];
    case ExprKind::Reduce:
    case ExprKind::MatrixProduct: return only_element(state, expr);
    default: throw std::logic_error("the interpreter met an expression that is not a scalar");
  }
}

Bits apply(const Expr& operation, const Bits* args) {
  const dsl::Type operand = operation.arg(0).type;
  if (dsl::divides_integers(operation.op, operand) && args[1] == 0) {
    fail(FailureKind::DivisionByZero, operation.position);
  }
  return dsl::apply(operation.op, operation.type, operand, {args, operation.args.size()});
}

}  // namespace lanewise::runtime::interpreter
