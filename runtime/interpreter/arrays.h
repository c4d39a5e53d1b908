#pragma once

#include "runtime/interpreter/state.h"

/// Array expressions. Each operation stores its whole result, which is what "read before anything is written" means.
namespace lanewise::runtime::interpreter {

ArrayRef array_of(State& state, const Expr& expr);
/// A view with the shape of `expr`, whose elements are not computed.
ArrayRef model_of(State& state, const Expr& expr);

/// Zero-filled scratch memory.
ArrayRef allocate(State& state, dsl::Type type, std::span<const std::int64_t> shape, dsl::Position position,
                  std::string_view name = {});

void assign_array(State& state, const Stmt& stmt);

}  // namespace lanewise::runtime::interpreter
