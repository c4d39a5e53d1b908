#include "dsl/formula/halves.h"

#include "dsl/formula/promotion.h"
#include "dsl/halves.h"

namespace lanewise::dsl::formula {

InSinglePrecision::InSinglePrecision(Builder& build, std::span<Value> operands) : build_(build) {
  if (std::ranges::none_of(operands, is_half, &Value::type)) return;
  if (const Type common = common_type(operands); is_half(common)) half_ = common;
  for (Value& operand : operands) {
    if (rounds() && operand.is_constant()) {
      operand = build.real(round_to_half(half_, operand.real ? *operand.real : operand.integer->to_double()));
    } else if (rounds() || is_half(operand.type)) {
      operand = build.convert(operand, rounds() ? half_ : operand.type);
      operand.type = Type::F32;
    }
  }
}

Value InSinglePrecision::rounded(const Value& result) const {
  return rounds() && result.type == Type::F32 ? build_.convert(result, half_) : result;
}

}  // namespace lanewise::dsl::formula
