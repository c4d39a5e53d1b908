#include "vplan/lower/range_tests.h"

#include <optional>

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

/// `value` is at least `limit`, or else it is below it.
struct Bound {
  ValueId value;
  std::int64_t limit;
  bool is_lower;
  bool is_signed;
};

std::optional<Bound> bound_of(const ir::Function& function, ValueId condition) {
  const ir::Inst& test = function[condition];
  const bool is_signed = test.op == Op::SLt || test.op == Op::SLe;
  if (!is_signed && test.op != Op::ULt && test.op != Op::ULe) return std::nullopt;
  const bool is_lower = function.constant(test.args[0]).has_value();
  const ValueId value = test.args[is_lower ? 1 : 0];
  const std::optional<std::int64_t> constant = function.constant(test.args[is_lower ? 0 : 1]);
  if (!constant) return std::nullopt;
  const ir::Type type = function[value].type;
  const bool is_strict = test.op == Op::SLt || test.op == Op::ULt;
  if (is_strict != is_lower) return Bound{value, *constant, is_lower, is_signed};
  if (*constant == (is_signed ? ir::signed_max(type) : -1)) return std::nullopt;
  const auto next = static_cast<std::int64_t>(static_cast<std::uint64_t>(*constant) + 1);
  return Bound{value, ir::canonical(type, next), is_lower, is_signed};
}

}  // namespace

ValueId join_tests(ir::Builder& builder, const ir::Inst& logic) {
  std::optional<Bound> low = bound_of(builder.function(), logic.args[0]);
  std::optional<Bound> high = low ? bound_of(builder.function(), logic.args[1]) : std::nullopt;
  if (!high || low->value != high->value || low->is_signed != high->is_signed || low->is_lower == high->is_lower) {
    return builder.emit(logic);
  }
  // An `or` holds outside a range, and so its upper bound is where that starts.
  if (low->is_lower != (logic.op == Op::And)) std::swap(low, high);
  const ir::Type type = builder.type_of(low->value);
  const std::uint64_t first = ir::as_unsigned(type, low->limit);
  const std::uint64_t end = ir::as_unsigned(type, high->limit);
  if (low->is_signed ? low->limit >= high->limit : first >= end) return builder.emit(logic);

  const ValueId offset = builder.binary(Op::Sub, low->value, low->limit);
  const auto length = static_cast<std::int64_t>(end - first);
  if (logic.op == Op::And) return builder.binary(Op::ULt, offset, length);
  return builder.binary(Op::ULt, builder.constant(type, static_cast<std::int64_t>(end - first - 1)), offset);
}

}  // namespace lanewise::vplan
