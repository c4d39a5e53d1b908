#pragma once

#include "runtime/interpreter/state.h"

/// Array expressions. Each operation stores its whole result, which is what "read before anything is written" means.
namespace lanewise::runtime::interpreter {

/// A reduction or a product that is a scalar gives an array of rank 0.
ArrayRef array_of(State& state, const Expr& expr);

/// Zero-filled scratch memory.
ArrayRef allocate(State& state, dsl::Type type, std::span<const std::int64_t> shape, dsl::Position position,
                  std::string_view name = {});

/// For the result of `expr`.
inline ArrayRef allocate_like(State& state, const Array& model, const Expr& expr) {
  return allocate(state, expr.type, model.sizes(), expr.position);
}

void assign_array(State& state, const Stmt& stmt);

}  // namespace lanewise::runtime::interpreter
