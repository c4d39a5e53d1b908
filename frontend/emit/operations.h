#pragma once

#include "frontend/emit/emitter.h"

namespace lanewise::frontend {

/// Applies the `ExprKind::Operation` to one element of each operand.
ValueId emit_operation(Emitter& emit, const dsl::Expr& operation, std::span<const ValueId> args);

/// `a < b`, and `a + b`, on numbers of `type`.
ValueId emit_less(Emitter& emit, dsl::Type type, ValueId a, ValueId b);
ValueId emit_add(Emitter& emit, ValueId a, ValueId b);

/// Whether the `ExprKind::Operation` can fail.
bool may_divide_by_zero(const dsl::Expr& operation);
/// Whether it needs neither a check nor a call, so that it may run where the program would not run it.
bool is_plain_arithmetic(const dsl::Expr& operation);

}  // namespace lanewise::frontend
