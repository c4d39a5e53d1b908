#pragma once

#include "runtime/interpreter/state.h"

/// The shapes of results. A *model* is an array of which only the shape counts, and the order of its strides.
namespace lanewise::runtime::interpreter {

[[noreturn]] void refuse_shapes(const Array& a, const Array& b, std::int64_t of_a, std::int64_t of_b,
                                std::string_view mismatch, dsl::Position position);

/// Widens `model` to the shape to which it and `other` broadcast.
void broadcast_with(Array& model, const Array& other, dsl::Position position);
/// `array` as a view with the shape of `model`, to which it broadcasts.
Array broadcast_to(const Array& array, const Array& model);

/// The models of `expr`, given its operands.
Array reduced_model(const Expr& expr, const Array& operand);
Array running_sum_model(const Expr& expr, const Array& operand);
Array product_model(const Expr& expr, const Array& a, const Array& b);
Array filtered_model(const Expr& expr, const Array& array, const Array& mask, std::int64_t count);

/// Computes no elements.
ArrayRef model_of(State& state, const Expr& expr, const MaskCounter& count_of);

}  // namespace lanewise::runtime::interpreter
