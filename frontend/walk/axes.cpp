#include "frontend/walk/axes.h"

#include <bit>

#include "frontend/emit/operations.h"
#include "frontend/walk/array_statements.h"
#include "frontend/walk/arrays.h"
#include "frontend/walk/broadcast.h"
#include "frontend/walk/float_sum.h"
#include "frontend/walk/reductions.h"
#include "frontend/walk/selection.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {
namespace {

using ir::Op;
using Kind = ArrayValue::Kind;

constexpr std::uint32_t kCostOfRunningSum = 16;

/// Along all axes of an array with several. The totals are stored as one row.
const ArrayValue& flat_running_sum(Context& context, const Expr& expr, const ArrayValue& terms) {
  Emitter& emit = context.emit;
  Memory& memory = context.memory;
  const ArrayId totals = memory.allocate(expr.type, {memory.element_count(terms.shape())}, false, {}, expr.position);
  for_both_cases(context, terms.stretches, [&] {
    Sweep sweep(context, terms, {{sum_of_nothing(emit, expr.type), "cumsum"}});
    sweep.open(terms.shape(), Sweep::Order::RowMajor);
    const ValueId term = sweep.element();
    sweep.accumulator(0) = emit_add(emit, sweep.accumulator(0), term);
    memory.store(memory.address(totals, std::array{sweep.position()}), sweep.accumulator(0));
    sweep.close();
    return emit.i64(0);
  });
  return context.arrays.whole(totals);
}

/// One operand of a matrix product, with the axes of `lower_products`. `depth` is the one that is multiplied along.
struct Factor {
  const ArrayValue& value;
  std::size_t depth;

  bool is_matrix() const { return value.shape().size() > 1; }
  Shape batch() const { return Shape(std::span(value.shape()).first(is_matrix() ? value.shape().size() - 2 : 0)); }
};

/// As (batch..., row, column, depth), where a vector has no row or column. The other factor's axis is stretched.
const ArrayValue& lined_up(Context& context, const Factor& factor, const Shape& shape, std::size_t batch_rank,
                           std::size_t own_axis) {
  Selection selection(context.emit);
  for (ValueId size : shape) selection.add_axis(size);
  const Shape batch = factor.batch();
  for (std::size_t axis = 0; axis < factor.value.shape().size(); ++axis) {
    if (axis < batch.size() && context.sizes.is_one(batch[axis])) {
      selection.fix(context.emit.i64(0));
    } else if (axis < batch.size()) {
      selection.take_whole(batch_rank - batch.size() + axis);
    } else {
      selection.take_whole(axis == factor.depth ? shape.size() - 1 : own_axis);
    }
  }
  return selection.apply(context, factor.value);
}

ValueId multiply(Emitter& emit, std::span<const ValueId> factors) {
  return emit.binary(emit.type_of(factors[0]).is_float() ? Op::FMul : Op::Mul, factors[0], factors[1]);
}

}  // namespace

[[gnu::noinline]] const ArrayValue& lower_along_axes(Context& context, const Expr& reduce) {
  const ArrayValue& given = ready_for_reducing(context, reduce, lower_array(context, reduce.arg(0)));
  const ArrayValue& operand = given.is_sequential ? stored(context, given) : given;
  const Shape& shape = operand.shape();
  const dsl::Along along = reduce.along;

  // The result's axes come first, and then those that are reduced.
  Selection selection(context.emit);
  ir::SmallVector<std::uint8_t, 8> places(shape.size(), 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (along.has(axis) && along.keeps_axes) selection.add_axis(context.emit.i64(1));
    if (!along.has(axis)) places[axis] = selection.add_axis(shape[axis]);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!along.has(axis)) continue;
    places[axis] = selection.add_axis(shape[axis]);
    require_elements(context.emit, reduce, shape[axis]);
  }
  for (const std::uint8_t place : places) selection.take_whole(place);
  ArrayValue& value = context.arrays.reduced(Kind::Reduced, reduce, selection.apply(context, operand), reduce.rank);
  value.may_fail |= may_find_only_nans(reduce);
  return value;
}

[[gnu::noinline]] const ArrayValue& lower_running_sum(Context& context, const Expr& running_sum) {
  const bool flattens = running_sum.rank != running_sum.arg(0).rank;
  const auto axis = static_cast<std::uint8_t>(std::countr_zero(running_sum.along.axes));
  const ArrayValue* terms = &lower_array(context, running_sum.arg(0));
  if (terms->is_sequential && (flattens || terms->sequence_axis != axis)) terms = &stored(context, *terms);
  if (running_sum.along.skips_nan) terms = &with_nan_as(context, *terms, 0);
  if (flattens) return flat_running_sum(context, running_sum, ready_for_reducing(context, running_sum, *terms));

  ArrayValue& value = context.arrays.add(Kind::RunningSum, running_sum.type);
  value.expr = &running_sum;
  value.operands = {terms};
  value.view.shape = terms->shape();
  value.cost = kCostOfRunningSum;
  value.is_sequential = true;
  value.sequence_axis = axis;
  context.arrays.inherit(value, *terms);
  return value;
}

[[gnu::noinline]] const ArrayValue& lower_products(Context& context, const Expr& product) {
  const std::size_t left_rank = product.arg(0).rank;
  const std::size_t right_rank = product.arg(1).rank;
  const ArrayValue& a = lower_array(context, product.arg(0));
  const ArrayValue& b = lower_array(context, product.arg(1));
  // The elements of each are used once for each row or column of the other.
  const Factor left{(right_rank > 1 ? ready_for_reuse : ready_for_picking)(context, a), left_rank - 1};
  const Factor right{(left_rank > 1 ? ready_for_reuse : ready_for_picking)(context, b),
                     right_rank > 1 ? right_rank - 2 : 0};

  const Mismatch mismatch{product.position, dsl::mismatch::kProduct, a.shape(), b.shape()};
  const ValueId depth = context.sizes.require_equal(a.shape()[left.depth], b.shape()[right.depth], mismatch);
  JointShape joint{left.batch()};
  context.sizes.broadcast(joint, right.batch(), mismatch);
  Shape shape = joint.sizes;
  if (left.is_matrix()) shape.push_back(a.shape()[left_rank - 2]);
  if (right.is_matrix()) shape.push_back(b.shape().back());
  shape.push_back(depth);

  const ArrayValue& rows = lined_up(context, left, shape, joint.sizes.size(), joint.sizes.size());
  const ArrayValue& columns = lined_up(context, right, shape, joint.sizes.size(), shape.size() - 2);
  ArrayValue& products = context.arrays.derived(product.type, multiply, {&rows, &columns});
  products.view.shape = shape;
  products.stretches = joint.stretches;
  products.outgrows_operands |= left.is_matrix() && right.is_matrix();
  return products;
}

const ArrayValue& lower_matrix_product(Context& context, const Expr& product) {
  return context.arrays.reduced(Kind::Reduced, product, lower_products(context, product), product.rank);
}

ValueId reduce_at(Context& context, const ArrayValue& reduced, std::span<const ValueId> indices) {
  Selection selection(context.emit);
  for (ValueId index : indices) selection.fix(index);
  for (ValueId size : std::span(reduced.inner->shape()).subspan(indices.size())) {
    selection.take_whole(selection.add_axis(size));
  }
  const ArrayValue& part = selection.apply(context, *reduced.inner);
  return (reduced.kind == Kind::Summed ? sum_along_axes : reduce_all)(context, *reduced.expr, part);
}

}  // namespace lanewise::frontend
