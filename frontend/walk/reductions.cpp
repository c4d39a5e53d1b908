#include "frontend/walk/reductions.h"

#include <cmath>

#include "frontend/emit/operations.h"
#include "frontend/walk/arrays.h"
#include "frontend/walk/float_sum.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {
namespace {

using dsl::Reduction;
using ir::Op;

std::string_view name_of(Reduction reduction) {
  constexpr std::string_view kNames[] = {"sum", "any", "all", "min", "max", "argmin", "argmax"};
  return kNames[static_cast<int>(reduction)];
}

[[gnu::noinline]] ValueId length(Context& context, const ArrayValue& value) {
  if (value.may_fail) {
    Sweep sweep(context, value);
    sweep.open(value.shape(), Sweep::Order::AsInMemory);
    sweep.element();
    sweep.close();
  }
  return value.shape()[0];
}

[[gnu::noinline]] ValueId fold(Context& context, const Expr& expr, const ArrayValue& value) {
  Emitter& emit = context.emit;
  const bool is_all = expr.reduction == Reduction::All;
  Sweep sweep(context, value, {{emit.constant(type_in_registers(expr.type), is_all ? 1 : 0), name_of(expr.reduction)}});
  sweep.open(value.shape(), Sweep::Order::AsInMemory);
  const ValueId element = sweep.element();
  ValueId& total = sweep.accumulator(0);
  total = expr.reduction == Reduction::Sum ? emit_add(emit, total, element)
                                           : emit.binary(is_all ? Op::And : Op::Or, total, element);
  sweep.close();
  return total;
}

/// Computing so few elements costs less than a branch on each.
bool is_tiny(Context& context, const ArrayValue& value) {
  constexpr std::int64_t kMostElements = 8;
  constexpr std::uint32_t kMostCost = 8;
  const auto length = context.emit.known(value.shape()[0]);
  return value.shape().size() == 1 && length.value_or(INT64_MAX) <= kMostElements && value.cost <= kMostCost;
}

/// `any` and `all`, which stop at the first element that decides them.
[[gnu::noinline]] ValueId search(Context& context, const Expr& expr, const ArrayValue& value) {
  Emitter& emit = context.emit;
  const bool is_any = expr.reduction == Reduction::Any;
  Merge end(emit);
  Sweep sweep(context, value);
  sweep.open(value.shape(), Sweep::Order::AsInMemory);
  const ValueId element = sweep.element();
  const ir::BlockId undecided = emit.new_block();
  const ir::BlockId decided = end.block();
  emit.branch(element, is_any ? decided : undecided, is_any ? undecided : decided);
  end.record(std::array{emit.boolean(is_any)});
  emit.start(undecided);
  sweep.close();

  std::array result{emit.boolean(!is_any)};
  end.arrive(result);
  end.start(result);
  return result[0];
}

/// The index of the first NaN of `value` if it `has_nan`, and otherwise `index`.
[[gnu::noinline]] ValueId first_nan_or(Context& context, ValueId index, ValueId has_nan, const ArrayValue& value) {
  Emitter& emit = context.emit;
  ir::Join found(emit);
  found.arrive_if(emit.unary(Op::Not, has_nan), std::array{index}, /*rest_is_cold=*/true);
  if (emit.reachable()) {
    Sweep sweep(context, value);
    const ValueId position = sweep.nest().open_hidden(value.shape()[0]);
    sweep.move_to_position(position);
    const ValueId element = sweep.element();
    found.arrive_if(emit.binary(Op::FNe, element, element), std::array{position});
    sweep.close();
    found.arrive(std::array{index});
  }
  const Values result = found.start();
  return result.empty() ? index : result[0];
}

/// Zeros of either sign tie, and the first by rows is the extreme. This finds it, if `best` is a zero.
[[gnu::noinline]] ValueId first_zero_or(Context& context, ValueId best, const ArrayValue& value) {
  Emitter& emit = context.emit;
  const ValueId zero = emit.constant(emit.type_of(best), 0);
  ir::Join found(emit);
  found.arrive_if(emit.binary(Op::FNe, best, zero), std::array{best});
  if (emit.reachable()) {
    Sweep sweep(context, value);
    sweep.open(value.shape(), Sweep::Order::RowMajor);
    const ValueId element = sweep.element();
    found.arrive_if(emit.binary(Op::FEq, element, zero), std::array{element});
    sweep.close();
    found.arrive(std::array{best});
  }
  const Values result = found.start();
  return result.empty() ? best : result[0];
}

/// The fold passes over NaNs and only notes that it met one, which keeps it a plain minimum or maximum.
[[gnu::noinline]] ValueId find_extreme(Context& context, const Expr& expr, const ArrayValue& value) {
  Emitter& emit = context.emit;
  const bool is_minimum = expr.reduction == Reduction::Min || expr.reduction == Reduction::ArgMin;
  const ValueId zero = emit.i64(0);
  for (ValueId size : value.shape()) {
    emit.require(emit.binary(Op::Ne, size, zero), {FailureKind::EmptyReduction, expr.position});
  }

  const ir::Type type = type_in_registers(value.type);
  ValueId worst = ValueId::none;
  if (type.is_float()) {
    worst = emit.float_constant(type, is_minimum ? INFINITY : -INFINITY);
  } else {
    const dsl::Bits bits = is_minimum ? dsl::max_of(value.type) : dsl::min_of(value.type);
    worst = emit.constant(type, static_cast<std::int64_t>(bits));
  }

  const std::string_view name = name_of(expr.reduction);
  Sweep sweep(context, value, {{worst, name}, {zero, name}, {emit.boolean(false), name}});
  sweep.open(value.shape(), Sweep::Order::AsInMemory);
  const ValueId element = sweep.element();
  ValueId& best = sweep.accumulator(0);
  ValueId& where = sweep.accumulator(1);
  ValueId& has_nan = sweep.accumulator(2);
  const ValueId beats = emit_less(emit, value.type, is_minimum ? element : best, is_minimum ? best : element);
  best = emit.select(beats, element, best);
  where = emit.select(beats, sweep.index(), where);
  if (type.is_float()) has_nan = emit.binary(Op::Or, has_nan, emit.binary(Op::FNe, element, element));
  sweep.close();

  const bool wants_index = expr.reduction == Reduction::ArgMin || expr.reduction == Reduction::ArgMax;
  if (!type.is_float()) return wants_index ? where : best;
  if (wants_index) return first_nan_or(context, where, has_nan, value);
  const ValueId extreme = emit.select(has_nan, emit.float_constant(type, NAN), best);
  return sweep.order_in_memory() == kRowMajor ? extreme : first_zero_or(context, extreme, value);
}

}  // namespace

ValueId lower_reduction(Context& context, const Expr& expr) {
  const std::size_t held = context.memory.held();
  const ArrayValue& value = lower_array(context, expr.arg(0));
  ValueId result = ValueId::none;
  if (expr.kind == dsl::ExprKind::Length) {
    result = length(context, value);
  } else if (expr.reduction == Reduction::Sum) {
    result =
        dsl::is_float(expr.type) && !context.kernel.fast ? float_sum(context, expr, value) : fold(context, expr, value);
  } else if (expr.reduction == Reduction::Any || expr.reduction == Reduction::All) {
    result = value.may_fail || is_tiny(context, value) ? fold(context, expr, value) : search(context, expr, value);
  } else {
    result = find_extreme(context, expr, value);
  }
  context.memory.release(held);
  return result;
}

}  // namespace lanewise::frontend
