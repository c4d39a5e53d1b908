#include "differential/generator/shaped_values.h"

#include "differential/generator/expressions.h"
#include "differential/generator/helpers.h"
#include "differential/generator/shapes.h"
#include "differential/generator/views.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

/// An untyped literal that fits the type, or each type that a variable may stand for.
Text constant(Draft& draft, const Type& type) { return is_variable(type) ? draft.number(1, 3) : literal(draft, type); }

Text shallower(Draft& draft, const Type& type, const Shape& shape, int depth) {
  return shaped_value(draft, type, shape, draft.between(0, depth));
}

/// A conversion says that narrow arithmetic is meant to wrap.
Text bracketed(const Type& type, const Text& value) {
  return format("{}({})", {may_be_narrow(type) ? type : "", value});
}

Text table(Draft& draft, const Type& type, int length) {
  std::vector<Text> values(length);
  for (Text& value : values) value = literal(draft, type);
  Text name = draft.fresh("T");
  draft.items.push_back(
      format("const {}: {}[{}] = [{}]", {name, type, std::to_string(length), differential::join(values, ", ")}));
  return name;
}

Text leaf(Draft& draft, const Type& type, const Shape& shape) {
  if (shape.empty() && is_variable(type) && draft.percent(50)) {
    return draft.scalars.emplace_back(Variable{draft.fresh("a"), type}).name;
  }
  if (is_variable(type)) return view_of(draft, type, shape, Use::Read);
  if (shape.empty() && draft.percent(60)) return expression(draft, type, 0);
  if (shape.size() == 1 && is_constant(shape[0].room) && draft.percent(15)) {
    const int length = fewest(shape[0].room);
    return format("{}{}", {table(draft, type, length), selection(draft, {constant_extent(length)}, shape).value()});
  }
  return view_of(draft, type, shape, Use::Read);
}

struct Operands {
  Text left;
  Text right;
};

/// Only the right one may be a literal.
Operands operands(Draft& draft, const Type& type, const Shape& shape, int depth) {
  if (draft.percent(15)) return {shaped_value(draft, type, shape, depth), constant(draft, type)};
  const auto [left, right] = split_shape(draft, shape);
  if (draft.percent(50)) return {shaped_value(draft, type, left, depth), shallower(draft, type, right, depth)};
  return {shallower(draft, type, left, depth), shaped_value(draft, type, right, depth)};
}

Text arithmetic(Draft& draft, const Type& type, const Shape& shape, int depth) {
  auto [left, right] = operands(draft, type, shape, depth);
  const Text op = is_bool(type)      ? draft.one_of({"&", "|", "^", "=="})
                  : is_integer(type) ? draft.one_of({"+", "+", "-", "*", "*", "^"})
                  : draft.is_fast    ? draft.one_of({"+", "-", depth == 0 ? "*" : "+"})
                                     : draft.one_of({"+", "+", "-", "-", "*", "*", "/"});
  return bracketed(type, format("{} {} {}", {left, op, right}));
}

Text quotient(Draft& draft, const Type& type, const Shape& shape, int depth) {
  const auto [left, right] = split_shape(draft, shape);
  const Text dividend = shaped_value(draft, type, left, depth);
  Text divisor = shallower(draft, type, right, depth);
  if (is_integer(type) && !(draft.may_fail && draft.percent(60))) divisor = format("({} | 1)", {divisor});
  const char* pattern = draft.random.pick(
      {"{} / {}", "{} // {}", "{} % {}", "fmod({}, {})", "floor_divide({}, {})", "remainder({}, {})", "mod({}, {})"});
  return format("{}({})", {type, format(pattern, {dividend, divisor})});
}

/// Functions that take any number type, and are exact.
Text exact_function(Draft& draft, const Type& type, const Shape& shape, int depth) {
  if (draft.percent(25)) {
    const Text call =
        format("{}({}({}))", {draft.one_of({"sign", "absolute"}), type, shaped_value(draft, type, shape, depth)});
    return may_be_narrow(type) ? bracketed(type, call) : call;
  }
  const auto [left, right] = operands(draft, type, shape, depth);
  const char* pattern = draft.random.pick({"maximum({}, {})", "minimum({}, {})", "fmax({}, {})", "fmin({}, {})",
                                           "clip({}, {}, None)", "clip({}, None, {})", "clip({}, {}, {})"});
  return format(pattern, {left, right, constant(draft, type)});
}

Text float_function(Draft& draft, const Type& type, const Shape& shape, int depth) {
  if (draft.percent(35)) {
    const auto [left, right] = operands(draft, type, shape, depth);
    return format("{}({}, {})", {draft.one_of({"arctan2", "power", "nextafter", "nextafter"}), left, right});
  }
  const Text function = draft.one_of(
      {"arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh", "asinh", "acosh", "atanh", "fabs", "rint"});
  return format("{}({})", {function, shaped_value(draft, type, shape, depth)});
}

Text function(Draft& draft, const Type& type, const Shape& shape, int depth) {
  if (is_float(type) && draft.is_fast) return exact_function(draft, type, shape, depth);
  if (draft.percent(draft.may_fail ? 60 : 20)) return quotient(draft, type, shape, depth);
  if (draft.percent(8)) {
    return bracketed(type, format("power({}, {})", {shaped_value(draft, type, shape, depth), draft.number(1, 3)}));
  }
  if (is_float(type) && draft.percent(55)) return float_function(draft, type, shape, depth);
  return exact_function(draft, type, shape, depth);
}

Text comparison(Draft& draft, const Shape& shape, int depth) {
  const Type type = element_number_type(draft);
  if (is_float(type) && !draft.is_fast && draft.percent(15)) {
    return format("signbit(max(-inf, {}))", {shaped_value(draft, type, shape, depth)});
  }
  const auto [left, right] = operands(draft, type, shape, depth);
  return format("({} {} {})", {left, draft.one_of({"<", ">", ">=", "==", "!="}), right});
}

Text choice(Draft& draft, const Type& type, const Shape& shape, int depth) {
  const auto [of_condition, of_values] = split_shape(draft, shape);
  const Text condition = shallower(draft, "bool", of_condition, depth);
  const auto [left, right] = operands(draft, type, of_values, draft.between(0, depth));
  return format("where({}, {}, {})", {condition, left, right});
}

Text conversion(Draft& draft, const Type& type, const Shape& shape, int depth) {
  const Text value = shaped_value(draft, element_type(draft), shape, depth);
  if (!is_float(type) || draft.percent(50)) return kept_exact(draft, type, format("{}({})", {type, value}));
  const char* pattern = draft.percent(85) ? "{}({}({}))" : "{0}(min({1}({2}), {1}.max))";
  return kept_exact(draft, type, format(pattern, {type, draft.one_of({"f16", "bf16"}), value}));
}

Text part_of_computed(Draft& draft, const Type& type, const Shape& shape, int depth) {
  const Shape container = container_of(draft, shape);
  return format("{}{}", {shaped_value(draft, type, container, depth), selection(draft, container, shape).value()});
}

Text gather(Draft& draft, const Type& type, const Shape& shape, int depth) {
  const Dimension room = draft.percent(50) ? Dimension{draft.one_of({"2", "4", "16"})} : Dimension{"m", 1, 1};
  const Text source = shaped_value(draft, type, {{room}}, depth);
  const Text key = shallower(draft, draft.integer_type(), shape, depth);
  const bool may_overrun = draft.may_fail && draft.percent(60);
  return format("{}[clamp({}({}), 0, {}{})]",
                {source, draft.one_of({"i32", "i64"}), key, room.text(), may_overrun ? "" : " - 1"});
}

Text helper_call(Draft& draft, const Type& type, const Shape& shape, int depth) {
  if (shape.empty() && draft.percent(60)) {
    const Shape whole = new_shape(draft);
    const Text array = shaped_value(draft, type, whole, depth);
    return kept_exact(draft, type, format("{}({}({}))", {type, folding_helper(draft, type, whole.size()), array}));
  }
  const auto [left, right] = split_shape(draft, shape);
  const Type other = element_number_type(draft);
  const Text call =
      format("{}({}({}, {}))", {type, element_helper(draft, type, other), shaped_value(draft, type, left, depth),
                                shallower(draft, other, right, depth)});
  return kept_exact(draft, type, call);
}

}  // namespace

Type element_type(Draft& draft) {
  if (!draft.type_variables.empty() && draft.percent(65)) return draft.random.pick(draft.type_variables);
  return draft.any_type();
}

Type element_number_type(Draft& draft) {
  const Type type = element_type(draft);
  return is_bool(type) ? "i32" : type;
}

Text shaped_value(Draft& draft, const Type& type, const Shape& shape, int depth) {
  if (depth == 0) return leaf(draft, type, shape);
  --depth;
  const int roll = draft.between(0, 99);
  if (roll < 20) return arithmetic(draft, type, shape, depth);
  if (roll < 38) return kept_exact(draft, type, shaped_reduction(draft, type, shape, depth));
  if (roll < 44) return part_of_computed(draft, type, shape, std::max(depth, 1));
  if (roll < 49) return gather(draft, type, shape, depth);
  if (roll < 53) return choice(draft, type, shape, depth);
  if (is_bool(type)) return comparison(draft, shape, depth);
  if (roll < 59) return conversion(draft, type, shape, depth);
  if (roll < 64) return helper_call(draft, type, shape, depth);
  if (roll < 70) return kept_exact(draft, type, matrix_product(draft, type, shape, depth));
  if (roll < 77 && !shape.empty()) return kept_exact(draft, type, running_sums(draft, type, shape, depth));
  return function(draft, type, shape, depth);
}

}  // namespace lanewise::generator
