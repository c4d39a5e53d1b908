#include "opt/nests/partial_sums.h"

namespace lanewise::opt::nests {

using ir::Op;

namespace {

/// The partial sums from `first` on, `stride` apart, in the order that `sum_partials` defines.
ValueId add_up(Scope& scope, int variable, std::int64_t first, std::int64_t stride) {
  const Buffer& buffer = scope.buffer_of(variable);
  if (stride == buffer.extents[0]) return scope.load(buffer, scope.place_of(variable, scope.builder.i64(first)));
  const ValueId left = add_up(scope, variable, first, 2 * stride);
  return scope.builder.binary(Op::FAdd, left, add_up(scope, variable, first + stride, 2 * stride));
}

}  // namespace

std::optional<ir::Type> type_of_partial_sums(const Nest& nest, ValueId value) {
  if (nest.function[value].op != Op::Scratch || nest[value].statement < 0) return std::nullopt;
  for (ValueId access : nest.statements[nest[value].statement].accesses) {
    const ir::Inst& inst = nest.function[access];
    if (inst.op == Op::ClearPartials && inst.args[0] == value) return nest.function.info->arrays[inst.array].element;
  }
  return std::nullopt;
}

void expand_variable(Scope& scope, int variable) {
  const ValueId value = scope.nest.variables[variable].value;
  if (const std::optional<ir::Type> type = type_of_partial_sums(scope.nest, value)) {
    scope.expand(variable, *type, ir::kPartialSumBytes / type->lane_bytes());
  } else {
    scope.expand(variable, scope.nest.function[value].type);
  }
}

ValueId emit_in_expanded_sums(Scope& scope, int variable, const ir::Inst& inst) {
  ir::Builder& builder = scope.builder;
  const Buffer& buffer = scope.buffer_of(variable);
  const std::int64_t count = buffer.extents[0];
  if (inst.op == Op::SumPartials) return add_up(scope, variable, 0, 1);
  if (inst.op == Op::AddPartial) {
    const bool is_known = scope.partial_sum != ValueId::none;
    const ir::Values place =
        scope.place_of(variable, is_known ? scope.partial_sum : builder.binary(Op::And, inst.args[1], count - 1));
    scope.store(buffer, place, builder.binary(Op::FAdd, scope.load(buffer, place), inst.args[2]));
  } else {
    scope.count(
        {.span = {builder.i64(0), builder.i64(count)}, .hints = {.is_arranged = true, .lanes = 1}}, {},
        [&](ValueId row) { scope.store(buffer, scope.place_of(variable, row), builder.constant(buffer.type, 0)); });
  }
  return ValueId::none;
}

}  // namespace lanewise::opt::nests
