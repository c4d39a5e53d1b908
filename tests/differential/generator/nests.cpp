// Plain nests over matrices, and loops with invariant branches or strides. Reshaping wants loops far more regular than
// those that the other statements make.

#include <algorithm>

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

/// An element of a vector or a matrix, by one or two of the loops in either order. With dependences its subscripts
/// have offsets, so that some nests must not be reshaped.
Text matrix_element(Draft& draft, const Type& type, Use use, std::vector<Loop> loops) {
  const std::size_t rank = use == Use::Write || draft.percent(65) ? 2 : 1;
  while (loops.size() > rank) loops.erase(loops.begin() + draft.between(0, static_cast<int>(loops.size()) - 1));
  if (draft.percent(40)) std::ranges::reverse(loops);

  const int padding = draft.has_dependences ? 2 : 0;
  std::vector<Dimension> shape;
  std::vector<Text> subscripts;
  for (const Loop& loop : loops) {
    const int most = draft.may_fail && draft.percent(5) ? padding + 1 : padding;
    shape.push_back({loop.extent, 1, padding});
    subscripts.push_back(format("{} + {}", {loop.index, draft.percent(50) ? "0" : draft.number(0, most)}));
  }
  return format("{}[{}]", {array_of(draft, type, shape, use), differential::join(subscripts, ", ")});
}

Text matrix_term(Draft& draft, const Type& type) {
  const auto factor = [&] {
    if (draft.percent(10)) return expression(draft, type, 0);
    return kept_exact(draft, type, matrix_element(draft, type, Use::Read, draft.loops()));
  };
  return draft.percent(30) ? factor() : format("({} {} {})", {factor(), draft.one_of({"*", "*", "+", "-"}), factor()});
}

void assign_element(Draft& draft, const Type& type, const Text& value) {
  draft.emit("{} {} {}", {matrix_element(draft, type, Use::Write, draft.loops()), draft.one_of({"=", "+="}), value});
}

void plain_loop(Draft& draft, const Text& extent, const std::function<void()>& body) {
  const Loop loop{draft.fresh("i_"), extent};
  const char* range = draft.percent(80) ? "0..{}" : draft.random.pick({"1..{}", "{} - 1..-1 step -1", "0..{} step 2"});
  run_loop(draft, format("for {} in {}", {loop.index, format(range, {extent})}), loop, [&] {
    body();
    if (draft.percent(6)) statements(draft);
  });
}

/// A test of `value`, or of a flag that is the same in all iterations, or of both.
Text nest_condition(Draft& draft, const Type& type, const Text& value) {
  const Text varying = format("{} > {}", {value, invariant(draft, type)});
  if (draft.percent(60)) return varying;
  const Text uniform = format("{} == 1", {draft.bounded_parameter("i32", "0", "2")});
  return draft.percent(50) ? uniform : format("{} {} {}", {uniform, draft.one_of({"&&", "||"}), varying});
}

/// An inner loop that leaves one value, as in a matrix product, with conditionals in it, around it and after it.
void fold_along(Draft& draft, const Type& type, const Text& extent) {
  const Text total = draft.fresh("s");
  const auto sometimes_if = [&](int chance, const std::function<void()>& body) {
    if (!draft.percent(chance)) return body();
    draft.block(format("if {}", {nest_condition(draft, type, total)}), body);
  };
  draft.emit("var {}: {} = {}", {total, type, invariant(draft, type)});
  const char* pattern = draft.percent(85) ? "{} += {}" : "{0} = max({0}, {1})";
  const auto fold = [&] { draft.emit(pattern, {total, matrix_term(draft, type)}); };
  sometimes_if(15, [&] { plain_loop(draft, extent, [&] { sometimes_if(15, fold); }); });
  if (draft.percent(20)) sometimes_if(100, fold);
  sometimes_if(20, [&] { assign_element(draft, type, total); });
}

}  // namespace

void matrix_nest(Draft& draft) {
  const Type type = draft.number_type();
  const bool is_product = draft.percent(25);
  std::vector<Text> extents(is_product ? 3 : 2, "m");
  if (draft.percent(80)) extents[draft.between(0, static_cast<int>(extents.size()) - 1)] = "n";
  draft.is_quadratic |= is_product;

  plain_loop(draft, extents[0], [&] {
    if (is_product) return plain_loop(draft, extents[1], [&] { fold_along(draft, type, extents[2]); });
    if (draft.percent(45)) return fold_along(draft, type, extents[1]);
    plain_loop(draft, extents[1], [&] {
      do assign_element(draft, type, matrix_term(draft, type));
      while (draft.percent(20));
    });
  });
}

/// Folds along the rows of two matrices. Which loop should give the lanes depends on the lengths of both.
void row_statistics(Draft& draft) {
  const Type type = draft.integer_type();
  plain_loop(draft, draft.one_of({"n", "n", "m"}), [&] {
    const Loop row = draft.loops().back();
    for (const Text& extent : {Text("m"), row.extent == "m" ? Text("n") : Text("m")}) {
      const Variable total{draft.fresh("s"), type};
      const Text matrix = array_of(draft, type, {{row.extent}, {extent}}, Use::Read);
      draft.emit("var {}: {} = {}", {total.name, type, invariant(draft, type)});
      plain_loop(draft, extent, [&] {
        const Text term = format("{}[{}, {}]", {matrix, row.index, draft.loops().back().index});
        draft.emit(draft.random.pick({"{} += {}", "{} ^= {}", "{0} = max({0}, {1})"}), {total.name, term});
      });
      draft.emit("{}[{}] = {}", {array_of(draft, type, {{row.extent}}, Use::Write), row.index, total.name});
    }
  });
}

/// Delay lines that share one delay, as the channels of an echo do. Little else may stand in their loop, or they are
/// not kept in registers.
void echoes(Draft& draft) {
  const Text delay = draft.bounded_parameter("i64", "0", draft.one_of({"6", "20", "81"}));
  plain_loop(draft, "n", [&] {
    const Text index = draft.loops().back().index;
    for (int count = draft.between(2, 3); count > 0; --count) {
      const Type type = draft.number_type();
      const Text line = draft.fresh("line");
      draft.arrays.push_back({line, type, {{"n", 1, 80}}, true});
      const Text echo = format("({}[{}] - {})", {line, index, expression(draft, type, 0)});
      draft.emit("{}[{} + {}] = {}", {line, index, delay, kept_exact(draft, type, echo)});
    }
  });
}

void invariant_branch(Draft& draft) {
  const Text flag = draft.bounded_parameter("i32", "0", "2");
  draft.block(format("if {} == 1", {flag}), [&] { statements(draft); });
  if (draft.percent(60)) draft.block("else", [&] { statements(draft); });
}

void parameter_stride(Draft& draft) {
  const Loop loop = draft.loops().back();
  const Type type = draft.number_type();
  const Text stride = draft.bounded_parameter(draft.one_of({"i64", "i32"}), "0", "3");
  const auto place = [&](Use use) {
    return format("{}[{} * {} + {}]",
                  {array_of(draft, type, {{loop.extent, 2, 2}}, use), loop.index, stride, draft.number(0, 2)});
  };
  const Text target = draft.percent(50) ? place(Use::Write) : element(draft, type, Use::Write);
  draft.emit("{} = {} + {}", {target, kept_exact(draft, type, place(Use::Read)), expression(draft, type, 0)});
}

}  // namespace lanewise::generator
