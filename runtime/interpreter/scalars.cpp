#include <stdexcept>

#include "dsl/chain.h"
#include "runtime/interpreter/machine.h"
#include "runtime/scalar.h"

namespace lanewise::runtime::interpreter {

using dsl::ExprKind;

Bits Machine::compute(const Expr& expr) {
  if (expr.is_link && expr.kind != ExprKind::Conditional) return scalar_chain(expr);
  switch (expr.kind) {
    case ExprKind::Operation: {
      std::array<Bits, 3> args{};
      for (std::size_t i = 0; i < expr.args.size(); ++i) args[i] = scalar(expr.arg(i));
      return apply(expr, args.data());
    }
    case ExprKind::Index: return load(expr.type, element(expr));
    case ExprKind::Current: return current_.bits;
    case ExprKind::LogicalAnd: return scalar(expr.arg(0)) != 0 ? scalar(expr.arg(1)) : 0;
    case ExprKind::LogicalOr: return scalar(expr.arg(0)) != 0 ? 1 : scalar(expr.arg(1));
    case ExprKind::Conditional: {
      const Expr* rest = &expr;
      for (; rest->kind == ExprKind::Conditional; rest = rest->args[2]) {
        if (scalar(rest->arg(0)) != 0) return scalar(rest->arg(1));
      }
      return scalar(*rest);
    }
    case ExprKind::Call: {
      call(expr);
      const Bits result = stack_.back().bits;
      stack_.pop_back();
      return result;
    }
    case ExprKind::Length: return array(expr.arg(0))->shape[0];
    case ExprKind::Reduce: return reduce(expr);
    default: throw std::logic_error("the interpreter met an expression that is not a scalar");
  }
}

[[gnu::noinline]] Bits Machine::scalar_chain(const Expr& outermost) {
  const dsl::Chain chain(outermost);
  Bits result = scalar(chain.innermost());
  for (const Expr* link : chain.links()) {
    if (link->kind == ExprKind::Operation) {
      std::array<Bits, 3> args{result};
      for (std::size_t i = 1; i < link->args.size(); ++i) args[i] = scalar(link->arg(i));
      result = apply(*link, args.data());
    } else if (link->kind == ExprKind::Call) {
      stack_.push_back({result});
      push_values(link->args.subspan(1));
      invoke(*link->callee);
      result = stack_.back().bits;
      stack_.pop_back();
    } else if ((result != 0) == (link->kind == ExprKind::LogicalOr)) {
      break;
    } else {
      result = scalar(link->arg(1));
    }
  }
  return result;
}

Bits Machine::apply(const Expr& operation, const Bits* args) const {
  const dsl::Type operand = operation.arg(0).type;
  if (dsl::divides_integers(operation.op, operand) && args[1] == 0) {
    fail(FailureKind::DivisionByZero, operation.position);
  }
  return dsl::apply(operation.op, operation.type, operand, {args, operation.args.size()});
}

Address Machine::offset_of(const Array& array, int axis, std::int64_t index, const Expr& view) const {
  if (index < 0 || index >= array.shape[axis]) {
    fail(FailureKind::IndexOutOfRange, view.position, dsl::name_of(view), index, array.shape[axis]);
  }
  return static_cast<Address>(index) * array.strides[axis];
}

void* Machine::element(const Expr& index) {
  const Expr& view = index.arg(0);
  // A named array outlives the expression, so the commonest case needs no reference of its own.
  const ArrayRef temporary = view.kind == ExprKind::Variable ? nullptr : array(view);
  const Array& array = temporary ? *temporary : *slot(*view.symbol).array;
  Address address = array.data;
  for (int axis = 0; axis < array.rank; ++axis) address += offset_of(array, axis, integer(index.arg(axis + 1)), index);
  return pointer_to(address);
}

}  // namespace lanewise::runtime::interpreter
