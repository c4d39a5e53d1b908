// Statements on arrays whose shapes broadcast: assignments, named arrays, calls and loops over their elements.

#include <algorithm>

#include "differential/generator/expressions.h"
#include "differential/generator/helpers.h"
#include "differential/generator/shaped_values.h"
#include "differential/generator/shapes.h"
#include "differential/generator/statements.h"
#include "differential/generator/views.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

int any_depth(Draft& draft) { return draft.random.pick({0, 1, 1, 1, 1, 2, 2, 2, 3}); }

Text assignment_operator(Draft& draft, const Type& type) {
  if (draft.percent(70)) return "=";
  if (is_bool(type)) return draft.one_of({"|=", "&=", "^="});
  return draft.one_of({"+=", "-=", draft.is_fast ? "+=" : "*="});
}

/// A value that is only stored, and so need not stay small in a `fast` draft.
Text final_value(Draft& draft, const Type& type, const Shape& shape) {
  const int roll = draft.between(0, 99);
  if (roll < 18) return shaped_reduction(draft, type, shape, draft.between(0, 2));
  if (roll < 24 && !is_bool(type)) return matrix_product(draft, type, shape, draft.between(0, 1));
  return shaped_value(draft, type, shape, any_depth(draft));
}

void assign(Draft& draft, const Text& place, const Type& type, const Shape& shape) {
  const Shape of_value = draft.percent(65) ? shape : narrowed(draft, shape);
  draft.emit("{} {} {}", {place, assignment_operator(draft, type), final_value(draft, type, of_value)});
}

void assign_to_view(Draft& draft, const Type& type, const Shape& shape) {
  assign(draft, view_of(draft, type, shape, Use::Write), type, shape);
}

/// The target's array joins the scope's, so that most operands are views of it too.
void assign_overlapping(Draft& draft, const Type& type, Shape shape) {
  const bool is_square = shape.size() == 2 && draft.loops().empty() && draft.percent(50);
  if (is_square) {
    shape[0] = shape[1];
    draft.is_quadratic = true;
  }
  Shape container;
  const int padding = draft.random.pick({0, 0, 1, 2, shape.size() == 1 ? 20 : 2});
  for (const Extent& extent : shape) container.push_back({padded(extent.room, padding)});
  const NamedArray array = parameter_of(draft, type, container, Use::Write);
  draft.scopes.back().arrays.push_back(array);
  assign(draft, array.name + selection(draft, container, shape).value(), type, shape);
}

void multiply_in_place(Draft& draft, const Type& type, const Shape& shape) {
  if (is_bool(type) || may_be_narrow(type) || draft.is_fast) return assign_to_view(draft, type, shape);
  draft.is_quadratic = true;
  draft.emit("{} @= {}", {view_of(draft, type, shape, Use::Write),
                          shaped_value(draft, type, {shape.back(), shape.back()}, draft.between(0, 1))});
}

/// Declares an array in one of the ways there are, and adds it to the scope.
NamedArray declare_array(Draft& draft, const Type& type, const Shape& shape) {
  NamedArray array{draft.fresh("t"), type, shape, true};
  const int roll = draft.between(0, 99);
  if (roll < 40) {
    array.is_writable = false;
    draft.emit("let {} = {}", {array.name, final_value(draft, type, shape)});
  } else if (roll < 50) {
    draft.emit("let {} = {}", {array.name, view_of(draft, type, shape, Use::Write)});
  } else if (roll < 75) {
    draft.emit("var {} = {}", {array.name, shaped_value(draft, type, shape, draft.between(0, 2))});
  } else if (roll < 93) {
    const Text value = shaped_value(draft, type, narrowed(draft, shape), draft.between(0, 1));
    draft.emit("var {}: {}[{}] = {}", {array.name, type, shape_text(shape), value});
  } else {
    draft.emit("var {}: {}[{}]", {array.name, type, shape_text(shape)});
  }
  return draft.scopes.back().arrays.emplace_back(array);
}

void use_named_array(Draft& draft, const Type& type, const Shape& shape) {
  const NamedArray array = declare_array(draft, type, shape);
  if (draft.percent(75)) assign_to_view(draft, type, draft.percent(70) ? shape : narrowed(draft, shape));
  const Shape container = container_of(draft, shape);
  const NamedArray copy = parameter_of(draft, type, container, Use::Write);
  if (draft.percent(85)) draft.emit("{}{} = {}", {copy.name, selection(draft, container, shape).value(), array.name});
}

void store_by_call(Draft& draft, const Type& type, const Shape& shape) {
  // The views may be of bits, and a `fn` takes those only in one dimension.
  if (is_bool(type) && shape.size() > 1) return assign_to_view(draft, type, shape);
  Shape of_source = narrowed(draft, shape);
  if (of_source.empty()) of_source = shape;
  draft.emit("{}({}, {})",
             {storing_helper(draft, type, shape.size(), of_source.size()), view_of(draft, type, shape, Use::Write),
              shaped_value(draft, type, of_source, draft.between(0, 2))});
}

/// Emits a loop for each axis that has no counter yet, around `body`, which takes the subscripts.
void loop_over_axes(Draft& draft, const Shape& shape, std::vector<Text> counters,
                    const std::function<void(const Text&)>& body) {
  if (counters.size() == shape.size()) return body(differential::join(counters, ", "));
  const Text length = shape[counters.size()].text();
  counters.push_back(draft.fresh("j"));
  const char* header = draft.percent(88) ? "for {} in 0..{}" : "for {} in {} - 1..-1 step -1";
  draft.block(format(header, {counters.back(), length}), [&] { loop_over_axes(draft, shape, counters, body); });
}

void copy_by_elements(Draft& draft, const Type& type, const Shape& shape) {
  const Text source = declare_array(draft, type, shape).name;
  const Text target = draft.fresh("t");
  draft.emit("let {} = {}", {target, view_of(draft, type, shape, Use::Write)});
  const Text mask = draft.percent(35) ? declare_array(draft, "bool", shape).name : "";
  loop_over_axes(draft, shape, {}, [&](const Text& at) {
    const Text value = kept_exact(draft, type, format("{}[{}]", {source, at}));
    const auto copy = [&] { draft.emit("{}[{}] {} {}", {target, at, assignment_operator(draft, type), value}); };
    if (mask.empty()) return copy();
    draft.block(format("if {}[{}]", {mask, at}), copy);
  });
}

/// A scalar that the other kinds of statement may go on to use.
void compute_scalar(Draft& draft, const Type& type) {
  if (is_variable(type)) return assign_to_view(draft, type, {});
  const Variable result{draft.fresh("v"), type};
  draft.emit("let {}: {} = {}", {result.name, type, final_value(draft, type, {})});
  draft.scopes.back().variables.push_back(result);
  observe(draft, result);
}

}  // namespace

void shaped_statement(Draft& draft) {
  if (draft.channels > 0 || draft.in_function) return store(draft);
  const Type type = element_type(draft);
  const std::vector<Loop> loops = draft.loops();
  const bool is_in_long_loop = std::ranges::count(loops, "n", &Loop::extent) != 0;
  if (loops.size() > 2 || draft.percent(is_in_long_loop ? 60 : 10)) return compute_scalar(draft, type);

  // Only arrays of one dimension can become bits.
  const Shape shape = is_bool(type) && draft.percent(50) ? Shape{new_extent(draft, {})} : new_shape(draft);
  const int roll = draft.between(0, 99);
  if (roll < 40) return assign_to_view(draft, type, shape);
  if (roll < 64) return assign_overlapping(draft, type, shape);
  if (roll < 67 && loops.empty()) return multiply_in_place(draft, type, shape);
  if (roll < 84) return use_named_array(draft, type, shape);
  if (roll < 91) return store_by_call(draft, type, shape);
  copy_by_elements(draft, type, shape);
}

void shaped_loop(Draft& draft) {
  const Loop loop{draft.fresh("j"), draft.one_of({"m", "m", "m", "n", "3"})};
  run_loop(draft, format("for {} in 0..{}", {loop.index, loop.extent}), loop, [&] {
    if (draft.percent(25)) {
      draft.block("if " + condition(draft, 0), [&] { shaped_statement(draft); });
    } else {
      shaped_statement(draft);
    }
    if (draft.percent(25)) statements(draft);
  });
}

}  // namespace lanewise::generator
