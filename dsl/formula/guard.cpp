#include "dsl/formula/guard.h"

namespace lanewise::dsl::formula {

Guard Guard::keeping_nothing(Builder& build) { return Guard(build.boolean(false)); }

Guard Guard::narrowed(Builder& build, const Value& condition) const {
  if (!kept_) return Guard(condition);
  return kept_->is_constant() ? *this : Guard(build.binary(TokenKind::Ampersand, *kept_, condition));
}

Guard Guard::pooled(Builder& build) const {
  if (!kept_ || kept_->rank == 0) return *this;
  Value any = build.call("any", Type::Bool, {*kept_});
  any.rank = 0;
  return Guard(any);
}

Value Guard::minds_zero(Builder& build, const Value& divisor) const {
  if (!kept_) return build.literal(Type::Bool, 1);
  if (divisor.rank != 0 || kept_->is_constant()) return build.typed(*kept_);
  // Pooling takes a pass over the arrays, which `&&` spares unless the divisor is zero.
  const Value is_zero = build.binary(TokenKind::Equal, divisor, build.literal(divisor.type, 0));
  return build.binary(TokenKind::AndAnd, is_zero, *pooled(build).kept_);
}

}  // namespace lanewise::dsl::formula
