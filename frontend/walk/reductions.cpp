#include <bit>

#include "frontend/emit/operations.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {
namespace {

using dsl::Reduction;
using ir::Op;

/// A float `sum` adds up blocks of about this many elements, each through partial sums (docs/language.md).
constexpr std::int64_t kSumBlockElements = 16384;

/// Up to here each partial sum would take one element, so the sum is a plain tree.
constexpr std::int64_t kLongestShortSum = 16;
constexpr std::uint32_t kCostliestShortSum = 16;

}  // namespace

[[gnu::noinline]] ValueId Lowerer::reduce(const Expr& expr) {
  const std::size_t held = memory_.held();
  const ArrayValue& value = array(expr.arg(0));
  ValueId result = ValueId::none;
  if (expr.kind == dsl::ExprKind::Length) {
    result = length(value);
  } else if (expr.reduction == Reduction::Sum) {
    result = dsl::is_float(expr.type) && !kernel_.fast ? float_sum(expr, value) : fold(expr, value);
  } else if (expr.reduction == Reduction::Any || expr.reduction == Reduction::All) {
    result = value.may_fail ? fold(expr, value) : search(expr, value);
  } else {
    result = find_extreme(expr, value);
  }
  memory_.release(held);
  return result;
}

[[gnu::noinline]] ValueId Lowerer::length(const ArrayValue& value) {
  if (value.may_fail) {
    Sweep sweep(*this, value);
    sweep.open(value.shape());
    sweep.element();
    sweep.close();
  }
  return value.shape()[0];
}

[[gnu::noinline]] ValueId Lowerer::fold(const Expr& expr, const ArrayValue& value) {
  const bool is_all = expr.reduction == Reduction::All;
  Sweep sweep(*this, value, std::array{emit_.constant(type_in_registers(expr.type), is_all ? 1 : 0)});
  sweep.open(value.shape());
  const ValueId element = sweep.element();
  ValueId& total = sweep.accumulator(0);
  total = expr.reduction == Reduction::Sum ? emit_add(emit_, total, element)
                                           : emit_.binary(is_all ? Op::And : Op::Or, total, element);
  sweep.close();
  return total;
}

/// `any` and `all`, which stop at the first element that decides them.
[[gnu::noinline]] ValueId Lowerer::search(const Expr& expr, const ArrayValue& value) {
  const bool is_any = expr.reduction == Reduction::Any;
  Merge end(emit_);
  Sweep sweep(*this, value);
  sweep.open(value.shape());
  const ValueId element = sweep.element();
  const ir::BlockId undecided = emit_.new_block();
  const ir::BlockId decided = end.block();
  emit_.branch(element, is_any ? decided : undecided, is_any ? undecided : decided);
  end.record(std::array{emit_.boolean(is_any)});
  emit_.start(undecided);
  sweep.close();

  std::array result{emit_.boolean(!is_any)};
  end.arrive(result);
  end.start(result);
  return result[0];
}

[[gnu::noinline]] ValueId Lowerer::find_extreme(const Expr& expr, const ArrayValue& value) {
  const bool is_minimum = expr.reduction == Reduction::Min || expr.reduction == Reduction::ArgMin;
  const ValueId zero = emit_.i64(0);
  for (ValueId size : value.shape()) {
    emit_.require(emit_.binary(Op::Ne, size, zero), {FailureKind::EmptyReduction, expr.position});
  }

  ValueId initial = ValueId::none;
  if (dsl::is_float(value.type)) {
    // No float loses to every other: a NaN that comes first stays.
    Sweep first(*this, value);
    first.move_to(Shape(value.shape().size(), zero));
    initial = first.element();
  } else {
    const dsl::Bits worst = is_minimum ? dsl::max_of(value.type) : dsl::min_of(value.type);
    initial = emit_.constant(type_in_registers(value.type), static_cast<std::int64_t>(worst));
  }

  Sweep sweep(*this, value, std::array{initial, zero});
  sweep.open(value.shape());
  const ValueId element = sweep.element();
  ValueId& best = sweep.accumulator(0);
  ValueId& where = sweep.accumulator(1);
  const ValueId beats = emit_less(emit_, value.type, is_minimum ? element : best, is_minimum ? best : element);
  best = emit_.select(beats, element, best);
  where = emit_.select(beats, sweep.index(), where);
  sweep.close();
  return expr.reduction == Reduction::Min || expr.reduction == Reduction::Max ? best : where;
}

[[gnu::noinline]] ValueId Lowerer::float_sum(const Expr& expr, const ArrayValue& value) {
  const Shape& shape = value.shape();
  const std::int64_t known_length = shape.size() == 1 ? emit_.known(shape[0]).value_or(0) : 0;
  if (known_length > 0 && known_length <= kLongestShortSum && value.cost <= kCostliestShortSum) {
    return short_float_sum(value, known_length);
  }

  const ir::Type type = type_in_registers(expr.type);
  const ValueId zero = emit_.i64(0);
  const std::span row_shape = std::span(shape).subspan(1);
  const ValueId row_length = row_shape.empty() ? emit_.i64(1) : memory_.element_count(Shape(row_shape));
  const ValueId block_rows =
      emit_.binary(Op::SMax, emit_.binary(Op::UDiv, emit_.i64(kSumBlockElements), row_length), 1);

  Sweep sweep(*this, value, std::array{emit_.constant(type, 0)});
  LoopNest& nest = sweep.nest();
  const ValueId rows = sweep.rows_of(shape);
  const ValueId blocks =
      emit_.binary(Op::UDiv, emit_.binary(Op::Add, rows, emit_.binary(Op::Sub, block_rows, 1)), block_rows);
  const bool is_one_block = emit_.known(blocks) == 1;
  const ValueId first_row = is_one_block ? zero : emit_.binary(Op::Mul, nest.open_hidden(blocks), block_rows);

  const auto [partials, base] = memory_.allocate_partials(expr.type, expr.position);
  emit_.access(Op::ClearPartials, ir::kVoid, partials, {base});
  ValueId column = nest.open(emit_.binary(Op::SMin, emit_.binary(Op::Sub, rows, first_row), block_rows));
  // A block of a rank-1 array starts at a multiple of the number of partial sums.
  Shape indices{emit_.binary(Op::Add, first_row, column)};
  for (ValueId size : row_shape) {
    column = nest.open(size);
    indices.push_back(column);
  }
  sweep.move_to(indices);
  const ValueId element = sweep.element();
  emit_.access(Op::AddPartial, ir::kVoid, partials, {base, column, element});
  for (std::size_t axis = 0; axis < shape.size(); ++axis) nest.close();

  ValueId& total = sweep.accumulator(0);
  total = emit_.binary(Op::FAdd, total, emit_.access(Op::SumPartials, type, partials, {base}));
  sweep.close();
  return total;
}

[[gnu::noinline]] ValueId Lowerer::short_float_sum(const ArrayValue& value, std::int64_t length) {
  Sweep sweep(*this, value);
  Values terms;
  for (std::int64_t index = 0; index < length; ++index) {
    sweep.move_to(std::array{emit_.i64(index)});
    terms.push_back(sweep.element());
  }
  for (std::size_t width = std::bit_ceil(terms.size()) / 2; width > 0; width /= 2) {
    for (std::size_t k = width; k < terms.size(); ++k) terms[k - width] = emit_add(emit_, terms[k - width], terms[k]);
    terms.resize(width);
  }
  // The zeros that the partial sums start from show only in the sign of a zero result.
  return emit_.binary(Op::FAdd, terms[0], 0);
}

}  // namespace lanewise::frontend
