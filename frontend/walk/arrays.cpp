#include "frontend/walk/arrays.h"

#include <stdexcept>

#include "dsl/chain.h"
#include "frontend/emit/operations.h"
#include "frontend/walk/array_statements.h"
#include "frontend/walk/scalars.h"

namespace lanewise::frontend {
namespace {

using dsl::ExprKind;
using ir::Op;
using Kind = ArrayValue::Kind;

constexpr std::uint32_t kCostOfSlowOperation = 16;
constexpr std::uint32_t kHighestCost = 1 << 16;

std::uint32_t own_cost(const Expr& expr) {
  if (expr.kind == ExprKind::Call && expr.callee->kind != dsl::FunctionKind::Extern) return expr.callee->size;
  if (expr.kind != ExprKind::Operation) return kCostOfSlowOperation;
  const bool divides = expr.op == dsl::Op::Divide || expr.op == dsl::Op::Remainder || expr.op == dsl::Op::DivFloor ||
                       expr.op == dsl::Op::ModFloor;
  return divides || expr.op == dsl::Op::Sqrt ? kCostOfSlowOperation : 1;
}

struct Slice {
  ValueId start = ValueId::none;
  ValueId stop = ValueId::none;
  ValueId step = ValueId::none;
};

/// Fills in omitted bounds, checks the slice and gives its length.
[[gnu::noinline]] ValueId resolve(Emitter& emit, Slice& slice, ValueId length, const Expr& view) {
  const ValueId zero = emit.i64(0);
  const ValueId minus_one = emit.i64(-1);
  const ValueId last = emit.binary(Op::Sub, length, 1);
  const ValueId backwards = emit.binary(Op::SLt, slice.step, zero);
  if (slice.start == ValueId::none) slice.start = emit.select(backwards, last, zero);
  if (slice.stop == ValueId::none) slice.stop = emit.select(backwards, minus_one, length);

  // Either way round, the elements lie in low..high, which must lie in 0..length.
  const ValueId low = emit.select(backwards, emit.binary(Op::Add, slice.stop, 1), slice.start);
  const ValueId high = emit.select(backwards, emit.binary(Op::Add, slice.start, 1), slice.stop);
  const dsl::FailureSite site{FailureKind::SliceOutOfRange, view.position, dsl::name_of(view)};
  emit.require(emit.binary(Op::ULe, high, length), site, {slice.start, slice.stop, length});
  emit.require(emit.binary(Op::ULe, low, high), site, {slice.start, slice.stop, length});
  const ValueId span = emit.binary(Op::Sub, high, low);
  const ValueId stride = emit.unary(Op::Abs, slice.step);
  return emit.binary(Op::UDiv, emit.binary(Op::Add, span, emit.binary(Op::Sub, stride, 1)), stride);
}

/// Narrows `axis`, and appends its new length to `shape`.
void take_slice(Context& context, const Expr& view, const Expr& range, ValueId length, View::Axis& axis, Shape& shape) {
  Emitter& emit = context.emit;
  const auto part = [&](int k) {
    return range.arg(k).kind == ExprKind::Omitted ? ValueId::none : lower_scalar(context, range.arg(k));
  };
  Slice slice{part(0), part(1), part(2)};
  if (slice.step == ValueId::none) slice.step = emit.i64(1);
  emit.require(emit.binary(Op::Ne, slice.step, 0), {FailureKind::ZeroStep, range.arg(2).position});
  shape.push_back(resolve(emit, slice, length, view));
  axis = {subscript_along(emit, axis, slice.start), emit.binary(Op::Mul, axis.step, slice.step)};
}

[[gnu::noinline]] const ArrayValue& subview(Context& context, const Expr& expr) {
  Emitter& emit = context.emit;
  const View& outer = lower_array(context, expr.arg(0)).view;
  ArrayValue& result = context.arrays.add(Kind::Stored, expr.type);
  View& view = result.view;
  view.array = outer.array;
  view.axes = outer.axes;
  view.text = context.text_of(expr);
  std::size_t taken = 0;
  for (View::Axis& axis : view.axes) {
    if (!axis.moves()) continue;
    const ValueId length = outer.shape[taken++];
    if (taken >= expr.args.size()) {
      view.shape.push_back(length);
    } else if (expr.arg(taken).kind == ExprKind::Slice) {
      take_slice(context, expr, expr.arg(taken), length, axis, view.shape);
    } else {
      const ValueId index = lower_scalar(context, expr.arg(taken));
      require_index(emit, index, length, expr);
      axis = {subscript_along(emit, axis, index)};
    }
  }
  return result;
}

/// Works out what `value` takes over from its operands.
[[gnu::noinline]] void summarize(Context& context, ArrayValue& value) {
  const Expr& expr = *value.expr;
  value.cost = own_cost(expr);
  value.is_sequential = value.kind == Kind::RunningSum;
  value.may_fail = value.kind == Kind::Gathered || (expr.kind == ExprKind::Operation && may_divide_by_zero(expr)) ||
                   (expr.kind == ExprKind::Call && !context.facts.always_returns(*expr.callee));
  for (const ArrayValue* operand : value.operands) {
    value.cost = std::min(value.cost + operand->cost, kHighestCost);
    value.is_sequential |= operand->is_sequential;
    value.may_fail |= operand->may_fail;
    unify_shapes(context.emit, value.view.shape, operand->shape(), expr.position);
  }
}

/// `first` is the first operand, if that has been evaluated.
[[gnu::noinline]] const ArrayValue& computed(Context& context, const Expr& expr, const ArrayValue* first = nullptr) {
  ir::SmallVector<const ArrayValue*, 3> operands;
  if (first != nullptr) operands.push_back(first);
  for (const Expr* arg : expr.args.subspan(operands.size())) operands.push_back(&lower_operand(context, *arg));

  ArrayValue& value =
      context.arrays.add(expr.kind == ExprKind::RunningSum ? Kind::RunningSum : Kind::Mapped, expr.type);
  value.expr = &expr;
  value.operands = operands;
  if (expr.kind == ExprKind::Gather) {
    value.kind = Kind::Gathered;
    value.view = operands[0]->view;
    value.scalar = value.view.shape[0];
    value.view.shape.clear();
    value.view.text = context.text_of(expr);
    value.operands = {operands[1]};
  }
  summarize(context, value);
  return context.facts.array_usage(context.active->function).writes_within_expressions ? stored(context, value) : value;
}

[[gnu::noinline]] const ArrayValue& array_chain(Context& context, const Expr& outermost) {
  const dsl::Chain chain(outermost);
  const ArrayValue* result = &lower_array(context, chain.innermost());
  for (const Expr* link : chain.links()) result = &computed(context, *link, result);
  return *result;
}

}  // namespace

const ArrayValue& lower_array(Context& context, const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Variable: return *context.slot(*expr.symbol).array;
    case ExprKind::Table: return context.arrays.whole(context.memory.table(*expr.table));
    case ExprKind::Current: return *context.current.array;
    case ExprKind::Index: return subview(context, expr);
    case ExprKind::Operation:
    case ExprKind::Call:
    case ExprKind::Gather:
    case ExprKind::RunningSum: return expr.is_link ? array_chain(context, expr) : computed(context, expr);
    default: throw std::logic_error("lowering met an expression that is not an array");
  }
}

const ArrayValue& lower_operand(Context& context, const Expr& expr) {
  if (expr.rank != 0) return lower_array(context, expr);
  ArrayValue& value = context.arrays.add(Kind::Broadcast, expr.type);
  value.scalar = lower_scalar(context, expr);
  return value;
}

void unify_shapes(Emitter& emit, Shape& shape, const Shape& other, dsl::Position position) {
  if (shape.empty()) shape = other;
  for (std::size_t axis = 0; axis < other.size(); ++axis) {
    emit.require(emit.binary(Op::Eq, shape[axis], other[axis]), {FailureKind::ShapeMismatch, position},
                 {shape[axis], other[axis], emit.i64(static_cast<std::int64_t>(axis))});
    if (emit.known(other[axis])) shape[axis] = other[axis];
  }
}

}  // namespace lanewise::frontend
