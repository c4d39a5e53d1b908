// Conditions. A term that is speculatable (facts.h) is simply computed, and any other is branched around. In
// `a || b || x[i] == 0 || x[j] == 0`, the loads are not speculatable:
//
//     a | b  --false-->  x[i] == 0  --false-->  x[j] == 0
//       |                    |                      |
//       +-------true---------+----------------------+-->  phi(true, true, x[j] == 0)
//
// However long a chain is, its terms go straight to one block.

#include "frontend/walk/branches.h"

#include "frontend/walk/carried.h"
#include "frontend/walk/scalars.h"
#include "frontend/walk/statements.h"

namespace lanewise::frontend {
namespace {

using dsl::ExprKind;
using ir::BlockId;
using Exprs = std::span<const Expr* const>;

/// Goes to `decided` as soon as `start`, if there is one, or one of `terms` decides their `&&` or `||`. Says whether
/// any path goes on.
bool leave_if_decided(Context& context, ValueId start, Exprs terms, bool is_and, BlockId decided) {
  Emitter& emit = context.emit;
  if (start != ValueId::none) {
    const BlockId undecided = emit.new_block();
    emit.branch(start, is_and ? undecided : decided, is_and ? decided : undecided);
    emit.start(undecided);
  }
  for (const Expr* term : terms) {
    if (!emit.reachable()) break;
    const BlockId undecided = emit.new_block();
    branch_on(context, *term, is_and ? undecided : decided, is_and ? decided : undecided);
    emit.start(undecided);
  }
  return emit.reachable();
}

ValueId combine_terms(Context& context, Exprs terms, bool is_and) {
  Emitter& emit = context.emit;
  ValueId result = ValueId::none;  // Of the terms before `next`; none until the first has been evaluated.
  for (std::size_t next = 1; next < terms.size();) {
    if (is_speculatable(*terms[next])) {
      if (result == ValueId::none) result = lower_scalar(context, *terms[0]);
      result = emit.binary(is_and ? ir::Op::And : ir::Op::Or, result, lower_scalar(context, *terms[next++]));
      continue;
    }
    std::size_t last = next;
    while (last + 1 < terms.size() && !is_speculatable(*terms[last + 1])) ++last;
    const std::size_t first = result == ValueId::none ? 0 : next;
    Merge end(emit);
    const bool goes_on = leave_if_decided(context, result, terms.subspan(first, last - first), is_and, end.block());
    std::array merged{emit.boolean(!is_and)};
    end.record(merged);
    if (goes_on) end.arrive(std::array{lower_scalar(context, *terms[last])});
    end.start(merged);
    result = merged[0];
    next = last + 1;
  }
  return result;
}

/// The terms after the last speculatable one, or all if `splits_all`, branch straight to the targets.
[[gnu::noinline]] void branch_on_terms(Context& context, const Expr& condition, BlockId if_true, BlockId if_false,
                                       bool splits_all) {
  const bool is_and = condition.kind == ExprKind::LogicalAnd;
  const Terms list = terms_of(condition);
  const Exprs terms = list;
  std::size_t combined = splits_all ? 0 : terms.size();
  while (combined > 1 && !is_speculatable(*terms[combined - 1])) --combined;
  if (combined == 1) combined = 0;
  const ValueId start = combined > 0 ? combine_terms(context, terms.first(combined), is_and) : ValueId::none;
  const Exprs between = terms.first(terms.size() - 1).subspan(combined);
  if (leave_if_decided(context, start, between, is_and, is_and ? if_false : if_true)) {
    branch_on(context, *terms.back(), if_true, if_false);
  }
}

bool needs_branch(const Expr& arm) {
  return arm.kind == ExprKind::Conditional && !(is_speculatable(arm.arg(1)) && is_speculatable(arm.arg(2)));
}

}  // namespace

void branch_on(Context& context, const Expr& condition, BlockId if_true, BlockId if_false, bool always_split) {
  const bool is_and = condition.kind == ExprKind::LogicalAnd;
  const bool is_logical = is_and || condition.kind == ExprKind::LogicalOr;
  if (is_operation(condition, dsl::Op::Not)) {
    branch_on(context, condition.arg(0), if_false, if_true);
  } else if (is_logical && ((always_split && is_and) || !is_speculatable(condition.arg(1)))) {
    branch_on_terms(context, condition, if_true, if_false, always_split && is_and);
  } else {
    context.emit.branch(lower_scalar(context, condition), if_true, if_false);
  }
}

ValueId lower_logical(Context& context, const Expr& expr) {
  return combine_terms(context, terms_of(expr), expr.kind == ExprKind::LogicalAnd);
}

/// Arms branch until all the rest is speculatable, and can be chosen by `select`.
ValueId lower_conditional(Context& context, const Expr& expr) {
  Emitter& emit = context.emit;
  if (!needs_branch(expr)) {
    const ValueId condition = lower_scalar(context, expr.arg(0));
    const ValueId if_true = lower_scalar(context, expr.arg(1));
    return emit.select(condition, if_true, lower_scalar(context, expr.arg(2)));
  }
  Merge end(emit);
  const Expr* rest = &expr;
  for (; emit.reachable() && needs_branch(*rest); rest = rest->args[2]) {
    const BlockId taken = emit.new_block();
    const BlockId passed = emit.new_block();
    branch_on(context, rest->arg(0), taken, passed);
    if (emit.start(taken)) end.arrive(std::array{lower_scalar(context, rest->arg(1))});
    emit.start(passed);
  }
  if (emit.reachable()) end.arrive(std::array{lower_scalar(context, *rest)});
  std::array result{emit.poison(type_in_registers(expr.type))};
  end.start(result);
  return result[0];
}

void lower_if(Context& context, const Stmt& stmt) {
  Emitter& emit = context.emit;
  const Carried carried(context, stmt);
  const Values before = carried.values();
  Merge end(emit);
  for (std::size_t arm = 0; arm < stmt.blocks.size() && emit.reachable(); ++arm) {
    BlockId next_arm = BlockId::none;
    if (arm < stmt.values.size()) {
      const Expr& condition = *stmt.values[arm];
      if (!context.in_prelude()) emit.set_line(condition.position.line);
      const BlockId taken = emit.new_block(/*cold=*/is_operation(condition, dsl::Op::Rarely));
      if (arm + 1 < stmt.blocks.size()) next_arm = emit.new_block();
      branch_on(context, condition, taken, next_arm != BlockId::none ? next_arm : end.block());
      end.record(before);
      emit.start(taken);
    }
    lower_block(context, stmt.blocks[arm]);
    end.arrive(carried.values());
    carried.set_values(before);
    context.enter(stmt);
    if (next_arm != BlockId::none) emit.start(next_arm);
  }
  carried.start(end);
}

}  // namespace lanewise::frontend
