#include "dsl/formula/promotion.h"

#include <array>

namespace lanewise::dsl::formula {
namespace {

using enum Type;

bool holds(Type wide, Type narrow) {
  if (is_half(wide)) return narrow == wide || size_of(narrow) == 1;
  return narrow == Bool || converts_implicitly(value_type(narrow), wide);
}

/// The smallest type that holds both, or else f64.
Type promoted(Type a, Type b) {
  for (const Type type : {Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32}) {
    if (holds(type, a) && holds(type, b)) return type;
  }
  return F64;
}

}  // namespace

Type common_type(Values values) {
  Type strong = Bool;
  Type weak = Bool;
  for (const Value& value : values) {
    Type& so_far = value.is_weak ? weak : strong;
    so_far = promoted(so_far, value.type);
  }
  const bool weak_is_higher = strong == Bool || (is_float(weak) && !is_float(value_type(strong)));
  return weak_is_higher ? weak : strong;
}

Type common_type(const Value& a, const Value& b) { return common_type(std::array{a, b}); }

Type float_type(Values values) {
  // Each operand only has to fit the float, so i16 with u16 gives f32, though their common type is i32.
  const Type common = common_type(values);
  Type type = F32;
  for (const Value& value : values) type = promoted(type, value.is_weak ? common : value.type);
  return type;
}

}  // namespace lanewise::dsl::formula
