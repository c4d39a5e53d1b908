#include "differential/spellings/effects.h"

namespace lanewise::spellings {

using Kind = Effect::Kind;

EffectWriter::EffectWriter(Page& page, int number)
    : page_(page), number_(number), effect_(page.algorithm.effects[number]) {}

bool EffectWriter::fills_array() const {
  return effect_.kind <= Kind::Iterate || (effect_.kind >= Kind::RunningSum && effect_.kind != Kind::Search);
}

Text EffectWriter::element_type() const {
  return effect_.kind == Kind::Iterate || effect_.kind == Kind::Histogram ? "i32" : page_.algorithm.type;
}

Text EffectWriter::result_type() const {
  switch (effect_.kind) {
    case Kind::Sum:
    case Kind::Least:
    case Kind::RunningSum: return page_.algorithm.type;
    case Kind::Any: return "bool";
    case Kind::Count:
    case Kind::PlaceOfLeast:
    case Kind::Filter:
    case Kind::Search: return "i64";
    default: return "";
  }
}

Text EffectWriter::result() const { return own("r") + (page_.algorithm.row_length == 0 ? "[0]" : "[r]"); }

Text EffectWriter::state() const {
  if (has(Way::InOutput)) return result();
  return own("s") + (has(Way::InScratch) ? "[0]" : "");
}

void EffectWriter::before_loop() {
  const Text& type = page_.algorithm.type;
  if (effect_.kind == Kind::Difference) page_.line("var {}: {} = 0", {own("last"), type});
  if (effect_.kind == Kind::PlaceOfLeast) page_.line("var {0}: {1} = {1}.max", {own("least"), type});
  if (result_type().empty()) return;

  Text first = effect_.kind == Kind::Any ? "false" : "0";
  if (effect_.kind == Kind::Least) first = type + ".max";
  if (effect_.kind == Kind::PlaceOfLeast || effect_.kind == Kind::Search) first = "-1";
  if (has(Way::InScratch)) page_.line("var {}: {}[1]", {own("s"), result_type()});
  if (has(Way::InScratch) || has(Way::InOutput)) {
    page_.line("{} = {}", {state(), first});
  } else {
    page_.line("var {}: {} = {}", {state(), result_type(), first});
  }
}

void EffectWriter::after_loop() {
  if (!result_type().empty() && !has(Way::InOutput)) page_.line("{} = {}", {result(), state()});
}

void EffectWriter::in_loop() {
  const Text& type = page_.algorithm.type;
  switch (effect_.kind) {
    case Kind::Store: return conditionally([&] { page_.line("{} = {}", {output(page_.i), value()}); });
    case Kind::Choose: return choose();
    case Kind::Clamp: return clamp();
    case Kind::Update: return add_to(output(page_.i), type, value());
    case Kind::Difference:
      page_.line("{} = {} - {}", {output(page_.i), value(), own("last")});
      return page_.line("{} = {}", {own("last"), value()});
    case Kind::Window: return window();
    case Kind::Iterate: return iterate();
    case Kind::Sum: return add_to(state(), type, value());
    case Kind::Count: return add_to(state(), "i64", "1");
    case Kind::Any: return any();
    case Kind::Least: return conditionally([&] { least(); });
    case Kind::PlaceOfLeast: return place_of_least();
    case Kind::RunningSum: return running_sum();
    case Kind::Filter: return filter();
    case Kind::Histogram: return add_to(format("{}[i32({}) & 63]", {own("y"), value()}), "i32", "1");
    case Kind::Search:
      return page_.block("if " + condition(), [&] {
        page_.line("{} = {}", {state(), page_.i});
        page_.line(has(Way::ExitFlag) ? "found = true" : "break");
      });
  }
}

void EffectWriter::conditionally(const std::function<void()>& body) {
  const Condition& test = effect_.condition;
  const bool is_last = number_ + 1 == std::ssize(page_.algorithm.effects);
  if (test.tests.empty()) {
    body();
  } else if (has(Way::Continue) && is_last && !has(Way::Cursors)) {
    page_.block("if !" + condition(), [&] { page_.line("continue"); });
    body();
  } else if (has(Way::NestedIfs) && test.needs_all) {
    nested_ifs(page_.tests(test, number_), body);
  } else if (has(Way::ElseArm)) {
    page_.block("if !" + condition(), [] {});
    page_.block("else", body);
  } else if (has(Way::Flag)) {
    const Text flag = page_.fresh("wanted");
    page_.line("var {} = {}", {flag, test.needs_all ? "true" : "false"});
    for (const Text& each : page_.tests(test, number_)) {
      page_.block((test.needs_all ? "if !" : "if ") + each, [&] {
        page_.line("{} = {}", {flag, test.needs_all ? "false" : "true"});
      });
    }
    page_.block("if " + flag, body);
  } else {
    page_.block("if " + condition(), body);
  }
}

void EffectWriter::nested_ifs(std::span<const Text> tests, const std::function<void()>& body) {
  if (tests.empty()) return body();
  page_.block("if " + tests[0], [&] { nested_ifs(tests.subspan(1), body); });
}

void EffectWriter::add_to(const Text& place, const Text& type, const Text& addend) {
  const bool is_conditional = !effect_.condition.tests.empty();
  if (is_conditional && has(Way::Ternary)) {
    page_.line("{} += {} ? {} : 0", {place, condition(), addend});
  } else if (is_conditional && has(Way::TimesBool)) {
    page_.line("{} += {}({}) * {}", {place, type, condition(), addend});
  } else {
    conditionally([&] { page_.line("{} += {}", {place, addend}); });
  }
}

void EffectWriter::choose() {
  const Text place = output(page_.i);
  if (has(Way::Ternary)) {
    page_.line("{} = {} ? {} : 0", {place, condition(), value()});
  } else if (has(Way::TimesBool)) {
    page_.line("{} = {}({}) * {}", {place, page_.algorithm.type, condition(), value()});
  } else if (has(Way::Continue) || has(Way::NestedIfs) || has(Way::Flag)) {
    page_.line("{} = 0", {place});
    conditionally([&] { page_.line("{} = {}", {place, value()}); });
  } else {
    page_.block("if " + condition(), [&] { page_.line("{} = {}", {place, value()}); });
    page_.block("else", [&] { page_.line("{} = 0", {place}); });
  }
}

void EffectWriter::clamp() {
  if (!has(Way::ExtremaByTests)) return page_.line("{} = clamp({}, 20, 80)", {output(page_.i), value()});
  const Text place = has(Way::InOutput) ? output(page_.i) : page_.fresh("v");
  page_.line(has(Way::InOutput) ? "{} = {}" : "var {} = {}", {place, value()});
  page_.block(format("if {} < 20", {place}), [&] { page_.line("{} = 20", {place}); });
  page_.block(format("if {} > 80", {place}), [&] { page_.line("{} = 80", {place}); });
  if (!has(Way::InOutput)) page_.line("{} = {}", {output(page_.i), place});
}

void EffectWriter::window() {
  const Text total = has(Way::InOutput) ? output(page_.i) : page_.fresh("total");
  page_.line(has(Way::InOutput) ? "{0} = 0" : "var {0}: {1} = 0", {total, page_.algorithm.type});
  const auto add = [&](const Text& tap, const Text& at) {
    page_.line("{} += weight[{}] * {}", {total, tap, page_.element("signal", at)});
  };
  if (has(Way::Cursors)) {
    page_.block(format("for j in {0}..{0} + taps", {page_.i}), [&] { add("j - " + page_.i, "j"); });
  } else {
    page_.block("for t in 0..taps", [&] { add("t", page_.i + " + t"); });
  }
  if (!has(Way::InOutput)) page_.line("{} = {}", {output(page_.i), total});
}

void EffectWriter::iterate() {
  const Text rest = page_.fresh("rest");
  const Text count = has(Way::InOutput) ? output(page_.i) : page_.fresh("count");
  page_.line("var {} = {}", {rest, value()});
  page_.line(has(Way::InOutput) ? "{} = 0" : "var {}: i32 = 0", {count});
  const Text goes_on = format("{} > 3 && {} < 20", {rest, count});
  const auto halve = [&] {
    page_.line("{} /= 2", {rest});
    page_.line("{} += 1", {count});
  };
  if (has(Way::ExitFlag)) {
    const Text done = page_.fresh("done");
    page_.line("var {} = false", {done});
    page_.block("while !" + done, [&] {
      page_.block("if " + goes_on, halve);
      page_.block("else", [&] { page_.line("{} = true", {done}); });
    });
  } else if (has(Way::Continue)) {
    page_.block("while true", [&] {
      page_.block(format("if !({})", {goes_on}), [&] { page_.line("break"); });
      halve();
    });
  } else {
    page_.block("while " + goes_on, halve);
  }
  if (!has(Way::InOutput)) page_.line("{} = {}", {output(page_.i), count});
}

void EffectWriter::any() {
  if (has(Way::Ternary)) return page_.line("{0} = {0} || {1}", {state(), condition()});
  if (has(Way::TimesBool)) return page_.line("{} |= {}", {state(), condition()});
  conditionally([&] { page_.line("{} = true", {state()}); });
}

void EffectWriter::least() {
  if (!has(Way::ExtremaByTests)) return page_.line("{0} = min({0}, {1})", {state(), value()});
  page_.block(format("if {} < {}", {value(), state()}), [&] { page_.line("{} = {}", {state(), value()}); });
}

void EffectWriter::place_of_least() {
  const Text is_less = format("{} < {}", {value(), own("least")});
  const Text wins = has(Way::UnsetAtFirst) ? format("({} < 0 || {})", {state(), is_less}) : is_less;
  if (has(Way::Ternary) && !has(Way::UnsetAtFirst)) {
    page_.line("{0} = {1} ? {2} : {0}", {state(), wins, page_.i});
    return page_.line("{0} = min({0}, {1})", {own("least"), value()});
  }
  page_.block("if " + wins, [&] {
    page_.line("{} = {}", {own("least"), value()});
    page_.line("{} = {}", {state(), page_.i});
  });
}

void EffectWriter::running_sum() {
  if (has(Way::UnsetAtFirst)) {
    page_.line("{} = ({} == 0 ? 0 : {}) + {}", {state(), page_.i, output(page_.i + " - 1"), value()});
  } else {
    page_.line("{} += {}", {state(), value()});
  }
  page_.line("{} = {}", {output(page_.i), state()});
}

void EffectWriter::filter() {
  if (has(Way::TimesBool)) {
    page_.block("if " + condition(), [&] { page_.line("{} = {}", {output(state()), value()}); });
    return page_.line("{} += i64({})", {state(), condition()});
  }
  conditionally([&] {
    if (has(Way::UnsetAtFirst)) page_.line("{} += 1", {state()});
    page_.line("{} = {}", {output(state() + (has(Way::UnsetAtFirst) ? " - 1" : "")), value()});
    if (!has(Way::UnsetAtFirst)) page_.line("{} += 1", {state()});
  });
}

}  // namespace lanewise::spellings
