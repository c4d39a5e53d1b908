#pragma once

#include "differential/generator/draft.h"

/// The kinds of statement. Each may stand anywhere in a loop, and they nest and mix freely.
namespace lanewise::generator {

/// One or more statements of the draft's kinds.
void statements(Draft& draft);
/// Declares a variable before a loop around here, mostly the innermost, and observes it after that loop.
Text carry(Draft& draft, const Type& type, const Text& prefix);
/// Stores the value somewhere, so that it is not dead.
void observe(Draft& draft, const Variable& variable);
/// Emits the loop, and then observes what it carries.
void run_loop(Draft& draft, const Text& header, const Loop& loop, const std::function<void()>& body);

// memory.cpp
void store(Draft& draft);
void update(Draft& draft);
void store_on_each_side(Draft& draft);
void scatter(Draft& draft);
void histogram(Draft& draft);
void compress(Draft& draft);
void expand(Draft& draft);
void channel_group(Draft& draft);
void scratch_array(Draft& draft);

// bitmaps.cpp
void read_bitmap(Draft& draft);
void write_bitmap(Draft& draft);
void walk_bits(Draft& draft);

// indexed.cpp
void neighbouring_gathers(Draft& draft);
void gathered_word(Draft& draft);
void periodic_subscript(Draft& draft);
void short_search(Draft& draft);
void table_row(Draft& draft);

// packed.cpp
void word_from_record(Draft& draft);
void record_from_word(Draft& draft);
void packed_field(Draft& draft);
void halves_of_product(Draft& draft);

// events.cpp
void rare_event(Draft& draft);
/// These two stand only outside loops.
void decoder_loop(Draft& draft);
void answer_loop(Draft& draft);

// ragged.cpp. It stands only outside loops.
void ragged_rows(Draft& draft);

// filters.cpp
void append(Draft& draft);

// sets.cpp
void compare_with_constants(Draft& draft);

// subscripts.cpp
void walking_subscript(Draft& draft);
void trailing_subscript(Draft& draft);
void tested_subscript(Draft& draft);
void delay_line(Draft& draft);
void linear_search(Draft& draft);
void binary_search(Draft& draft);

// carried.cpp
void reduction(Draft& draft);
void extremum(Draft& draft);
void last_value(Draft& draft);
void induction(Draft& draft);
void previous_value(Draft& draft);
void scan(Draft& draft);
void recurrence(Draft& draft);

// serial.cpp
void serial_choice(Draft& draft);
void serial_chain(Draft& draft);
void serial_probe(Draft& draft);

// recurrences.cpp
void hash(Draft& draft);
void modular_sums(Draft& draft);
void second_order(Draft& draft);
void constant_delay(Draft& draft);
void bounded_sum(Draft& draft);

// records.cpp
void like_recurrences(Draft& draft);
void record_map(Draft& draft);
void record_totals(Draft& draft);

// value_forms.cpp
void state_in_element(Draft& draft);
void flag_in_element(Draft& draft);
void filled_first(Draft& draft);
void sliding_window(Draft& draft);
void relaxed_row(Draft& draft);
void best_position(Draft& draft);
void both_extremes(Draft& draft);
void wide_state(Draft& draft);
void spelt_out_arithmetic(Draft& draft);
void lookup_in_each_arm(Draft& draft);
void store_by_ranges(Draft& draft);
void roundabout_value(Draft& draft);

// control.cpp
void branch(Draft& draft);
void early_exit(Draft& draft);
void skip_rest(Draft& draft);
void assertion(Draft& draft);
/// Also starts a nest.
void counted_loop(Draft& draft);
void divergent_loop(Draft& draft);
void idle_loop(Draft& draft);
void call(Draft& draft);

// nests.cpp
void invariant_branch(Draft& draft);
void parameter_stride(Draft& draft);
/// These three stand only outside loops.
void matrix_nest(Draft& draft);
void row_statistics(Draft& draft);
void echoes(Draft& draft);

// arithmetic.cpp
void local(Draft& draft);
void narrow_arithmetic(Draft& draft);
void narrow_reduction(Draft& draft);
void divide(Draft& draft);
void divide_timestamps(Draft& draft);
void scale_down(Draft& draft);
void quantize(Draft& draft);
void complex_product(Draft& draft);
void unlike_fields(Draft& draft);
void piecewise(Draft& draft);

// array_statements.cpp. It stands outside loops too.
void array_statement(Draft& draft);
/// Stands only outside loops.
void array_statement_run(Draft& draft);

// shaped_statements.cpp. It stands outside loops too.
void shaped_statement(Draft& draft);
/// Stands only outside loops.
void shaped_loop(Draft& draft);

}  // namespace lanewise::generator
