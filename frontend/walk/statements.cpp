#include "frontend/walk/statements.h"

#include "frontend/walk/array_statements.h"
#include "frontend/walk/branches.h"
#include "frontend/walk/calls.h"
#include "frontend/walk/loops.h"
#include "frontend/walk/scalars.h"
#include "frontend/walk/subscripts.h"

namespace lanewise::frontend {
namespace {

using dsl::StmtKind;

[[gnu::noinline]] void lower_let(Context& context, const Stmt& stmt) {
  if (stmt.symbols[0]->rank != 0) return name_array(context, stmt);
  const Bindings values = lower_values(context, stmt.values);
  for (std::size_t k = 0; k < values.size(); ++k) context.define(*stmt.symbols[k], values[k].value);
}

[[gnu::noinline]] void lower_scratch(Context& context, const Stmt& stmt) {
  Emitter& emit = context.emit;
  const dsl::Symbol& symbol = *stmt.symbols[0];
  Shape extents;
  for (const Expr* dimension : stmt.values) {
    const ValueId extent = lower_scalar(context, *dimension);
    emit.require(emit.binary(ir::Op::SLe, emit.i64(0), extent),
                 {FailureKind::NegativeDimension, dimension->position, symbol.name}, {extent});
    extents.push_back(extent);
  }
  const ArrayId buffer = context.memory.allocate(symbol.type, extents, /*zeroed=*/true, symbol.name, stmt.position);
  context.slot(symbol).array = &context.arrays.whole(buffer);
}

[[gnu::noinline]] void assign_several(Context& context, const Stmt& stmt) {
  const Bindings values = lower_values(context, stmt.values);
  for (std::size_t k = 0; k < stmt.places.size(); ++k) {
    const Expr& place = *stmt.places[k];
    if (place.kind == dsl::ExprKind::Variable) {
      context.slot(*place.symbol).value = values[k].value;
    } else {
      context.memory.store(lower_element(context, place), values[k].value);
    }
  }
}

[[gnu::noinline]] void assign(Context& context, const Stmt& stmt) {
  const Expr& place = *stmt.places[0];
  if (stmt.places.size() > 1) return assign_several(context, stmt);
  if (place.rank != 0) return assign_array(context, stmt);

  const bool is_variable = place.kind == dsl::ExprKind::Variable;
  const Address address = is_variable ? Address{} : lower_element(context, place);
  ValueId old = is_variable ? context.slot(*place.symbol).value : ValueId::none;
  if (!is_variable && reads_current(*stmt.values[0])) old = context.memory.load(address);
  // The value may call a function that assigns too.
  const Binding outer = std::exchange(context.current, {old});
  const ValueId value = lower_scalar(context, *stmt.values[0]);
  context.current = outer;
  if (is_variable) {
    context.slot(*place.symbol).value = value;
  } else {
    context.memory.store(address, value);
  }
}

[[gnu::noinline]] void lower_check(Context& context, const Stmt& stmt) {
  Emitter& emit = context.emit;
  if (stmt.kind == StmtKind::Assert) {
    emit.require(lower_scalar(context, *stmt.values[0]), {FailureKind::AssertFailed, stmt.position, stmt.text});
  } else {
    emit.require(emit.boolean(false), {FailureKind::Unreachable, stmt.position});
  }
}

void lower_statement(Context& context, const Stmt& stmt) {
  context.enter(stmt);
  switch (stmt.kind) {
    case StmtKind::Let: lower_let(context, stmt); break;
    case StmtKind::Scratch: lower_scratch(context, stmt); break;
    case StmtKind::Assign: assign(context, stmt); break;
    case StmtKind::If: lower_if(context, stmt); break;
    case StmtKind::While: lower_while(context, stmt); break;
    case StmtKind::For: lower_for(context, stmt); break;
    case StmtKind::Break:
    case StmtKind::Continue: leave_iteration(context, stmt); break;
    case StmtKind::Return: lower_return(context, stmt); break;
    case StmtKind::Assert:
    case StmtKind::Unreachable: lower_check(context, stmt); break;
    case StmtKind::Call: lower_values(context, stmt.values); break;
  }
}

}  // namespace

void lower_block(Context& context, dsl::Block block) {
  const std::size_t held = context.memory.held();
  for (const Stmt& stmt : block) {
    if (!context.emit.reachable()) break;
    lower_statement(context, stmt);
  }
  const Activation& activation = *context.active;
  if (activation.is_kernel() && block.data() == activation.function.body.data()) return;
  context.memory.release(held);
}

}  // namespace lanewise::frontend
