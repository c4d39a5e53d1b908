#include "runtime/interpreter/shapes.h"

#include <bit>

#include "dsl/chain.h"
#include "runtime/interpreter/arrays.h"
#include "runtime/interpreter/subscripts.h"

namespace lanewise::runtime::interpreter {
namespace {

using dsl::ExprKind;

/// The size of the axis that is `back` before the end, or 1 if there is none.
std::int64_t size_from_end(const Array& array, int back) {
  return back <= array.rank ? array.shape[array.rank - back] : 1;
}

/// Broadcasts all but the last `skipped` axes of each.
Array broadcast_leading(const Array& a, const Array& b, int skipped, std::string_view mismatch,
                        dsl::Position position) {
  Array model;
  for (int back = std::max(a.rank, b.rank); back > skipped; --back) {
    const std::int64_t of_a = size_from_end(a, back);
    const std::int64_t of_b = size_from_end(b, back);
    if (of_a != of_b && of_a != 1 && of_b != 1) refuse_shapes(a, b, of_a, of_b, mismatch, position);
    model.add_axis(of_a == 1 ? of_b : of_a, 0);
  }
  return model;
}

/// Whether `operand` has the shape of `model`, and repeats no element.
bool shows_layout(const Array& operand, const Array& model) {
  for (int axis = 0; axis < operand.rank; ++axis) {
    if (operand.shape[axis] > 1 && operand.strides[axis] == 0) return false;
  }
  return std::ranges::equal(operand.sizes(), model.sizes());
}

[[gnu::noinline]] ArrayRef model_from(const Expr& expr, std::span<const ArrayRef> operands,
                                      const MaskCounter& count_of) {
  const Array& first = *operands[0];
  Array model;
  switch (expr.kind) {
    case ExprKind::Transpose: return transposed(first);
    case ExprKind::Gather: return operands[1];
    case ExprKind::Reduce: model = reduced_model(expr, first); break;
    case ExprKind::RunningSum: model = running_sum_model(expr, first); break;
    case ExprKind::MatrixProduct: model = product_model(expr, first, *operands[1]); break;
    case ExprKind::Filter: model = filtered_model(expr, first, *operands[1], count_of(expr.arg(1))); break;
    default:
      for (const ArrayRef& operand : operands) broadcast_with(model, *operand, expr.position);
      for (const ArrayRef& operand : operands) {
        if (shows_layout(*operand, model)) return operand;
      }
  }
  return std::make_shared<Array>(model);
}

}  // namespace

void refuse_shapes(const Array& a, const Array& b, std::int64_t of_a, std::int64_t of_b, std::string_view mismatch,
                   dsl::Position position) {
  throw Failure{{FailureKind::ShapeMismatch, position, mismatch},
                {of_a, of_b},
                {{{a.sizes().begin(), a.sizes().end()}, {b.sizes().begin(), b.sizes().end()}}}};
}

void broadcast_with(Array& model, const Array& other, dsl::Position position) {
  model = broadcast_leading(model, other, 0, dsl::mismatch::kOperands, position);
}

Array broadcast_to(const Array& array, const Array& model) {
  Array view = array.origin();
  for (int back = model.rank; back > 0; --back) {
    view.add_axis(size_from_end(model, back), size_from_end(array, back) == 1 ? 0 : array.strides[array.rank - back]);
  }
  return view;
}

Array reduced_model(const Expr& expr, const Array& operand) {
  Array model;
  for (int axis = 0; axis < operand.rank; ++axis) {
    if (!expr.along.has(axis)) {
      model.add_axis(operand.shape[axis], operand.strides[axis]);
    } else if (expr.along.keeps_axes) {
      model.add_axis(1, 0);
    }
  }
  return model;
}

Array running_sum_model(const Expr& expr, const Array& operand) {
  if (expr.rank == operand.rank) return operand;
  std::int64_t count = operand.empty() ? 0 : 1;
  for (const std::int64_t size : operand.sizes()) {
    if (__builtin_mul_overflow(count, size, &count)) fail(FailureKind::OutOfMemory, expr.position);
  }
  return {.rank = 1, .shape = {count}};
}

Array product_model(const Expr& expr, const Array& a, const Array& b) {
  const std::int64_t depth = size_from_end(b, std::min(b.rank, 2));
  if (size_from_end(a, 1) != depth) {
    refuse_shapes(a, b, size_from_end(a, 1), depth, dsl::mismatch::kProduct, expr.position);
  }
  Array model = broadcast_leading(a, b, 2, dsl::mismatch::kProduct, expr.position);
  if (a.rank > 1) model.add_axis(size_from_end(a, 2), 0);
  if (b.rank > 1) model.add_axis(size_from_end(b, 1), 0);
  return model;
}

Array filtered_model(const Expr& expr, const Array& array, const Array& mask, std::int64_t count) {
  const int first = std::countr_zero(expr.along.axes);
  Array model;
  for (int axis = 0; axis < array.rank; ++axis) {
    if (axis == first) model.add_axis(count, 0);
    if (!expr.along.has(axis)) {
      model.add_axis(array.shape[axis], 0);
    } else if (array.shape[axis] != mask.shape[axis - first]) {
      refuse_shapes(array, mask, array.shape[axis], mask.shape[axis - first], dsl::mismatch::kMask, expr.position);
    }
  }
  return model;
}

ArrayRef model_of(State& state, const Expr& expr, const MaskCounter& count_of) {
  if (expr.is_view()) return array_of(state, expr);
  if (expr.kind == ExprKind::Index) return subview(state, expr, *model_of(state, expr.arg(0), count_of));
  const dsl::Chain chain(expr);
  std::vector<ArrayRef> operands;
  const auto apply = [&](const Expr& node) {
    for (const Expr* arg : node.args.subspan(operands.size())) {
      if (arg->rank != 0) operands.push_back(model_of(state, *arg, count_of));
    }
    operands = {model_from(node, operands, count_of)};
  };
  apply(chain.innermost());
  for (const Expr* link : chain.links()) apply(*link);
  return operands[0];
}

}  // namespace lanewise::runtime::interpreter
