// Statements that are there for their arithmetic.

#include <array>

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

/// A narrow value, widened as users do to be safe.
Text widened(Draft& draft, const Type& narrow, const Type& wide) {
  return format("{}({})", {wide, draft.percent(85) ? element(draft, narrow, Use::Read) : expression(draft, narrow, 1)});
}

Type narrow_type(Draft& draft) { return draft.one_of({"u8", "u8", "u8", "i8", "i16", "i16", "u16"}); }

/// The well-known constant or, now and then, a near miss that must not be taken for it.
Text about(Draft& draft, int value) { return std::to_string(draft.percent(85) ? value : value + draft.between(-1, 1)); }

Text pixel_formula(Draft& draft, const Type& narrow, const Type& wide, int depth) {
  const auto input = [&] {
    if (depth > 0 && draft.percent(25)) return pixel_formula(draft, narrow, wide, depth - 1);
    return widened(draft, draft.percent(90) ? narrow : narrow_type(draft), wide);
  };
  switch (draft.between(0, 10)) {
    case 0: return format("((({} + {}) + {}) >> {})", {input(), input(), about(draft, 1), about(draft, 1)});
    case 1: return format("(({} * {}) >> {})", {input(), input(), about(draft, bits_of(narrow))});
    case 2: return format("((({} * {}) + {}) >> {})", {input(), input(), about(draft, 16384), about(draft, 15)});
    case 3: return format("abs({}({} - {}))", {wide, input(), input()});
    case 4: return format("((({} * {}) + {}) / {})", {input(), input(), about(draft, 127), about(draft, 255)});
    case 5:
      return format("((({} * {}) + ({} * {})) >> {})",
                    {input(), draft.number(1, 200), input(), draft.number(1, 200), draft.number(0, 9)});
    case 6: return format("({} > {} ? {} : {})", {input(), draft.number(0, 300), input(), draft.number(0, 300)});
    case 7: return format("{}({}, {})", {draft.one_of({"min", "max"}), input(), input()});
    case 8: {
      const char* blend = draft.random.pick(
          {"((({0} * {2}) + ({1} * ({3} - {2}))) >> 8)", "((({0} * {3}) + (({1} - {0}) * {2})) >> 8)"});
      return format(blend, {input(), input(), input(), about(draft, 255)});
    }
    default: return format("({} {} {})", {input(), draft.one_of({"+", "+", "-", "-", "*", "^", "<<", ">>"}), input()});
  }
}

/// A division by a power of two under a test of the low bits, which makes it exact or only nearly so.
void divide_under_test(Draft& draft) {
  const Variable variable{draft.fresh("v"), draft.one_of({"i8", "i32", "i32", "i64"})};
  const auto power = [&] { return draft.one_of({"2", "2", "4", "8"}); };
  draft.emit("var {}: {} = {}", {variable.name, variable.type, expression(draft, variable.type, 0)});
  const char* remainder = draft.random.pick({"{} % {}", "{} % {}", "({} & ({} - 1))", "({} & {})"});
  const char* dividend =
      draft.random.pick({"{0}", "{0}", "({0} * 3 + 1)", "({0} - {1})", "({0} << {1})", "({0} ^ {1})"});
  draft.emit("if {} {} {} { {} = {} / {} }",
             {format(remainder, {variable.name, power()}), draft.one_of({"==", "==", "!="}),
              draft.one_of({"0", "0", "1", "-1"}), variable.name, format(dividend, {variable.name, draft.number(1, 3)}),
              power()});
  observe(draft, variable);
}

}  // namespace

void local(Draft& draft) {
  const Variable variable{draft.fresh("v"), draft.any_type()};
  draft.emit("var {} = {}", {variable.name, expression(draft, variable.type)});
  draft.scopes.back().variables.push_back(variable);
  if (draft.percent(40))
    draft.emit("if {} { {} = {} }", {condition(draft, 0), variable.name, expression(draft, variable.type)});
  if (draft.percent(50)) observe(draft, variable);
}

void narrow_arithmetic(Draft& draft) {
  const Type narrow = narrow_type(draft);
  const Type wide = draft.one_of({"i32", "i32", "i32", "i32", "u32", "i64"});
  const Type result = draft.percent(75) ? narrow : narrow_type(draft);
  Text value = pixel_formula(draft, narrow, wide, 2);
  if (draft.percent(45)) {
    const int count = 1 << bits_of(result);
    const int low = is_signed(result) && is_signed(wide) ? -count / 2 : 0;
    const char* pattern = draft.random.pick(
        {"clamp({0}, {1}, {2})", "clamp({0}, {1}, {2})", "min({0}, {2})", "max({0}, {1})", "max(min({0}, {2}), {1})"});
    value = format(pattern, {value, low == 0 ? "0" : about(draft, low), about(draft, low + count - 1)});
  }
  draft.emit("{} = {}{}({})",
             {element(draft, result, Use::Write), result, draft.percent(15) ? ".saturate" : "", value});
}

void narrow_reduction(Draft& draft) {
  const Type narrow = narrow_type(draft);
  const Type wide = draft.one_of({"i32", "i32", "i32", "u32", "i64", "i16"});
  const Type total = draft.percent(60) ? wide : draft.one_of({"i64", "i32", "u64"});
  const char* term =
      draft.random.pick({"abs({2}({0} - {1}))", "({} * {})", "({} * {})", "{}", "(({0} - {1}) * ({0} - {1}))"});
  const Text value = format(term, {widened(draft, narrow, wide),
                                   widened(draft, draft.percent(60) ? narrow : narrow_type(draft), wide), wide});
  draft.emit("{} += {}({})", {carry(draft, total, "s"), total, value});
}

/// 64-bit lanes divide through floats while they are small, so the dividends lie on both sides of that bound.
void divide_timestamps(Draft& draft) {
  const Type type = draft.one_of({"i64", "i64", "u64"});
  const Text divisor = draft.percent(70) ? draft.one_of({"3", "60", "1000", "86400", "1000000007"})
                                         : draft.bounded_parameter(type, "1", "100000");
  draft.emit("{} = ({} >> {}) {} {}",
             {element(draft, type, Use::Write), element(draft, type, Use::Read),
              draft.one_of({"10", "11", "12", "13", "14", "15", "16", "30"}), draft.one_of({"/", "//", "%"}), divisor});
}

/// A float divided by an invariant goes through the reciprocal, which in a `fast` kernel is not exact.
void scale_down(Draft& draft) {
  if (draft.is_fast) return store(draft);
  const Type type = draft.one_of({"f32", "f64"});
  draft.emit("{} = {} / {}",
             {element(draft, type, Use::Write), element(draft, type, Use::Read), invariant(draft, type)});
}

/// The scales put a clamped float just inside and just outside the ranges of narrow integers.
void quantize(Draft& draft) {
  const Type real = draft.one_of({"f32", "f32", "f64"});
  const Type whole = draft.percent(80) ? narrow_type(draft) : "i64";
  const char* bounded = draft.random.pick({"clamp({}, 0, 1)", "clamp({}, -1, 1)", "min({}, 1)", "max({}, 0)", "{}"});
  const Text scale = draft.one_of({"127", "128", "255", "256", "32767", "32768", "65535", "65536"});
  const Text value = format("{} * {} + {}", {format(bounded, {element(draft, real, Use::Read)}), scale,
                                             draft.one_of({"0", "0", "0.5", "-0.5", "1"})});
  draft.emit("{} = {}({}({}))", {element(draft, whole, Use::Write), whole, draft.one_of({"round", ""}), value});
}

void complex_product(Draft& draft) {
  if (draft.loops().empty()) return;
  const Type type = draft.one_of({"f32", "f64"});
  const Loop loop = draft.loops().back();
  const auto pairs = [&](Use use) { return array_of(draft, type, {{loop.extent}, {"2"}}, use); };
  const Text a = pairs(Use::Read);
  const Text b = pairs(Use::Read);
  const Text result = pairs(Use::Write);
  const auto part = [&](const char* pattern) {
    return kept_exact(draft, type, format(pattern, {a, b, loop.index, draft.one_of({"+", "-"})}));
  };
  const Text real = part("({0}[{2}, 0] * {1}[{2}, 0] {3} {0}[{2}, 1] * {1}[{2}, 1])");
  const Text imaginary = part("({0}[{2}, 0] * {1}[{2}, 1] {3} {0}[{2}, 1] * {1}[{2}, 0])");
  draft.emit("{0}[{1}, 0], {0}[{1}, 1] = {2}, {3}", {result, loop.index, real, imaginary});
}

/// Each field of a record takes one of two operations, on another record or on a state of its own.
void unlike_fields(Draft& draft) {
  if (draft.loops().empty()) return;
  const Type type = draft.number_type();
  const Loop loop = draft.loops().back();
  const int fields = draft.random.pick({2, 2, 3, 4, 4, 8});
  const auto records = [&](Use use) { return array_of(draft, type, {{loop.extent}, {std::to_string(fields)}}, use); };
  const Text a = records(Use::Read);
  const Text b = records(Use::Read);
  const Text result = records(Use::Write);
  const std::array ops{draft.one_of({"+", "-"}), draft.one_of({"*", "*", "-", is_float(type) ? "*" : "^"})};
  const bool is_carried = draft.percent(40);

  std::vector<Text> places;
  std::vector<Text> values;
  for (int field = 0; field < fields; ++field) {
    const auto field_of = [&](const Text& array) {
      return format("{}[{}, {}]", {array, loop.index, std::to_string(field)});
    };
    const Text& op = ops[draft.percent(85) ? field % 2 : draft.between(0, 1)];
    const Text left = is_carried ? carry(draft, type, "s") : field_of(a);
    const Text value = kept_exact(draft, type, format("({} {} {})", {left, op, field_of(b)}));
    if (is_carried) draft.emit("{} = {}", {left, kept_exact(draft, type, format("({} * 3 + 1)", {value}))});
    places.push_back(field_of(result));
    values.push_back(is_carried ? left : value);
  }
  draft.emit("{} = {}", {differential::join(places, ", "), differential::join(values, ", ")});
}

void piecewise(Draft& draft) {
  const Variable variable{draft.fresh("v"), draft.any_type()};
  draft.emit("var {} = {}", {variable.name, expression(draft, variable.type, 0)});
  Text chain;
  // A long chain holds more values than there are registers.
  for (int count = draft.percent(25) ? draft.between(12, 24) : draft.between(2, 4); count > 0; --count) {
    chain += format("{}if {} { {} = {} }", {chain.empty() ? "" : " else ", condition(draft, draft.between(0, 1)),
                                            variable.name, expression(draft, variable.type, 1)});
  }
  draft.emit("{}", {chain});
  observe(draft, variable);
}

void divide(Draft& draft) {
  if (draft.percent(25)) return divide_under_test(draft);
  const Type type = draft.percent(50) ? draft.integer_type() : draft.random.pick(kIntegerTypes);
  observe(draft, {division(draft, type, draft.between(0, 1)), type});
}

}  // namespace lanewise::generator
