#include "frontend/walk/extremes.h"

#include <cmath>

#include "frontend/emit/operations.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {
namespace {

using dsl::Reduction;
using ir::Op;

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

/// What every element beats or ties with.
ValueId worst_value(Emitter& emit, dsl::Type type, bool is_minimum) {
  if (dsl::is_float(type)) return emit.float_constant(type_in_registers(type), is_minimum ? INFINITY : -INFINITY);
  const dsl::Bits bits = is_minimum ? dsl::max_of(type) : dsl::min_of(type);
  return emit.constant(type_in_registers(type), static_cast<std::int64_t>(bits));
}

}  // namespace

// The fold passes over NaNs and only notes that it met one, which keeps it a plain minimum or maximum.
[[gnu::noinline]] ValueId find_extreme(Context& context, const Expr& expr, const ArrayValue& value, bool has_no_exits) {
  Emitter& emit = context.emit;
  const bool is_minimum = expr.reduction == Reduction::Min || expr.reduction == Reduction::ArgMin;
  const bool wants_index = expr.reduction == Reduction::ArgMin || expr.reduction == Reduction::ArgMax;
  const bool is_float = dsl::is_float(value.type);
  const bool skips_nan = expr.along.skips_nan;
  const ValueId nowhere = emit.i64(INT64_MAX);

  const std::string_view name = dsl::name_of(expr.reduction);
  Sweep sweep(context, value,
              {{worst_value(emit, value.type, is_minimum), name},
               {emit.i64(0), name},
               {emit.boolean(false), name},
               {nowhere, name}});
  sweep.open(value.shape(), wants_index ? Sweep::Order::RowMajor : Sweep::Order::AsInMemory);
  const ValueId element = sweep.element();
  ValueId& best = sweep.accumulator(0);
  ValueId& where = sweep.accumulator(1);
  ValueId& was_noted = sweep.accumulator(2);  // A NaN; or a number, if NaNs are skipped.
  ValueId& first_nan = sweep.accumulator(3);
  const ValueId beats = emit_less(emit, value.type, is_minimum ? element : best, is_minimum ? best : element);
  best = emit.select(beats, element, best);
  if (wants_index) where = emit.select(beats, sweep.position(), where);
  const bool tracks_first_nan = wants_index && is_float && (has_no_exits || value.shape().size() > 1);
  if (is_float)
    was_noted = emit.binary(Op::Or, was_noted, emit.binary(skips_nan ? Op::FEq : Op::FNe, element, element));
  if (tracks_first_nan) {
    first_nan = emit.binary(Op::SMin, first_nan,
                            emit.select(emit.binary(Op::FNe, element, element), sweep.position(), nowhere));
  }
  sweep.close();

  if (!is_float) return wants_index ? where : best;
  if (wants_index && skips_nan) {
    emit.require(was_noted, {FailureKind::OnlyNans, expr.position});
    return where;
  }
  if (tracks_first_nan) return emit.select(emit.binary(Op::Eq, first_nan, nowhere), where, first_nan);
  if (wants_index) return first_nan_or(context, where, was_noted, value);
  const ValueId nan = emit.float_constant(emit.type_of(best), NAN);
  const ValueId extreme = skips_nan ? emit.select(was_noted, best, nan) : emit.select(was_noted, nan, best);
  return Sweep::order_in_memory(context.memory, value) == kRowMajor ? extreme : first_zero_or(context, extreme, value);
}

}  // namespace lanewise::frontend
