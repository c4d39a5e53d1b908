// The user's loops. Each has one way round and one way out, at which its `continue`s and its `break`s meet:
//
//     preheader -> header -> body -> next -> back to the header
//                    |        |
//                    +--------+----> exit

#include "frontend/walk/loops.h"

#include "frontend/emit/range_counter.h"
#include "frontend/walk/branches.h"
#include "frontend/walk/carried.h"
#include "frontend/walk/invariant_calls.h"
#include "frontend/walk/scalars.h"
#include "frontend/walk/statements.h"

namespace lanewise::frontend {

struct OpenLoop {
  Carried carried;
  Values phis;
  Merge exit;
  Merge next;
  std::size_t held;  // `Memory::held` outside it.
};

namespace {

[[gnu::noinline]] OpenLoop begin_loop(Context& context, const Stmt& stmt) {
  Emitter& emit = context.emit;
  OpenLoop loop{
      .carried = Carried(context, stmt), .exit = Merge(emit), .next = Merge(emit), .held = context.memory.held()};
  hoist_math_calls(context, stmt, loop.carried);
  emit.begin_loop(context.in_prelude() ? -1 : emit.source_loop(stmt.position, false));
  loop.phis = loop.carried.values();
  for (std::size_t k = 0; k < loop.phis.size(); ++k)
    loop.phis[k] = emit.loop_phi(loop.phis[k], loop.carried.names()[k]);
  loop.carried.set_values(loop.phis);
  return loop;
}

/// From the start of the body to the latch.
void run_iteration(Context& context, const Stmt& stmt, OpenLoop& loop, const CountedLoop* counted = nullptr) {
  OpenLoop* const outer = std::exchange(context.active->loop, &loop);
  const CountedLoop* const outer_counted = std::exchange(context.counted_loop, counted);
  lower_block(context, stmt.blocks[0]);
  context.counted_loop = outer_counted;
  context.active->loop = outer;
  context.enter(stmt);
  if (!loop.next.is_used()) return;
  loop.next.arrive(loop.carried.values());
  loop.carried.start(loop.next);
}

[[gnu::noinline]] void end_loop(Emitter& emit, OpenLoop& loop) {
  const Values next = loop.carried.values();
  for (std::size_t k = 0; k < loop.phis.size(); ++k) emit.set_next(loop.phis[k], next[k]);
  emit.end_loop();
  loop.carried.start(loop.exit);
}

}  // namespace

void lower_while(Context& context, const Stmt& stmt) {
  Emitter& emit = context.emit;
  OpenLoop loop = begin_loop(context, stmt);
  const ir::BlockId body = emit.new_block();
  // On its own, the first test of `i < n && ...` gives the loop a trip count.
  branch_on(context, *stmt.values[0], body, loop.exit.block(), /*always_split=*/true);
  loop.exit.record(loop.phis);
  emit.start(body);
  run_iteration(context, stmt, loop);
  end_loop(emit, loop);
}

void lower_for(Context& context, const Stmt& stmt) {
  Emitter& emit = context.emit;
  const ValueId start = lower_scalar(context, *stmt.values[0]);
  const ValueId stop = lower_scalar(context, *stmt.values[1]);
  const ValueId step = lower_scalar(context, *stmt.values[2]);
  emit.require(emit.binary(ir::Op::Ne, step, 0), {FailureKind::ZeroStep, stmt.values[2]->position});
  if (!emit.reachable()) return;

  RangeCounter counter(emit, start, stop, step);
  OpenLoop loop = begin_loop(context, stmt);
  counter.begin(context.name_of(*stmt.symbols[0]));
  const ir::BlockId body = emit.new_block();
  emit.branch(counter.continues(), body, loop.exit.block());
  loop.exit.record(loop.phis);
  emit.start(body);
  const CountedLoop counted{stmt, *context.active, counter.value(), emit.known(step).value_or(0)};
  context.define(*stmt.symbols[0], counted.counter);
  run_iteration(context, stmt, loop, counted.step != 0 ? &counted : nullptr);
  counter.advance();
  end_loop(emit, loop);
}

void leave_iteration(Context& context, const Stmt& stmt) {
  OpenLoop& loop = *context.active->loop;
  context.memory.release_on_this_path(loop.held);
  Merge& target = stmt.kind == dsl::StmtKind::Break ? loop.exit : loop.next;
  target.arrive(loop.carried.values());
}

}  // namespace lanewise::frontend
