#include <cmath>

#include "frontend/emit/operations.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {

using dsl::Reduction;
using ir::Op;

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

/// The fold passes over NaNs and only notes that it met one, which keeps it a plain minimum or maximum.
[[gnu::noinline]] ValueId Lowerer::find_extreme(const Expr& expr, const ArrayValue& value) {
  const bool is_minimum = expr.reduction == Reduction::Min || expr.reduction == Reduction::ArgMin;
  const ValueId zero = emit_.i64(0);
  for (ValueId size : value.shape()) {
    emit_.require(emit_.binary(Op::Ne, size, zero), {FailureKind::EmptyReduction, expr.position});
  }

  const ir::Type type = type_in_registers(value.type);
  ValueId worst = ValueId::none;
  if (type.is_float()) {
    worst = emit_.float_constant(type, is_minimum ? INFINITY : -INFINITY);
  } else {
    const dsl::Bits bits = is_minimum ? dsl::max_of(value.type) : dsl::min_of(value.type);
    worst = emit_.constant(type, static_cast<std::int64_t>(bits));
  }

  Sweep sweep(*this, value, std::array{worst, zero, emit_.boolean(false)});
  sweep.open(value.shape());
  const ValueId element = sweep.element();
  ValueId& best = sweep.accumulator(0);
  ValueId& where = sweep.accumulator(1);
  ValueId& has_nan = sweep.accumulator(2);
  const ValueId beats = emit_less(emit_, value.type, is_minimum ? element : best, is_minimum ? best : element);
  best = emit_.select(beats, element, best);
  where = emit_.select(beats, sweep.index(), where);
  if (type.is_float()) has_nan = emit_.binary(Op::Or, has_nan, emit_.binary(Op::FNe, element, element));
  sweep.close();

  const bool wants_index = expr.reduction == Reduction::ArgMin || expr.reduction == Reduction::ArgMax;
  if (!type.is_float()) return wants_index ? where : best;
  if (wants_index) return first_nan_or(where, has_nan, value);
  return emit_.select(has_nan, emit_.float_constant(type, NAN), best);
}

/// The index of the first NaN of `value` if it `has_nan`, and otherwise `index`.
[[gnu::noinline]] ValueId Lowerer::first_nan_or(ValueId index, ValueId has_nan, const ArrayValue& value) {
  ir::Join found(emit_);
  found.arrive_if(emit_.unary(Op::Not, has_nan), std::array{index}, /*rest_is_cold=*/true);
  if (emit_.reachable()) {
    Sweep sweep(*this, value);
    const ValueId position = sweep.nest().open_hidden(value.shape()[0]);
    sweep.move_to_position(position);
    const ValueId element = sweep.element();
    found.arrive_if(emit_.binary(Op::FNe, element, element), std::array{position});
    sweep.close();
    found.arrive(std::array{index});
  }
  const Values result = found.start();
  return result.empty() ? index : result[0];
}

}  // namespace lanewise::frontend
