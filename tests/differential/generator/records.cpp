// Statements on each field of a record, which may be packed or kept whole.

#include <utility>

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// An array with a record of `draft.channels` fields for each iteration of the innermost loop, and one more.
class Records {
 public:
  Records(Draft& draft, const Type& type, Use use)
      : index_(draft.loops().back().index), fields_(std::to_string(draft.channels)), is_flat_(draft.percent(25)) {
    const Text extent = draft.loops().back().extent;
    const Dimension flat{extent, draft.channels, draft.channels};
    name_ =
        array_of(draft, type, is_flat_ ? std::vector{flat} : std::vector<Dimension>{{extent, 1, 1}, {fields_}}, use);
  }

  Text at(const Text& field, int ahead = 0) const {
    const Text record = ahead == 0 ? index_ : format("({} + 1)", {index_});
    return is_flat_ ? format("{}[{} * {} + {}]", {name_, fields_, record, field})
                    : format("{}[{}, {}]", {name_, record, field});
  }

 private:
  Text index_;
  Text fields_;
  bool is_flat_;
  Text name_;
};

Text any_field(Draft& draft) {
  if (draft.percent(65)) return "@";
  const Text last = std::to_string(draft.channels - 1);
  return draft.percent(40) ? draft.number(0, draft.channels - 1)
                           : format(draft.percent(50) ? "({} - @)" : "((@ + 1) % ({} + 1))", {last});
}

void observe_once(Draft& draft, const Variable& variable) {
  const int channels = std::exchange(draft.channels, 0);
  observe(draft, variable);
  draft.channels = channels;
}

int any_width(Draft& draft) { return draft.random.pick({2, 2, 3, 3, 4, 4, 4, 5, 6, 7, 8}); }

}  // namespace

void like_recurrences(Draft& draft) {
  const Type type = draft.number_type();
  const Type stored = draft.percent(70) || draft.is_fast ? type : draft.number_type();
  const Text factor = format("{}({})", {type, invariant(draft, type)});
  draft.channels = any_width(draft);
  const Records input(draft, stored, draft.percent(30) ? Use::Write : Use::Read);
  const Records output(draft, stored, Use::Write);
  const Text state = carry(draft, type, "s");
  const Text value = format("{}({})", {type, input.at(any_field(draft))});
  const char* pattern = draft.random.pick(
      {"{0} = {1} - {0} * {2}", "if {1} > {0} { {0} = {1} } else { {0} = {0} * {2} }",
       "{0} = {0} < {2} ? {1} : ({0} - {1})",
       "if {0} < {1} && {0} < {2} { {0} += {1} } else if {1} < {2} { {0} = {2} - {0} }", "{0} = max({0} - {2}, {1})"});
  draft.emit(pattern, {state, value, factor});
  if (draft.is_fast) draft.emit("{} = {}", {state, kept_exact(draft, type, state)});
  if (draft.percent(35)) {
    const Text total = draft.fresh("v");
    const Text name = state.substr(0, state.size() - 1);
    draft.emit("var {} = {}0", {total, name});
    draft.emit(draft.random.pick({"{0} += {1}", "{0} += {1} * {2}", "{0} = max({0}, {1})"}), {total, state, value});
    observe_once(draft, {total, type});
    if (draft.percent(50)) draft.emit("{} = 1", {total});
    draft.emit("{0} = {1}", {state, kept_exact(draft, type, format("{} - {}", {state, total}))});
  }
  if (draft.percent(85)) draft.emit("{} = {}({})", {output.at("@", draft.percent(20) ? 1 : 0), stored, state});
  draft.channels = 0;
}

void record_map(Draft& draft) {
  const Type type = draft.number_type();
  const Text shared = draft.percent(30) ? expression(draft, type, 0) : invariant(draft, type);
  draft.channels = any_width(draft);
  const Records input(draft, type, Use::Read);
  const Records output(draft, type, Use::Write);
  const auto work = [&] {
    const char* pattern = draft.random.pick({"{0}", "{0} + {1}", "{0} * {2} - {1}", "max({0}, {3}(@))", "{3}({2})"});
    return format(pattern, {input.at(any_field(draft)), input.at(any_field(draft)), shared, type});
  };
  const Text usual = work();
  const Text value =
      draft.percent(50) ? usual : format("@ == {} ? ({}) : ({})", {draft.number(0, draft.channels - 1), work(), usual});
  draft.emit("{} = {}", {output.at("@"), value});
  draft.channels = 0;
}

void record_totals(Draft& draft) {
  const Type type = draft.number_type();
  draft.channels = any_width(draft);
  const Records input(draft, type, Use::Read);
  const char* pattern = draft.random.pick(
      {"{0} += {1}", "{0} -= {1} * {2}", "{0} = min({0}, {1})", "{0} = max({0}, {1})", "if {1} > {2} { {0} += {1} }"});
  draft.emit(pattern, {carry(draft, type, "s"), input.at(any_field(draft)), input.at(any_field(draft))});
  draft.channels = 0;
}

}  // namespace lanewise::generator
