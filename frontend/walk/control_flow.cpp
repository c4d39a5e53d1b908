// Branches and loops. A variable needs a phi only where a statement assigns it, which the tree shows beforehand.

#include <utility>

#include "frontend/emit/range_counter.h"
#include "frontend/walk/lowerer.h"

namespace lanewise::frontend {
namespace {

using dsl::ExprKind;

bool is_operation(const Expr& expr, dsl::Op op) { return expr.kind == ExprKind::Operation && expr.op == op; }

}  // namespace

std::int32_t Lowerer::name_of(const dsl::Symbol& symbol) {
  if (active_->function.in_prelude) return -1;
  std::vector<std::string>& variables = emit_.info().variables;
  const auto [entry, is_new] = names_.try_emplace(&symbol, static_cast<std::int32_t>(variables.size()));
  if (is_new) variables.emplace_back(symbol.name);
  return entry->second;
}

[[gnu::noinline]] Lowerer::Carried Lowerer::carried_by(const Stmt& stmt) {
  Carried carried;
  for (const dsl::Symbol* symbol : assigned_variables(stmt.blocks)) {
    const bool is_declared_inside = slot(*symbol).value == ValueId::none;
    if (is_declared_inside) continue;
    carried.slots.push_back(static_cast<std::uint32_t>(active_->first_slot + symbol->index));
    carried.names.push_back(name_of(*symbol));
  }
  return carried;
}

Values Lowerer::values_of(const Carried& carried) {
  emit_.charge(position(), carried.slots.size());
  Values values;
  for (std::uint32_t index : carried.slots) values.push_back(slots_[index].value);
  return values;
}

void Lowerer::set_values(const Carried& carried, std::span<const ValueId> values) {
  for (std::size_t k = 0; k < values.size(); ++k) slots_[carried.slots[k]].value = values[k];
}

[[gnu::noinline]] void Lowerer::start_merge(Merge& merge, const Carried& carried) {
  Values values = values_of(carried);
  merge.start(values, carried.names);
  set_values(carried, values);
}

void Lowerer::branch_on(const Expr& condition, ir::BlockId if_true, ir::BlockId if_false, bool always_split) {
  const bool is_and = condition.kind == ExprKind::LogicalAnd;
  const bool is_logical = is_and || condition.kind == ExprKind::LogicalOr;
  if (is_operation(condition, dsl::Op::Not)) {
    branch_on(condition.arg(0), if_false, if_true);
  } else if (is_logical && ((always_split && is_and) || !is_speculatable(condition.arg(1)))) {
    branch_on_terms(condition, if_true, if_false, always_split && is_and);
  } else {
    emit_.branch(scalar(condition), if_true, if_false);
  }
}

/// The terms after the last speculatable one, or all if `splits_all`, branch straight to the targets.
[[gnu::noinline]] void Lowerer::branch_on_terms(const Expr& condition, ir::BlockId if_true, ir::BlockId if_false,
                                                bool splits_all) {
  const bool is_and = condition.kind == ExprKind::LogicalAnd;
  const Terms list = terms_of(condition);
  const std::span<const Expr* const> terms = list;
  std::size_t combined = splits_all ? 0 : terms.size();
  while (combined > 1 && !is_speculatable(*terms[combined - 1])) --combined;
  if (combined == 1) combined = 0;
  const ValueId start = combined > 0 ? combine_terms(terms.first(combined), is_and) : ValueId::none;
  if (leave_if_decided(start, terms.first(terms.size() - 1).subspan(combined), is_and, is_and ? if_false : if_true)) {
    branch_on(*terms.back(), if_true, if_false);
  }
}

/// Goes to `decided` as soon as `start`, if there is one, or one of `terms` decides their `&&` or `||`. Says whether
/// any path goes on.
bool Lowerer::leave_if_decided(ValueId start, std::span<const Expr* const> terms, bool is_and, ir::BlockId decided) {
  if (start != ValueId::none) {
    const ir::BlockId undecided = emit_.new_block();
    emit_.branch(start, is_and ? undecided : decided, is_and ? decided : undecided);
    emit_.start(undecided);
  }
  for (const Expr* term : terms) {
    if (!emit_.reachable()) break;
    const ir::BlockId undecided = emit_.new_block();
    branch_on(*term, is_and ? undecided : decided, is_and ? decided : undecided);
    emit_.start(undecided);
  }
  return emit_.reachable();
}

[[gnu::noinline]] void Lowerer::lower_if(const Stmt& stmt) {
  const Carried carried = carried_by(stmt);
  const Values before = values_of(carried);
  Merge end(emit_);
  for (std::size_t arm = 0; arm < stmt.blocks.size() && emit_.reachable(); ++arm) {
    ir::BlockId next_arm = ir::BlockId::none;
    if (arm < stmt.values.size()) {
      const Expr& condition = *stmt.values[arm];
      if (!active_->function.in_prelude) emit_.set_line(condition.position.line);
      const ir::BlockId taken = emit_.new_block(/*cold=*/is_operation(condition, dsl::Op::Rarely));
      if (arm + 1 < stmt.blocks.size()) next_arm = emit_.new_block();
      branch_on(condition, taken, next_arm != ir::BlockId::none ? next_arm : end.block());
      end.record(before);
      emit_.start(taken);
    }
    lower(stmt.blocks[arm]);
    end.arrive(values_of(carried));
    set_values(carried, before);
    enter(stmt);
    if (next_arm != ir::BlockId::none) emit_.start(next_arm);
  }
  start_merge(end, carried);
}

[[gnu::noinline]] Lowerer::OpenLoop Lowerer::begin_loop(const Stmt& stmt) {
  OpenLoop loop{.carried = carried_by(stmt), .exit = Merge(emit_), .next = Merge(emit_), .held = memory_.held()};
  hoist_math_calls(stmt, loop.carried);
  emit_.begin_loop(active_->function.in_prelude ? -1 : emit_.source_loop(stmt.position, false));
  loop.phis = values_of(loop.carried);
  for (std::size_t k = 0; k < loop.phis.size(); ++k) loop.phis[k] = emit_.loop_phi(loop.phis[k], loop.carried.names[k]);
  set_values(loop.carried, loop.phis);
  return loop;
}

/// From the start of the body to the latch.
void Lowerer::run_iteration(const Stmt& stmt, OpenLoop& loop) {
  if (!active_->function.in_prelude) emit_.poll(stmt.position);
  OpenLoop* const outer = std::exchange(active_->loop, &loop);
  lower(stmt.blocks[0]);
  active_->loop = outer;
  enter(stmt);
  if (!loop.next.is_used()) return;
  loop.next.arrive(values_of(loop.carried));
  start_merge(loop.next, loop.carried);
}

void Lowerer::end_loop(OpenLoop& loop) {
  for (std::size_t k = 0; k < loop.phis.size(); ++k) emit_.set_next(loop.phis[k], slots_[loop.carried.slots[k]].value);
  emit_.end_loop();
  start_merge(loop.exit, loop.carried);
}

[[gnu::noinline]] void Lowerer::leave_iteration(Merge& target) {
  memory_.release_on_this_path(active_->loop->held);
  target.arrive(values_of(active_->loop->carried));
}

[[gnu::noinline]] void Lowerer::lower_while(const Stmt& stmt) {
  OpenLoop loop = begin_loop(stmt);
  const ir::BlockId body = emit_.new_block();
  // On its own, the first test of `i < n && ...` gives the loop a trip count.
  branch_on(*stmt.values[0], body, loop.exit.block(), /*always_split=*/true);
  loop.exit.record(loop.phis);
  emit_.start(body);
  run_iteration(stmt, loop);
  end_loop(loop);
}

[[gnu::noinline]] void Lowerer::lower_for(const Stmt& stmt) {
  const ValueId start = scalar(*stmt.values[0]);
  const ValueId stop = scalar(*stmt.values[1]);
  const ValueId step = scalar(*stmt.values[2]);
  emit_.require(emit_.binary(ir::Op::Ne, step, 0), {FailureKind::ZeroStep, stmt.values[2]->position});
  if (!emit_.reachable()) return;

  RangeCounter counter(emit_, start, stop, step);
  OpenLoop loop = begin_loop(stmt);
  counter.begin(name_of(*stmt.symbols[0]));
  const ir::BlockId body = emit_.new_block();
  emit_.branch(counter.continues(), body, loop.exit.block());
  loop.exit.record(loop.phis);
  emit_.start(body);
  slot(*stmt.symbols[0]).value = counter.value();
  run_iteration(stmt, loop);
  counter.advance();
  end_loop(loop);
}

}  // namespace lanewise::frontend
