#include "frontend/walk/reductions.h"

#include <cmath>

#include "frontend/emit/operations.h"
#include "frontend/walk/array_statements.h"
#include "frontend/walk/arrays.h"
#include "frontend/walk/axes.h"
#include "frontend/walk/broadcast.h"
#include "frontend/walk/extremes.h"
#include "frontend/walk/float_sum.h"
#include "frontend/walk/selection.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {
namespace {

using dsl::Reduction;
using ir::Op;
using Operands = std::span<const ValueId>;

[[gnu::noinline]] ValueId length(Context& context, const ArrayValue& value) {
  if (value.may_fail) {
    Sweep sweep(context, value);
    sweep.open(value.shape(), Sweep::Order::AsInMemory);
    sweep.element();
    sweep.close();
  }
  return value.shape()[0];
}

[[gnu::noinline]] ValueId fold(Context& context, const ArrayValue& value, Op op, std::string_view name) {
  Emitter& emit = context.emit;
  const ir::Type type = type_in_registers(value.type);
  const int neutral = op == Op::And || op == Op::Mul || op == Op::FMul ? 1 : 0;
  Sweep sweep(context, value,
              {{type.is_float() ? emit.float_constant(type, neutral) : emit.constant(type, neutral), name}});
  const bool order_matters = op == Op::FMul && !context.kernel.fast;
  sweep.open(value.shape(), order_matters ? Sweep::Order::RowMajor : Sweep::Order::AsInMemory);
  const ValueId element = sweep.element();
  ValueId& total = sweep.accumulator(0);
  total = emit.binary(op, total, element);
  sweep.close();
  return total;
}

ValueId sum(Context& context, const Expr& expr, const ArrayValue& value) {
  if (!dsl::is_float(value.type)) return fold(context, value, Op::Add, "sum");
  if (context.kernel.fast) return fold(context, value, Op::FAdd, "sum");
  return (dsl::reduces_parts(expr) ? sum_along_axes : float_sum)(context, expr, value);
}

/// An element of a product of matrices. Unlike a `sum` it adds in the order of a loop, which register tiles can keep.
[[gnu::noinline]] ValueId fused_sum_of_products(Context& context, const ArrayValue& products) {
  Emitter& emit = context.emit;
  const ir::Type type = type_in_registers(products.type);
  Sweep sweep(context, products, {{emit.constant(type, 0), "@"}});
  sweep.open(products.shape(), Sweep::Order::RowMajor);
  sweep.element();
  ValueId& total = sweep.accumulator(0);
  total =
      emit.op(Op::Fma, type, {sweep.element_of(*products.operands[0]), sweep.element_of(*products.operands[1]), total});
  sweep.close();
  return total;
}

ValueId is_number(Emitter& emit, ValueId x) { return emit.binary(Op::FEq, x, x); }

/// The number of elements that count, as an f64.
ValueId count_of(Context& context, const Expr& expr, const ArrayValue& value) {
  const auto one_if_number = [](Emitter& emit, Operands x) {
    return emit.convert(Op::ZExt, ir::kI64, is_number(emit, x[0]));
  };
  const ValueId count =
      expr.along.skips_nan
          ? fold(context, context.arrays.derived(dsl::Type::I64, one_if_number, {&value}), Op::Add, "count")
          : context.memory.element_count(value.shape());
  return context.emit.convert(Op::SToF, ir::kF64, count);
}

/// In f64, which holds the count exactly.
ValueId divide_by_count(Emitter& emit, ValueId total, ValueId count) {
  const ValueId quotient = emit.binary(Op::FDiv, emit.convert(Op::FConvert, ir::kF64, total), count);
  return emit.convert(Op::FConvert, emit.type_of(total), quotient);
}

/// A variance takes a second pass, over the distances from the mean, so that a large mean costs it no digits.
[[gnu::noinline]] ValueId moment(Context& context, const Expr& expr, const ArrayValue& value) {
  Emitter& emit = context.emit;
  const bool skips_nan = expr.along.skips_nan;
  const ValueId total = sum(context, expr, skips_nan ? with_nan_as(context, value, 0) : value);
  const ValueId count = count_of(context, expr, value);
  const ValueId mean = divide_by_count(emit, total, count);
  if (expr.reduction == Reduction::Mean) return mean;

  const auto squared_distance = [](Emitter& emit, Operands x) {
    const ValueId distance = emit.binary(Op::FSub, x[0], x[1]);
    return emit.binary(Op::FMul, distance, distance);
  };
  const auto if_number = [](Emitter& emit, Operands x) {
    return emit.select(is_number(emit, x[0]), x[1], emit.constant(emit.type_of(x[1]), 0));
  };
  ArrayPool& arrays = context.arrays;
  const ArrayValue* squares = &arrays.derived(value.type, squared_distance, {&value, &arrays.scalar(value.type, mean)});
  if (skips_nan) squares = &arrays.derived(value.type, if_number, {&value, squares});
  ValueId freedom = emit.binary(Op::FSub, count, emit.float_constant(ir::kF64, expr.along.ddof));
  const ValueId if_none = emit.float_constant(ir::kF64, skips_nan ? NAN : 0);
  freedom = emit.select(emit.binary(Op::FLe, freedom, 0), if_none, freedom);
  const ValueId variance = divide_by_count(emit, sum(context, expr, *squares), freedom);
  return expr.reduction == Reduction::Std ? emit.unary(Op::Sqrt, variance) : variance;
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

/// Whether `value` is one of many parts that are better reduced side by side: they are short, or cut across the rows of
/// their arrays.
bool goes_side_by_side(const Context& context, const Expr& expr, const ArrayValue& value) {
  constexpr std::int64_t kLongestUnrolled = 16;
  if (!dsl::reduces_parts(expr)) return false;
  if (context.emit.known(value.shape().back()).value_or(INT64_MAX) <= kLongestUnrolled) return true;
  return std::ranges::none_of(parts_of(value), [&](const ArrayValue* part) {
    return part->kind == ArrayValue::Kind::Stored && moves_along_memory(context.memory, part->view);
  });
}

/// A part with as many of its last axes merged as can be. A strict float sum follows the axes, and merges them itself.
const ArrayValue& in_few_loops(Context& context, const Expr& expr, const ArrayValue& part) {
  const bool adds = expr.reduction == Reduction::Sum || expr.reduction >= Reduction::Mean;
  if (!dsl::reduces_parts(expr) || (adds && dsl::is_float(part.type) && !context.kernel.fast)) return part;
  for (std::size_t first = 0; first < part.shape().size(); ++first) {
    if (const ArrayValue& merged = with_axes_merged(context, part, first); &merged != &part) return merged;
  }
  return part;
}

}  // namespace

void require_elements(Emitter& emit, const Expr& reduce, ValueId size) {
  if (!dsl::finds_extreme(reduce.reduction)) return;
  emit.require(emit.binary(Op::Ne, size, 0), {FailureKind::EmptyReduction, reduce.position});
}

bool may_find_only_nans(const Expr& expr) {
  return (expr.reduction == Reduction::ArgMin || expr.reduction == Reduction::ArgMax) && expr.along.skips_nan;
}

const ArrayValue& with_nan_as(Context& context, const ArrayValue& value, double stand_in) {
  const auto replace = [](Emitter& emit, Operands x) { return emit.select(is_number(emit, x[0]), x[0], x[1]); };
  const ValueId scalar = context.emit.float_constant(type_in_registers(value.type), stand_in);
  return context.arrays.derived(value.type, replace, {&value, &context.arrays.scalar(value.type, scalar)});
}

ValueId reduce_all(Context& context, const Expr& expr, const ArrayValue& given) {
  const bool is_float = dsl::is_float(given.type);
  const ArrayValue& value = in_few_loops(context, expr, given);
  if (expr.kind == dsl::ExprKind::MatrixProduct) {
    const bool is_fused = is_float && expr.arg(1).rank > 1 && !context.kernel.fast;
    return is_fused ? fused_sum_of_products(context, value) : sum(context, expr, value);
  }
  const bool skips_nan = expr.along.skips_nan;
  switch (expr.reduction) {
    case Reduction::Sum: return sum(context, expr, skips_nan ? with_nan_as(context, value, 0) : value);
    case Reduction::Prod:
      return fold(context, skips_nan ? with_nan_as(context, value, 1) : value, is_float ? Op::FMul : Op::Mul, "prod");
    case Reduction::Mean:
    case Reduction::Var:
    case Reduction::Std: return moment(context, expr, value);
    case Reduction::Any:
    case Reduction::All:
      if (!value.may_fail && !is_tiny(context, value) && !goes_side_by_side(context, expr, value)) {
        return search(context, expr, value);
      }
      return fold(context, value, expr.reduction == Reduction::Any ? Op::Or : Op::And, dsl::name_of(expr.reduction));
    default: return find_extreme(context, expr, value, goes_side_by_side(context, expr, value));
  }
}

ValueId lower_reduction(Context& context, const Expr& expr) {
  const std::size_t held = context.memory.held();
  const bool is_product = expr.kind == dsl::ExprKind::MatrixProduct;
  const ArrayValue* value = is_product ? &lower_products(context, expr) : &lower_array(context, expr.arg(0));
  if (expr.kind == dsl::ExprKind::Reduce) value = &ready_for_reducing(context, expr, *value);
  if (value->is_sequential && value->shape().size() > 1) value = &stored(context, *value);
  for (ValueId size : value->shape()) require_elements(context.emit, expr, size);
  const ValueId result = for_both_cases(context, value->stretches, [&] {
    return expr.kind == dsl::ExprKind::Length ? length(context, *value) : reduce_all(context, expr, *value);
  });
  context.memory.release(held);
  return result;
}

}  // namespace lanewise::frontend
