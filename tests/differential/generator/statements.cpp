#include "differential/generator/statements.h"

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"

namespace lanewise::generator {

void statements(Draft& draft) {
  const int most = draft.scopes.back().loop ? 4 : 2;
  for (int count = draft.between(1, most); count > 0; --count) {
    // The first kind holds no other statements, so that nesting ends.
    (--draft.budget < 0 ? draft.statements.front() : draft.random.pick(draft.statements))(draft);
    if (draft.budget <= 0) break;
  }
}

Text carry(Draft& draft, const Type& type, const Text& prefix) {
  const Text name = draft.fresh(prefix) + (draft.channels > 0 ? "_@" : "");
  Scope& loop = draft.before_loop(draft.random.pick({0, 0, 0, 1, 2}), [&] {
    draft.emit("var {}: {} = {}",
               {name, type, draft.percent(75) ? invariant(draft, type) : expression(draft, type, 0)});
  });
  if (draft.percent(8)) return name;
  for (int channel = 0; channel < std::max(draft.channels, 1); ++channel) {
    loop.live_outs.push_back(
        {draft.channels > 0 ? name.substr(0, name.size() - 1) + std::to_string(channel) : name, type});
  }
  return name;
}

void observe(Draft& draft, const Variable& variable) {
  if (draft.loops().empty()) {
    const Text name = draft.fresh("r");
    draft.arrays.push_back({name, variable.type, {{"1"}}, true});
    draft.emit("{}[0] = {}", {name, variable.name});
  } else {
    draft.emit("{} = {}", {element(draft, variable.type, Use::Write), variable.name});
  }
}

void run_loop(Draft& draft, const Text& header, const Loop& loop, const std::function<void()>& body) {
  const Scope scope = draft.block(header, body, loop);
  for (const Variable& variable : scope.live_outs) {
    observe(draft, variable);
    draft.scopes.back().variables.push_back(variable);
  }
}

}  // namespace lanewise::generator
