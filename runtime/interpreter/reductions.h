#pragma once

#include "runtime/interpreter/state.h"

namespace lanewise::runtime::interpreter {

/// An `ExprKind::Reduce`.
Bits reduce(State& state, const Expr& expr);

}  // namespace lanewise::runtime::interpreter
