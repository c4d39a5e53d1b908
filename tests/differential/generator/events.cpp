// Loops that mostly pass over their data, until something happens.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// Keeps a few values in order.
void insert_among_best(Draft& draft) {
  const Type type = draft.number_type();
  const int length = draft.random.pick({2, 5, 16});
  const Text best = array_of(draft, type, {{std::to_string(length)}}, Use::Write);
  const Text value = draft.fresh("v");
  const Text at = draft.fresh("at");
  draft.emit("let {} = {}", {value, element(draft, type, Use::Read)});
  draft.block(format("if {} < {}[{}]", {value, best, std::to_string(length - 1)}), [&] {
    draft.emit("var {} = {}", {at, std::to_string(length - 1)});
    draft.emit("while {0} > 0 && {1}[{0} - 1] > {2} { {1}[{0}] = {1}[{0} - 1]; {0} -= 1 }", {at, best, value});
    draft.emit("{}[{}] = {}", {best, at, value});
  });
}

/// Changes a state in a way that no vector can.
void stir(Draft& draft) {
  const Type type = draft.integer_type();
  const Text state = carry(draft, type, "state");
  draft.emit("{0} = rotl({0}, 1) * {1} + 1", {state, expression(draft, type, 0)});
  if (draft.percent(30)) statements(draft);
}

Text event_test(Draft& draft) { return draft.percent(70) ? rare_condition(draft) : condition(draft, 0); }

}  // namespace

void rare_event(Draft& draft) {
  if (draft.percent(30)) return insert_among_best(draft);
  draft.block("if " + event_test(draft), [&] { stir(draft); });
  if (draft.percent(50)) return;
  draft.block("else", [&] {
    if (draft.percent(40)) draft.emit("{} += 1", {carry(draft, "i64", "quiet")});
    if (draft.percent(60)) store(draft);
  });
}

void decoder_loop(Draft& draft) {
  const Variable position{draft.fresh("at"), "i64"};
  const Variable written{draft.fresh("written"), "i64"};
  const Type type = draft.integer_type();
  const Text output = array_of(draft, type, {{"n", draft.may_fail ? 1 : 2, 2}}, Use::Write);
  draft.emit("var {} = {}; var {} = 0", {position.name, draft.one_of({"0", "0", "1"}), written.name});
  const auto put = [&] { draft.emit("{0}[{1}] = {2}; {1} += 1", {output, written.name, expression(draft, type, 0)}); };
  const Text header = format(draft.random.pick({"while {} < n", "while {} < n", "while {} + 1 < n"}), {position.name});
  run_loop(draft, header, {.index = position.name, .extent = "n", .may_continue = false}, [&] {
    draft.block("if " + event_test(draft), [&] {
      if (draft.percent(20)) draft.emit("if {} { break }", {rare_condition(draft)});
      if (draft.percent(30)) stir(draft);
      for (int count = draft.between(0, 2); count > 0; --count) put();
      draft.emit("{} += 1 + (i64({}) & 3)", {position.name, expression(draft, type, 0)});
    });
    draft.block("else", [&] {
      if (draft.percent(70)) put();
      draft.emit("{} += 1", {position.name});
    });
  });
  observe(draft, position);
  observe(draft, written);
}

void answer_loop(Draft& draft) {
  const Variable answer{draft.fresh("answer"), "bool"};
  const Loop loop{draft.fresh("i_"), "n"};
  const bool first = draft.percent(50);
  draft.emit("var {} = {}", {answer.name, first ? "true" : "false"});
  const Text range = draft.one_of({"0..n", "0..n", "1..n", "n - 1..-1 step -1"});
  run_loop(draft, format("for {} in {}", {loop.index, range}), loop, [&] {
    do {
      const bool changes = draft.percent(92);
      draft.emit("if {} { {} = {} }", {event_test(draft), answer.name, first != changes ? "true" : "false"});
    } while (draft.percent(25));
    if (draft.percent(25)) statements(draft);
  });
  observe(draft, answer);
}

}  // namespace lanewise::generator
