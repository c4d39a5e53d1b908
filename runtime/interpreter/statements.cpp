#include "runtime/interpreter/statements.h"

#include <optional>
#include <utility>

#include "runtime/interpreter/arrays.h"
#include "runtime/interpreter/calls.h"
#include "runtime/interpreter/scalars.h"
#include "runtime/interpreter/subscripts.h"

namespace lanewise::runtime::interpreter {
namespace {

using dsl::StmtKind;

Flow run_if(State& state, const Stmt& stmt) {
  std::size_t arm = 0;
  while (arm < stmt.values.size() && scalar(state, *stmt.values[arm]) == 0) ++arm;
  return arm < stmt.blocks.size() ? execute(state, stmt.blocks[arm]) : Flow::Next;
}

Flow run_while(State& state, const Stmt& stmt) {
  while (scalar(state, *stmt.values[0]) != 0) {
    state.poll(stmt.position);
    const Flow flow = execute(state, stmt.blocks[0]);
    if (flow == Flow::Return) return flow;
    if (flow == Flow::Break) break;
  }
  return Flow::Next;
}

Flow run_for(State& state, const Stmt& stmt) {
  std::int64_t counter = integer(state, *stmt.values[0]);
  const std::int64_t stop = integer(state, *stmt.values[1]);
  const std::int64_t step = integer(state, *stmt.values[2]);
  if (step == 0) fail(FailureKind::ZeroStep, stmt.values[2]->position);
  while (step > 0 ? counter < stop : counter > stop) {
    state.poll(stmt.position);
    state.slot(*stmt.symbols[0]).bits = counter;
    const Flow flow = execute(state, stmt.blocks[0]);
    if (flow == Flow::Return) return flow;
    if (flow == Flow::Break || __builtin_add_overflow(counter, step, &counter)) break;
  }
  return Flow::Next;
}

void define(State& state, const dsl::Symbol& symbol, Value value) {
  if (value.array) state.named_arrays.push_back(state.frame + symbol.index);
  state.slot(symbol) = std::move(value);
}

void run_let(State& state, const Stmt& stmt) {
  if (stmt.symbols.size() == 1 && stmt.symbols[0]->rank == 0) {
    const Bits bits = scalar(state, *stmt.values[0]);
    state.slot(*stmt.symbols[0]).bits = bits;
    return;
  }
  const std::size_t first = state.stack.size();
  push_values(state, stmt.values);
  for (std::size_t i = 0; i < stmt.symbols.size(); ++i)
    define(state, *stmt.symbols[i], std::move(state.stack[first + i]));
  state.stack.resize(first);
}

[[gnu::noinline]] void run_scratch(State& state, const Stmt& stmt) {
  const dsl::Symbol& symbol = *stmt.symbols[0];
  Extents shape{};
  for (std::size_t axis = 0; axis < symbol.rank; ++axis) {
    shape[axis] = integer(state, *stmt.values[axis]);
    if (shape[axis] < 0) fail(FailureKind::NegativeDimension, stmt.values[axis]->position, symbol.name, shape[axis]);
  }
  define(state, symbol, {0, allocate(state, symbol.type, {shape.data(), symbol.rank}, stmt.position, symbol.name)});
}

[[gnu::noinline]] void assign_several(State& state, const Stmt& stmt) {
  const std::size_t first = state.stack.size();
  push_values(state, stmt.values);
  for (std::size_t i = 0; i < stmt.places.size(); ++i) {
    const Expr& place = *stmt.places[i];
    const Bits bits = state.stack[first + i].bits;
    if (place.kind == dsl::ExprKind::Variable) {
      state.slot(*place.symbol).bits = bits;
    } else {
      element(state, place).set(bits);
    }
  }
  state.stack.resize(first);
}

void assign(State& state, const Stmt& stmt) {
  const Expr& place = *stmt.places[0];
  if (stmt.places.size() > 1) {
    assign_several(state, stmt);
  } else if (place.rank != 0) {
    assign_array(state, stmt);
  } else {
    const auto cell = place.kind == dsl::ExprKind::Variable ? std::nullopt : std::optional(element(state, place));
    // The value may call a function that assigns too.
    const Bits outer = std::exchange(state.current.bits, cell ? cell->get() : scalar(state, place));
    const Bits bits = scalar(state, *stmt.values[0]);
    state.current.bits = outer;
    if (cell) {
      cell->set(bits);
    } else {
      state.slot(*place.symbol).bits = bits;
    }
  }
}

Flow run_statement(State& state, const Stmt& stmt) {
  switch (stmt.kind) {
    case StmtKind::Let: run_let(state, stmt); break;
    case StmtKind::Scratch: run_scratch(state, stmt); break;
    case StmtKind::Assign: assign(state, stmt); break;
    case StmtKind::If: return run_if(state, stmt);
    case StmtKind::While: return run_while(state, stmt);
    case StmtKind::For: return run_for(state, stmt);
    case StmtKind::Break: return Flow::Break;
    case StmtKind::Continue: return Flow::Continue;
    case StmtKind::Return: push_values(state, stmt.values); return Flow::Return;
    case StmtKind::Assert:
      if (scalar(state, *stmt.values[0]) == 0) fail(FailureKind::AssertFailed, stmt.position, stmt.text);
      break;
    case StmtKind::Unreachable: fail(FailureKind::Unreachable, stmt.position);
    case StmtKind::Call: {
      const std::size_t depth = state.stack.size();
      push_values(state, stmt.values);
      state.stack.resize(depth);
      break;
    }
  }
  return Flow::Next;
}

}  // namespace

Flow execute(State& state, dsl::Block block) {
  const std::size_t outer_arrays = state.named_arrays.size();
  Flow flow = Flow::Next;
  for (const Stmt& stmt : block) {
    flow = run_statement(state, stmt);
    if (flow != Flow::Next) break;
  }
  for (; state.named_arrays.size() > outer_arrays; state.named_arrays.pop_back())
    state.slots[state.named_arrays.back()].array.reset();
  return flow;
}

}  // namespace lanewise::runtime::interpreter
