#include "vplan/lower/division.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

ValueId lower_division(ir::Builder& builder, Op op, ValueId dividend, ValueId divisor, const DivisionFacts& /*facts*/,
                       const Target& /*target*/) {
  const ir::Type type = builder.type_of(dividend);
  if (!type.is_vector()) return builder.binary(op, dividend, divisor);
  ValueId result = dividend;
  for (int lane = 0; lane < type.lanes; ++lane) {
    const ValueId a = builder.op(Op::Extract, type.element(), {dividend, builder.i64(lane)});
    const ValueId b = builder.op(Op::Extract, type.element(), {divisor, builder.i64(lane)});
    result = builder.op(Op::Insert, type, {result, builder.binary(op, a, b)}, lane);
  }
  return result;
}

}  // namespace lanewise::vplan
