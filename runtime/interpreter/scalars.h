#pragma once

#include "runtime/interpreter/state.h"

namespace lanewise::runtime::interpreter {

/// Any scalar but a variable or a literal.
Bits compute(State& state, const Expr& expr);

inline Bits scalar(State& state, const Expr& expr) {
  if (expr.kind == dsl::ExprKind::Variable) return state.slot(*expr.symbol).bits;
  return expr.kind == dsl::ExprKind::Literal ? expr.bits : compute(state, expr);
}

inline std::int64_t integer(State& state, const Expr& expr) { return static_cast<std::int64_t>(scalar(state, expr)); }

/// The `ExprKind::Operation` on one element of each operand.
Bits apply(const Expr& operation, const Bits* args);

}  // namespace lanewise::runtime::interpreter
