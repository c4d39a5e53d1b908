// Math calls whose arguments do not change in a loop. The builder hoists single instructions, but these calls branch.
// So they are made once before the loop, and `call_prelude` then finds their results at hand.

#include <utility>

#include "dsl/chain.h"
#include "frontend/emit/operations.h"
#include "frontend/walk/lowerer.h"

namespace lanewise::frontend {

using dsl::ExprKind;
using dsl::StmtKind;

/// In the loop's preheader.
[[gnu::noinline]] void Lowerer::hoist_math_calls(const Stmt& loop, const Carried& carried) {
  if (active_->function.in_prelude || !active_->function.calls_math) return;
  const Values initial = values_of(carried);
  set_values(carried, Values(initial.size(), ValueId::none));
  if (loop.kind == StmtKind::While) try_ahead(*loop.values[0]);
  try_ahead(loop.blocks[0]);
  set_values(carried, initial);
}

/// Gives what the block's last statement returns, if that is the only way out and can be computed now.
ValueId Lowerer::try_ahead(dsl::Block block) {
  ValueId last = ValueId::none;
  bool is_straight = true;
  for (const Stmt& stmt : block) {
    emit_.charge(position(), 1);
    for (const Expr* value : stmt.values) last = try_ahead(*value);
    const bool names_one = stmt.kind == StmtKind::Let && stmt.symbols.size() == 1 && !stmt.symbols[0]->writable;
    if (names_one) slot(*stmt.symbols[0]).value = last;
    for (const dsl::Block inner : stmt.blocks) try_ahead(inner);
    is_straight &= names_one || (stmt.kind == StmtKind::Return && &stmt == &block.back() && stmt.values.size() == 1);
  }
  return is_straight ? last : ValueId::none;
}

/// The value, or none if it may change, fail or read an array.
ValueId Lowerer::try_ahead(const Expr& expr) {
  if (expr.kind == ExprKind::Literal || (expr.kind == ExprKind::Variable && expr.rank == 0)) return scalar(expr);
  return expr.is_link ? try_chain_ahead(expr) : try_operation_ahead(expr, 0);
}

[[gnu::noinline]] ValueId Lowerer::try_chain_ahead(const Expr& outermost) {
  if (outermost.kind != ExprKind::Operation && outermost.kind != ExprKind::Call) {
    dsl::for_each_operand(outermost, [&](const Expr& operand) { try_ahead(operand); });
    return ValueId::none;
  }
  const dsl::Chain chain(outermost);
  ValueId result = try_ahead(chain.innermost());
  for (const Expr* link : chain.links()) {
    stack_.push_back({result});
    result = try_operation_ahead(*link, 1);
  }
  return result;
}

/// So many of the operands have been `evaluated`, and are taken from the stack.
ValueId Lowerer::try_operation_ahead(const Expr& expr, std::size_t evaluated) {
  const std::size_t first = stack_.size() - evaluated;
  for (const Expr* arg : expr.args.subspan(evaluated)) {
    const ValueId value = try_ahead(*arg);
    stack_.push_back({value});
  }
  const auto is_missing = [](const Binding& operand) { return operand.value == ValueId::none; };
  const bool is_known = expr.rank == 0 && std::ranges::none_of(std::span(stack_).subspan(first), is_missing);

  ValueId result = ValueId::none;
  if (expr.kind == ExprKind::Call && expr.callee->in_prelude && is_known) {
    call_prelude(*expr.callee);
    result = stack_[first].value;
  } else if (expr.kind == ExprKind::Call && !expr.callee->in_prelude && expr.callee->kind == dsl::FunctionKind::Fn) {
    result = try_call_ahead(*expr.callee);
  } else if (expr.kind == ExprKind::Operation && is_known && is_plain_arithmetic(expr)) {
    std::array<ValueId, 3> args{};
    for (std::size_t k = 0; k < expr.args.size(); ++k) args[k] = stack_[first + k].value;
    result = emit_operation(emit_, expr, std::span(args).first(expr.args.size()));
  }
  stack_.resize(first);
  return expr.rank == 0 ? result : ValueId::none;
}

/// The arguments are on the stack, and stay there.
[[gnu::noinline]] ValueId Lowerer::try_call_ahead(const dsl::Function& callee) {
  Activation activation{.function = callee,
                        .first_slot = slots_.size(),
                        .held = 0,
                        .exit = Merge(emit_),
                        .statement = active_->statement};
  Activation* const caller = std::exchange(active_, &activation);
  slots_.resize(slots_.size() + callee.symbol_count);
  const Binding* argument = stack_.data() + stack_.size() - callee.parameters.size();
  for (const dsl::Parameter& parameter : callee.parameters) slot(*parameter.symbol) = *argument++;
  const ValueId result = try_ahead(callee.body);
  slots_.resize(activation.first_slot);
  active_ = caller;
  return result;
}

}  // namespace lanewise::frontend
