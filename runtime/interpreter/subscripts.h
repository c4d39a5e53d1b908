#pragma once

#include "runtime/interpreter/state.h"

/// Interprets indices and slices.
namespace lanewise::runtime::interpreter {

/// The part of `whole` that the `Index` names.
ArrayRef subview(State& state, const Expr& index, const Array& whole);
ArrayRef transposed(const Array& array);

/// For a scalar `Index`. A place lies in a view.
Cell element(State& state, const Expr& place);
Bits read_element(State& state, const Expr& index);

/// The distance to `index` along `axis` of `array`, for an `Index` or a `Gather`.
Address offset_of(const Array& array, int axis, std::int64_t index, bool counts_from_end, const Expr& access);

}  // namespace lanewise::runtime::interpreter
