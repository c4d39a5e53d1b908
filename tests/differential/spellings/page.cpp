#include "differential/spellings/page.h"

#include "differential/text.h"

namespace lanewise::spellings {

void Page::line(std::string_view pattern, std::initializer_list<Text> parts) {
  text += Text(2 * static_cast<std::size_t>(depth_), ' ') + format(pattern, parts) + "\n";
}

void Page::block(const Text& header, const std::function<void()>& body) {
  if (header == "else") {
    text.back() = ' ';
    text += "else {\n";
  } else {
    line("{} {", {header});
  }
  ++depth_;
  body();
  --depth_;
  line("}");
}

Text Page::element(const Text& array, const Text& index) const {
  if (algorithm.row_length == 0) return format("{}[{}]", {array, index});
  return format(style.has(Way::RowViews) ? "{}_row[{}]" : "{}[r, {}]", {array, index});
}

Text Page::converted(const Text& text, const Text& from) const {
  return from == algorithm.type ? text : format("{}({})", {algorithm.type, text});
}

Text Page::subscripted(int input) const {
  const Input& array = algorithm.inputs[input];
  const auto at = [&](std::string_view index) {
    return converted(element("a" + std::to_string(input), format(index, {i})), array.type);
  };
  const bool has_cursor = style.has(Way::Cursors);
  const bool tests = style.has(Way::ExtremaByTests);
  switch (array.access) {
    case Access::Dense: return at("{}");
    case Access::Stencil: return format("({} + {})", {at("{}"), at("{} + 2")});
    case Access::Record:
      return format("({} + {})", {at(has_cursor ? "at" : "3 * {}"), at(has_cursor ? "at + 2" : "3 * {} + 2")});
    case Access::Reversed: return at(has_cursor ? "back" : "n - 1 - {}");
    case Access::Indexed: return at(element("index", i));
    case Access::Blocked: return at(style.has(Way::Shifts) ? "{} >> 3" : "{} / 8");
    case Access::Periodic: return at(tests ? "{0} == n - 1 ? 0 : {0} + 1" : "({} + 1) % n");
    case Access::Clamped: return at(tests ? "{0} + 1 < n ? {0} + 1 : {0}" : "min({} + 1, n - 1)");
  }
  return {};
}

void Page::begin_iteration(const Text& index) {
  i = index;
  named_inputs_.clear();
  for (int input = 0; input < std::ssize(algorithm.inputs) && style.has(Way::NamedOperands); ++input) {
    named_inputs_[input] = fresh("x");
    line("let {} = {}", {named_inputs_[input], subscripted(input)});
  }
}

Text Page::read(int input) { return named_inputs_.contains(input) ? named_inputs_[input] : subscripted(input); }

Text Page::value(const Value& value) {
  using Kind = Value::Kind;
  if (value.kind == Kind::Input) return read(value.input);
  const Text a = this->value(value.operands[0]);
  const Text b = value.operands.size() > 1 ? this->value(value.operands[1]) : "";
  const bool tests = style.has(Way::ExtremaByTests);
  switch (value.kind) {
    case Kind::Add: return format("({} + {})", {a, b});
    case Kind::Subtract: return format("({} - {})", {a, b});
    case Kind::Multiply: return format("({} * {})", {a, b});
    case Kind::Scale: return format(style.has(Way::Shifts) && !algorithm.is_float() ? "({} << 2)" : "({} * 4)", {a});
    case Kind::Square:
      if (!style.has(Way::Powers)) return format("({0} * {0})", {a});
      return format(algorithm.is_float() ? "({} ** 2.0)" : "({} ** 2)", {a});
    case Kind::Least: return format(tests ? "({1} < {0} ? {1} : {0})" : "min({}, {})", {a, b});
    case Kind::Greatest: return format(tests ? "({1} > {0} ? {1} : {0})" : "max({}, {})", {a, b});
    case Kind::Magnitude: return format(tests ? "({0} < 0 ? -{0} : {0})" : "abs({})", {a});
    default: return format(style.has(Way::Powers) ? "(abs({}) ** 0.5)" : "sqrt(abs({}))", {a});
  }
}

std::vector<Text> Page::tests(const Condition& condition, int effect) {
  std::vector<Text> texts;
  for (const Test& test : condition.tests) {
    if (!test.is_bit) {
      texts.push_back(format("({} < limit{})", {read(test.input), std::to_string(effect)}));
    } else if (style.has(Way::Shifts)) {
      texts.push_back(format("(({} >> ({} & 7)) & 1 != 0)", {element("valid", i + " >> 3"), i}));
    } else {
      texts.push_back(format("({} & (1 << ({} % 8)) != 0)", {element("valid", i + " / 8"), i}));
    }
  }
  return texts;
}

Text Page::joined(const std::vector<Text>& tests, bool needs_all) const {
  const Text connective(style.has(Way::EagerConnectives) ? 1 : 2, needs_all ? '&' : '|');
  return tests.size() == 1 ? tests[0] : "(" + differential::join(tests, " " + connective + " ") + ")";
}

}  // namespace lanewise::spellings
