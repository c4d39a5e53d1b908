#include <utility>

#include "runtime/interpreter/machine.h"
#include "runtime/scalar.h"

namespace lanewise::runtime::interpreter {

using dsl::StmtKind;

Machine::Flow Machine::execute(dsl::Block block) {
  const std::size_t outer_arrays = named_arrays_.size();
  Flow flow = Flow::Next;
  for (const Stmt& stmt : block) {
    flow = execute(stmt);
    if (flow != Flow::Next) break;
  }
  for (; named_arrays_.size() > outer_arrays; named_arrays_.pop_back()) slots_[named_arrays_.back()].array.reset();
  return flow;
}

Machine::Flow Machine::execute(const Stmt& stmt) {
  switch (stmt.kind) {
    case StmtKind::Let: run_let(stmt); break;
    case StmtKind::Scratch: run_scratch(stmt); break;
    case StmtKind::Assign: assign(stmt); break;
    case StmtKind::If: return run_if(stmt);
    case StmtKind::While: return run_while(stmt);
    case StmtKind::For: return run_for(stmt);
    case StmtKind::Break: return Flow::Break;
    case StmtKind::Continue: return Flow::Continue;
    case StmtKind::Return: push_values(stmt.values); return Flow::Return;
    case StmtKind::Assert:
      if (scalar(*stmt.values[0]) == 0) fail(FailureKind::AssertFailed, stmt.position, stmt.text);
      break;
    case StmtKind::Unreachable: fail(FailureKind::Unreachable, stmt.position);
    case StmtKind::Call: {
      const std::size_t depth = stack_.size();
      push_values(stmt.values);
      stack_.resize(depth);
      break;
    }
  }
  return Flow::Next;
}

Machine::Flow Machine::run_if(const Stmt& stmt) {
  std::size_t arm = 0;
  while (arm < stmt.values.size() && scalar(*stmt.values[arm]) == 0) ++arm;
  return arm < stmt.blocks.size() ? execute(stmt.blocks[arm]) : Flow::Next;
}

Machine::Flow Machine::run_while(const Stmt& stmt) {
  while (scalar(*stmt.values[0]) != 0) {
    poll(stmt.position);
    const Flow flow = execute(stmt.blocks[0]);
    if (flow == Flow::Return) return flow;
    if (flow == Flow::Break) break;
  }
  return Flow::Next;
}

Machine::Flow Machine::run_for(const Stmt& stmt) {
  std::int64_t counter = integer(*stmt.values[0]);
  const std::int64_t stop = integer(*stmt.values[1]);
  const std::int64_t step = integer(*stmt.values[2]);
  if (step == 0) fail(FailureKind::ZeroStep, stmt.values[2]->position);
  while (step > 0 ? counter < stop : counter > stop) {
    poll(stmt.position);
    slot(*stmt.symbols[0]).bits = counter;
    const Flow flow = execute(stmt.blocks[0]);
    if (flow == Flow::Return) return flow;
    if (flow == Flow::Break || __builtin_add_overflow(counter, step, &counter)) break;
  }
  return Flow::Next;
}

void Machine::push_values(std::span<const Expr* const> values) {
  for (const Expr* value : values) {
    if (value->rank != 0) {
      stack_.push_back({0, array(*value)});
    } else if (value->kind == dsl::ExprKind::Call && !value->is_link) {
      call(*value);
    } else {
      stack_.push_back({scalar(*value)});
    }
  }
}

void Machine::define(const dsl::Symbol& symbol, Value value) {
  if (value.array) named_arrays_.push_back(frame_ + symbol.index);
  slot(symbol) = std::move(value);
}

void Machine::run_let(const Stmt& stmt) {
  if (stmt.symbols.size() == 1 && stmt.symbols[0]->rank == 0) {
    const Bits bits = scalar(*stmt.values[0]);
    slot(*stmt.symbols[0]).bits = bits;
    return;
  }
  const std::size_t first = stack_.size();
  push_values(stmt.values);
  for (std::size_t i = 0; i < stmt.symbols.size(); ++i) define(*stmt.symbols[i], std::move(stack_[first + i]));
  stack_.resize(first);
}

void Machine::run_scratch(const Stmt& stmt) {
  const dsl::Symbol& symbol = *stmt.symbols[0];
  Extents shape{};
  for (std::size_t axis = 0; axis < symbol.rank; ++axis) {
    shape[axis] = integer(*stmt.values[axis]);
    if (shape[axis] < 0) fail(FailureKind::NegativeDimension, stmt.values[axis]->position, symbol.name, shape[axis]);
  }
  define(symbol, {0, allocate(symbol.type, {shape.data(), symbol.rank}, stmt.position, symbol.name)});
}

void Machine::assign(const Stmt& stmt) {
  const Expr& place = *stmt.places[0];
  if (stmt.places.size() > 1) {
    assign_several(stmt);
  } else if (place.rank != 0) {
    assign_array(stmt);
  } else {
    void* address = place.kind == dsl::ExprKind::Variable ? nullptr : element(place);
    // The value may call a function that assigns too.
    const Bits outer = std::exchange(current_.bits, address != nullptr ? load(place.type, address) : scalar(place));
    const Bits bits = scalar(*stmt.values[0]);
    current_.bits = outer;
    if (address != nullptr) {
      store(place.type, address, bits);
    } else {
      slot(*place.symbol).bits = bits;
    }
  }
}

void Machine::assign_several(const Stmt& stmt) {
  const std::size_t first = stack_.size();
  push_values(stmt.values);
  for (std::size_t i = 0; i < stmt.places.size(); ++i) {
    const Expr& place = *stmt.places[i];
    const Bits bits = stack_[first + i].bits;
    if (place.kind == dsl::ExprKind::Variable) {
      slot(*place.symbol).bits = bits;
    } else {
      store(place.type, element(place), bits);
    }
  }
  stack_.resize(first);
}

}  // namespace lanewise::runtime::interpreter
