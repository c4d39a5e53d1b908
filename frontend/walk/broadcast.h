#pragma once

#include "frontend/walk/context.h"

/// Stretches operands, and decides which of them to store first.
namespace lanewise::frontend {

/// `value` as an operand in the `joint` shape. It is stored first if that would otherwise compute much of it many
/// times.
const ArrayValue& broadcast_to(Context& context, const ArrayValue& value, const JointShape& joint);

/// The value itself, unless it is worth storing before each of its elements is used many times.
const ArrayValue& ready_for_reuse(Context& context, const ArrayValue& value);
/// The value itself, unless it must be stored before only some of its elements are used, in any order.
const ArrayValue& ready_for_picking(Context& context, const ArrayValue& value);
/// The value itself, unless it is worth storing before `reduce`, which has an `along`, takes it in.
const ArrayValue& ready_for_reducing(Context& context, const Expr& reduce, const ArrayValue& value);

bool is_stretched(const Context& context, const ArrayValue& value, const JointShape& joint);

/// Writes a pass over arrays, which gives a scalar. If there is a condition under which an axis `stretches`, it is
/// written a second time, for that rare case.
template <class Pass>
ValueId for_both_cases(Context& context, ValueId stretches, Pass pass) {
  Emitter& emit = context.emit;
  if (stretches == ValueId::none || !emit.reachable()) return pass();
  ir::Join usual(emit);
  ir::Join done(emit);
  usual.arrive_if(emit.unary(ir::Op::Not, stretches), {}, /*rest_is_cold=*/true);
  context.is_stretching = true;
  const ValueId rare = pass();
  done.arrive(std::array{rare});
  context.is_stretching = false;
  usual.start();
  done.arrive(std::array{pass()});
  const Values result = done.start();
  return result.empty() ? emit.poison(emit.type_of(rare)) : result[0];
}

}  // namespace lanewise::frontend
