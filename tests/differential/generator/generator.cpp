#include "differential/generator/generator.h"

#include <algorithm>

#include "differential/generator/accesses.h"
#include "differential/generator/aliasing.h"
#include "differential/generator/expressions.h"
#include "differential/generator/loop_forms.h"
#include "differential/generator/loop_nests.h"
#include "differential/generator/statements.h"
#include "differential/generator/storage_types.h"
#include "differential/spellings/spell.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

using differential::join;

struct Kind {
  Statement write;
  int weight;
};

constexpr Kind kKinds[] = {
    {store, 6},
    {update, 4},
    {store_on_each_side, 2},
    {scatter, 2},
    {histogram, 2},
    {neighbouring_gathers, 3},
    {gathered_word, 1},
    {periodic_subscript, 3},
    {short_search, 1},
    {table_row, 1},
    {word_from_record, 2},
    {record_from_word, 2},
    {packed_field, 2},
    {halves_of_product, 1},
    {rare_event, 3},
    {compress, 4},
    {expand, 2},
    {channel_group, 4},
    {scratch_array, 2},
    {read_bitmap, 3},
    {write_bitmap, 3},
    {walk_bits, 2},
    {append, 4},
    {compare_with_constants, 3},
    {walking_subscript, 2},
    {trailing_subscript, 1},
    {tested_subscript, 2},
    {delay_line, 1},
    {linear_search, 1},
    {binary_search, 1},
    {reduction, 6},
    {extremum, 4},
    {last_value, 2},
    {induction, 2},
    {previous_value, 4},
    {scan, 4},
    {recurrence, 2},
    {serial_choice, 2},
    {serial_chain, 1},
    {serial_probe, 1},
    {hash, 2},
    {modular_sums, 1},
    {second_order, 1},
    {constant_delay, 2},
    {bounded_sum, 1},
    {like_recurrences, 3},
    {record_map, 2},
    {record_totals, 1},
    {state_in_element, 3},
    {flag_in_element, 1},
    {filled_first, 2},
    {sliding_window, 1},
    {relaxed_row, 2},
    {best_position, 2},
    {both_extremes, 2},
    {wide_state, 2},
    {spelt_out_arithmetic, 3},
    {lookup_in_each_arm, 2},
    {store_by_ranges, 1},
    {roundabout_value, 2},
    {branch, 8},
    {early_exit, 6},
    {skip_rest, 2},
    {assertion, 2},
    {counted_loop, 2},
    {divergent_loop, 6},
    {idle_loop, 2},
    {call, 2},
    {flag, 3},
    {border, 3},
    {window, 2},
    {ring, 3},
    {spelt_loop, 1},
    {invariant_branch, 2},
    {parameter_stride, 1},
    {local, 4},
    {narrow_arithmetic, 4},
    {narrow_reduction, 2},
    {divide, 2},
    {divide_timestamps, 1},
    {scale_down, 1},
    {quantize, 1},
    {complex_product, 1},
    {unlike_fields, 2},
    {piecewise, 1},
    {array_statement, 2},
};

Statement choose_kind(Draft& draft) {
  constexpr int kHeaviest = std::ranges::max(kKinds, {}, &Kind::weight).weight;
  while (true) {
    const Kind kind = draft.random.pick(kKinds);
    if (draft.between(1, kHeaviest) <= kind.weight) return kind.write;
  }
}

Statement choose_loop(Draft& draft) {
  if (draft.percent(3)) return draft.percent(65) ? row_statistics : echoes;
  if (draft.percent(6)) return draft.random.pick({decoder_loop, answer_loop, ragged_rows});
  if (draft.percent(12))
    return draft.random.pick({spelt_loop, spelt_loop, unrolled_loop, repeated_body, strip_mined_loop});
  return draft.percent(14) ? matrix_nest : counted_loop;
}

void choose_character(Draft& draft) {
  for (int count = draft.random.pick({1, 1, 2, 2, 3, 5}); count > 0; --count) {
    draft.types.push_back(draft.one_of({"f32", "f32", "f32", "f64", "f64", "i32", "i32", "i32", "i64", "i64", "u8",
                                        "u8", "i8", "i16", "u16", "u32", "u64", "bool"}));
  }
  draft.statements.push_back(draft.percent(60) ? store : reduction);
  for (int count = draft.random.pick({1, 1, 2, 2, 3, 3, 4, 6}); count > 0; --count) {
    draft.statements.push_back(choose_kind(draft));
  }
  draft.is_fast = std::ranges::any_of(draft.types, is_float) && draft.percent(25);
  draft.may_fail = draft.percent(10);
  draft.has_odd_accesses = draft.percent(35);
  draft.has_dependences = draft.percent(25);
  draft.has_nests = draft.percent(18);
  draft.has_rare_operations = draft.percent(25);
  draft.budget = draft.random.pick({2, 3, 4, 6, 8, 14});
  while (draft.results.size() < 2 && draft.percent(40))
    draft.results.push_back(draft.percent(50) ? "i64" : draft.any_type());
}

Text parameter_list(Draft& draft) {
  // The sizes come first, so that any dimension may use them.
  std::vector<Text> parameters{draft.percent(90) ? "long: u8[n]" : "n: i64, long: u8[n]", "short: u8[m]"};
  parameters.insert(parameters.end(), draft.size_parameters.begin(), draft.size_parameters.end());
  for (const Array& array : draft.arrays) {
    std::vector<Text> shape;
    for (const Dimension& dimension : array.shape) shape.push_back(dimension.text());
    parameters.push_back(
        format("{}: {}{}[{}]", {array.name, array.is_written ? "mut " : "", array.type, join(shape, ", ")}));
  }
  for (const Variable& scalar : draft.scalars) parameters.push_back(format("{}: {}", {scalar.name, scalar.type}));
  parameters.insert(parameters.end(), draft.bounded_parameters.begin(), draft.bounded_parameters.end());
  return join(parameters, ", ");
}

Program respelt_loop(std::uint64_t seed) {
  const spellings::Algorithm algorithm = spellings::invent(seed);
  const Text source = spell(algorithm, choose_style(algorithm, seed)).source;
  return {source + (source.find("index:") == Text::npos ? "" : "# DATA: index=0..n\n")};
}

/// Ends the kernel, and puts the source together.
Program finish(Draft& draft) {
  std::vector<Text> values;
  for (const Type& type : draft.results) values.push_back(expression(draft, type, 0));
  if (!values.empty()) draft.emit("return {}", {join(values, ", ")});

  const Text results =
      values.empty() ? "" : format(values.size() == 1 ? " -> {}" : " -> ({})", {join(draft.results, ", ")});
  const Text variables = draft.type_variables.empty() ? "" : format("<{}>", {join(draft.type_variables, ", ")});
  Text source = format(
      "{}kernel k{}({}){} {\n  {}\n}\n",
      {draft.is_fast ? "fast " : "", variables, parameter_list(draft), results, join(draft.scopes[0].lines, "\n  ")});
  for (const Text& item : draft.items) source += item + "\n";
  if (source.find("host_scale") != Text::npos) source += "extern fn host_scale(x: f64, k: i32) -> f64\n";
  if (!draft.ranges.empty()) source += "# DATA: " + join(draft.ranges, " ") + "\n";
  return {source, draft.is_quadratic};
}

Program general_program(std::uint64_t seed, bool wants_storage_types) {
  Draft draft(seed);
  if (wants_storage_types) draft.types.assign(2, draft.one_of({"f32", "bool"}));
  choose_character(draft);
  do {
    const Statement loop = choose_loop(draft);
    const Statement arrays = draft.percent(30) ? array_statement_run : array_statement;
    (draft.percent(88) ? loop : arrays)(draft);
  } while (draft.percent(15));
  return finish(draft);
}

/// Gives the types that each variable may stand for.
std::map<Text, std::vector<Type>> choose_type_variables(Draft& draft) {
  std::map<Text, std::vector<Type>> choices;
  if (draft.percent(12)) choices[kFloatVariable] = {"f32", "f64", "f16", "bf16"};
  if (draft.percent(choices.empty() ? 6 : 30)) choices[kIntegerVariable] = {"i32", "i64", "u8", "i16", "u32", "u64"};
  for (const auto& [variable, types] : choices) {
    draft.type_variables.push_back(variable);
    array_of(draft, variable, {{"n"}}, Use::Read);  // A call binds the variable by an array.
  }
  return choices;
}

Program shaped_program(std::uint64_t seed, bool wants_storage_types) {
  Draft draft(seed);
  if (wants_storage_types) draft.types.assign(2, draft.one_of({"f32", "bool"}));
  choose_character(draft);
  draft.may_fail = draft.percent(18);
  draft.is_quadratic = draft.is_fast;  // Long sums would not be exact.
  draft.budget = std::min(draft.budget, 3);
  draft.statements.insert(draft.statements.end(), 2, shaped_statement);
  const auto type_variables = choose_type_variables(draft);

  if (draft.percent(12)) choose_loop(draft)(draft);
  do {
    (draft.percent(78) ? shaped_statement : shaped_loop)(draft);
  } while (draft.percent(20));
  if (draft.percent(6)) counted_loop(draft);

  Program program = finish(draft);
  program.has_shapes = true;
  program.may_misfit = draft.may_fail;
  program.stretching_sizes = draft.stretching_sizes;
  program.type_variables = type_variables;
  return program;
}

}  // namespace

Program generate(std::uint64_t seed) {
  using differential::Random;
  const bool has_shapes = Random(seed, "shapes").percent(16);
  const bool has_storage_types = Random(seed, "storage").percent(has_shapes ? 30 : 9);
  Program program = has_shapes                               ? shaped_program(seed, has_storage_types)
                    : Random(seed, "respelling").percent(15) ? respelt_loop(seed)
                    : Random(seed, "nests").percent(15)      ? generate_nests(seed)
                    : Random(seed, "family").percent(40)     ? generate_aliasing(seed)
                                                             : general_program(seed, has_storage_types);
  if (has_storage_types) program.source = with_storage_types(program.source, Random(seed, "storage types"));
  return program;
}

}  // namespace lanewise::generator
