#include "frontend/walk/arrays.h"

#include <stdexcept>

#include "dsl/chain.h"
#include "frontend/emit/operations.h"
#include "frontend/walk/array_statements.h"
#include "frontend/walk/axes.h"
#include "frontend/walk/broadcast.h"
#include "frontend/walk/filters.h"
#include "frontend/walk/scalars.h"
#include "frontend/walk/subscripts.h"

namespace lanewise::frontend {
namespace {

using dsl::ExprKind;
using Kind = ArrayValue::Kind;

constexpr std::uint32_t kCostOfSlowOperation = 16;

std::uint32_t own_cost(const Expr& expr) {
  if (expr.kind == ExprKind::Call && expr.callee->kind != dsl::FunctionKind::Extern) return expr.callee->size;
  if (expr.kind != ExprKind::Operation) return kCostOfSlowOperation;
  const bool divides = expr.op == dsl::Op::Divide || expr.op == dsl::Op::Remainder || expr.op == dsl::Op::DivFloor ||
                       expr.op == dsl::Op::ModFloor;
  return divides || expr.op == dsl::Op::Sqrt ? kCostOfSlowOperation : 1;
}

/// No operation may be put off in a function whose operands can write arrays.
const ArrayValue& in_time(Context& context, const ArrayValue& value) {
  return context.facts.array_usage(context.active->function).writes_within_expressions ? stored(context, value) : value;
}

using ArrayOperands = ir::SmallVector<const ArrayValue*, 3>;

[[gnu::noinline]] const ArrayValue& mapped(Context& context, const Expr& expr, ArrayOperands& operands) {
  JointShape joint;
  const auto take_in = [&](const ArrayValue* operand) {
    const Shape so_far = joint.sizes;
    context.sizes.broadcast(joint, operand->shape(),
                            {expr.position, dsl::mismatch::kOperands, so_far, operand->shape()});
  };
  std::ranges::for_each(operands, take_in);
  // Two sizes that met as equals may both be 1, and stretch to a third.
  const auto is_array = [](const ArrayValue* operand) { return operand->kind != Kind::Broadcast; };
  if (std::ranges::count_if(operands, is_array) > 2) std::ranges::for_each(operands, take_in);

  const ArrayValue* sequential = nullptr;
  bool stretches_all = true;
  for (const ArrayValue*& operand : operands) {
    stretches_all &= is_stretched(context, *operand, joint);
    operand = &broadcast_to(context, *operand, joint);
    if (!operand->is_sequential) continue;
    if (sequential == nullptr) sequential = operand;
    if (operand->sequence_axis != sequential->sequence_axis) operand = &stored(context, *operand);
  }

  ArrayValue& value = context.arrays.add(Kind::Mapped, expr.type);
  value.expr = &expr;
  value.operands = operands;
  value.view.shape = joint.sizes;
  value.stretches = joint.stretches;
  value.outgrows_operands = stretches_all || joint.stretches != ValueId::none;
  value.cost = own_cost(expr);
  value.may_fail = expr.kind == ExprKind::Call ? !context.facts.always_returns(*expr.callee) : may_divide_by_zero(expr);
  for (const ArrayValue* operand : operands) context.arrays.inherit(value, *operand);
  return value;
}

/// `first` is the first operand, if that has been evaluated.
[[gnu::noinline]] const ArrayValue& computed(Context& context, const Expr& expr, const ArrayValue* first = nullptr) {
  ArrayOperands operands;
  if (first != nullptr) operands.push_back(first);
  for (const Expr* arg : expr.args.subspan(operands.size())) operands.push_back(&lower_operand(context, *arg));
  return in_time(context, mapped(context, expr, operands));
}

[[gnu::noinline]] const ArrayValue& gathered(Context& context, const Expr& expr) {
  const ArrayValue& table = stored(context, lower_array(context, expr.arg(0)));
  const ArrayValue& indices = lower_array(context, expr.arg(1));
  ArrayValue& value = context.arrays.add(Kind::Gathered, expr.type);
  value.expr = &expr;
  value.operands = {&indices};
  value.scalar = table.shape()[0];
  value.view = table.view;
  value.view.shape = indices.shape();
  value.view.text = context.text_of(expr);
  value.cost = kCostOfSlowOperation;
  value.may_fail = true;
  context.arrays.inherit(value, indices);
  return value;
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
    case ExprKind::Index: return lower_part(context, expr);
    case ExprKind::Transpose: return lower_transpose(context, expr);
    case ExprKind::Operation:
    case ExprKind::Call: return expr.is_link ? array_chain(context, expr) : computed(context, expr);
    case ExprKind::Gather: return in_time(context, gathered(context, expr));
    case ExprKind::Filter: return lower_filter(context, expr);
    case ExprKind::Reduce: return in_time(context, lower_along_axes(context, expr));
    case ExprKind::MatrixProduct: return in_time(context, lower_matrix_product(context, expr));
    case ExprKind::RunningSum: return in_time(context, lower_running_sum(context, expr));
    default: throw std::logic_error("lowering met an expression that is not an array");
  }
}

const ArrayValue& lower_operand(Context& context, const Expr& expr) {
  if (expr.rank != 0) return lower_array(context, expr);
  return context.arrays.scalar(expr.type, lower_scalar(context, expr));
}

}  // namespace lanewise::frontend
