#pragma once

#include "runtime/interpreter/state.h"

namespace lanewise::runtime::interpreter {

/// Pushes arguments, or the right side of a statement. A call pushes all its results.
void push_values(State& state, std::span<const Expr* const> values);
void push_results(State& state, const Expr& call);

/// Replaces the arguments on the stack by the results.
void invoke(State& state, const dsl::Function& callee);

}  // namespace lanewise::runtime::interpreter
