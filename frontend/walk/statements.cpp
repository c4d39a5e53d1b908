#include <utility>

#include "frontend/walk/lowerer.h"

namespace lanewise::frontend {

using dsl::StmtKind;

void Lowerer::lower(dsl::Block block) {
  const std::size_t held = memory_.held();
  for (const Stmt& stmt : block) {
    if (!emit_.reachable()) break;
    if (!active_->pending.empty() && !is_elementwise(stmt)) write_pending();
    lower(stmt);
  }
  if (!active_->pending.empty()) write_pending();
  memory_.release(held);
}

/// What is emitted next comes from `stmt`. The prelude's code counts as that of the statement that calls it.
void Lowerer::enter(const Stmt& stmt) {
  if (active_->function.in_prelude) return;
  active_->statement = &stmt;
  emit_.set_line(stmt.position.line);
  emit_.charge(stmt.position);
}

void Lowerer::lower(const Stmt& stmt) {
  enter(stmt);
  switch (stmt.kind) {
    case StmtKind::Let: lower_let(stmt); break;
    case StmtKind::Scratch: lower_scratch(stmt); break;
    case StmtKind::Assign: assign(stmt); break;
    case StmtKind::If: lower_if(stmt); break;
    case StmtKind::While: lower_while(stmt); break;
    case StmtKind::For: lower_for(stmt); break;
    case StmtKind::Break: leave_iteration(active_->loop->exit); break;
    case StmtKind::Continue: leave_iteration(active_->loop->next); break;
    case StmtKind::Return: lower_return(stmt); break;
    case StmtKind::Assert:
      emit_.require(scalar(*stmt.values[0]), {FailureKind::AssertFailed, stmt.position, stmt.text});
      break;
    case StmtKind::Unreachable: emit_.require(emit_.boolean(false), {FailureKind::Unreachable, stmt.position}); break;
    case StmtKind::Call: {
      const std::size_t depth = stack_.size();
      push_values(stmt.values);
      stack_.resize(depth);
      break;
    }
  }
}

void Lowerer::lower_let(const Stmt& stmt) {
  if (stmt.symbols[0]->rank != 0) {
    name_array(stmt);
    return;
  }
  push_values(stmt.values);
  for (std::size_t k = stmt.symbols.size(); k-- > 0;) slot(*stmt.symbols[k]).value = pop();
}

[[gnu::noinline]] void Lowerer::lower_scratch(const Stmt& stmt) {
  const dsl::Symbol& symbol = *stmt.symbols[0];
  Shape extents;
  for (const Expr* dimension : stmt.values) {
    const ValueId extent = scalar(*dimension);
    emit_.require(emit_.binary(ir::Op::SLe, emit_.i64(0), extent),
                  {FailureKind::NegativeDimension, dimension->position, symbol.name}, {extent});
    extents.push_back(extent);
  }
  slot(symbol).array = &whole(memory_.allocate(symbol.type, extents, /*zeroed=*/true, symbol.name, stmt.position));
}

[[gnu::noinline]] void Lowerer::assign(const Stmt& stmt) {
  const Expr& place = *stmt.places[0];
  if (stmt.places.size() > 1) {
    assign_several(stmt);
    return;
  }
  if (place.rank != 0) {
    assign_array(stmt);
    return;
  }

  const bool is_variable = place.kind == dsl::ExprKind::Variable;
  const Address address = is_variable ? Address{} : element(place);
  ValueId old = is_variable ? slot(*place.symbol).value : ValueId::none;
  if (!is_variable && reads_current(*stmt.values[0])) old = memory_.load(address);
  // The value may call a function that assigns too.
  const Binding outer = std::exchange(current_, {old});
  const ValueId value = scalar(*stmt.values[0]);
  current_ = outer;
  if (is_variable) {
    slot(*place.symbol).value = value;
  } else {
    memory_.store(address, value);
  }
}

void Lowerer::assign_several(const Stmt& stmt) {
  const std::size_t first = stack_.size();
  push_values(stmt.values);
  for (std::size_t k = 0; k < stmt.places.size(); ++k) {
    const Expr& place = *stmt.places[k];
    const ValueId value = stack_[first + k].value;
    if (place.kind == dsl::ExprKind::Variable) {
      slot(*place.symbol).value = value;
    } else {
      memory_.store(element(place), value);
    }
  }
  stack_.resize(first);
}

}  // namespace lanewise::frontend
