// The passes from the frontend's SSA to vector code, as one table. The runner verifies after each, and can print what
// any of them left, so a new pass needs only a row.
//
// Most rows work on the whole kernel, once. Those that plan a loop are run by `choose_loops`, for each loop that it
// considers.

#include "vplan/pipeline.h"

#include "ir/printer.h"
#include "ir/time_limit.h"
#include "ir/verifier.h"
#include "opt/add_polls.h"
#include "opt/loops/anchor_windows.h"
#include "opt/loops/close_counters.h"
#include "opt/loops/count_upwards.h"
#include "opt/loops/divide_counters.h"
#include "opt/loops/hoist_bounds.h"
#include "opt/loops/merge_strips.h"
#include "opt/loops/normalize_counters.h"
#include "opt/loops/reroll_rounds.h"
#include "opt/loops/reroll_terms.h"
#include "opt/loops/reverse_loops.h"
#include "opt/loops/separate_exits.h"
#include "opt/loops/split_at_borders.h"
#include "opt/loops/split_at_events.h"
#include "opt/loops/split_at_flags.h"
#include "opt/loops/split_at_wraps.h"
#include "opt/nests/order_nests.h"
#include "opt/nests/spread_bytes.h"
#include "opt/nests/tile_nests.h"
#include "opt/nests/unswitch_nests.h"
#include "opt/scalar/carry_keys.h"
#include "opt/scalar/eliminate_loads.h"
#include "opt/scalar/forward_stores.h"
#include "opt/scalar/promote_elements.h"
#include "opt/scalar/prove_branches.h"
#include "opt/scalar/reload_windows.h"
#include "opt/scalar/remove_unread_stores.h"
#include "opt/scalar/simplify_divisions.h"
#include "opt/scalar/sink_fills.h"
#include "opt/scalar/sink_stores.h"
#include "opt/scalar/unroll_in_full.h"
#include "opt/sets/tabulate_comparisons.h"
#include "opt/shaping_arguments.h"
#include "vplan/bitmaps/find_bitmaps.h"
#include "vplan/bitmaps/use_lane_words.h"
#include "vplan/build/build_recipes.h"
#include "vplan/build/predicate.h"
#include "vplan/cost/choose_nests.h"
#include "vplan/cost/choose_skeleton.h"
#include "vplan/cost/tile_model.h"
#include "vplan/execute/verify_support.h"
#include "vplan/execute/write_kernel.h"
#include "vplan/filters/merge_appends.h"
#include "vplan/plan/verifier.h"
#include "vplan/report/print_plan.h"
#include "vplan/report/remarks.h"
#include "vplan/slp/like_branches.h"
#include "vplan/transforms/add_quick_tests.h"
#include "vplan/transforms/add_runtime_checks.h"
#include "vplan/transforms/assign_widths.h"
#include "vplan/transforms/classify_cycles.h"
#include "vplan/transforms/classify_phis.h"
#include "vplan/transforms/complete_skeleton.h"
#include "vplan/transforms/constant_delays.h"
#include "vplan/transforms/counter_divisions.h"
#include "vplan/transforms/find_delay_lines.h"
#include "vplan/transforms/find_readers.h"
#include "vplan/transforms/form_gathers.h"
#include "vplan/transforms/form_interleave_groups.h"
#include "vplan/transforms/form_periodic_loads.h"
#include "vplan/transforms/form_replicate_regions.h"
#include "vplan/transforms/form_tables.h"
#include "vplan/transforms/guard_costly_stores.h"
#include "vplan/transforms/match_idioms.h"
#include "vplan/transforms/merge_loads.h"
#include "vplan/transforms/merge_narrow_gathers.h"
#include "vplan/transforms/mirror_lanes.h"
#include "vplan/transforms/narrow.h"
#include "vplan/transforms/order_recipes.h"
#include "vplan/transforms/pack_records.h"
#include "vplan/transforms/pack_words.h"
#include "vplan/transforms/place_exit_tests.h"
#include "vplan/transforms/redirect_masked_lanes.h"
#include "vplan/transforms/relieve_pressure.h"
#include "vplan/transforms/remove_dead_recipes.h"
#include "vplan/transforms/select_accesses.h"
#include "vplan/transforms/separate_extrema.h"
#include "vplan/transforms/split_sums.h"
#include "vplan/transforms/unmask_scratch_stores.h"

namespace lanewise::vplan {
namespace {

/// What the passes work on: the kernel's scalar SSA with its cached analyses, then its plans, then the vector code.
struct State {
  State(ir::Function ssa, const Target& target, Options options)
      : target(target), options(std::move(options)), kernel(std::move(ssa)) {}

  const Target& target;
  Options options;
  opt::Kernel kernel;
  std::optional<Choices> choices;
  PlannedKernel result;
};

template <void (*pass)(opt::Kernel&)>
void on_kernel(State& state) {
  pass(state.kernel);
}

void share_loops(State& state) {
  if (state.options.sharing)
    state.result.shared_loops = opt::threads::share_loops(state.kernel, *state.options.sharing);
}

void spread_bytes(State& state) {
  if (state.target.vectorizes && state.options.force_lanes != 1) opt::spread_bytes(state.kernel);
}

void tile_nests(State& state) {
  if (!state.options.workspace || !state.target.vectorizes || state.options.force_lanes == 1) return;
  const TileModel model(state.target, state.options.force_tiles);
  state.result.uses_workspace = opt::tile_nests(state.kernel, model, *state.options.workspace);
}

void reshape(State& state) { reshape_nests(state.kernel, state.target, state.options); }

void choose_loops(State& state) { state.choices.emplace(state.kernel, state.target, state.options); }

void split_at_events(State& state) {
  if (!state.target.vectorizes || state.options.force_lanes == 1) return;
  const auto stays_scalar = [&](analysis::LoopId loop) { return state.choices->stays_scalar(loop); };
  if (opt::split_at_events(state.kernel, stays_scalar)) choose_loops(state);
}

void execute_plans(State& state) {
  const analysis::Analyses& analyses = state.kernel.analyses();
  state.result.code = write_kernel(analyses, *state.choices);
  state.result.shaping_slots = opt::find_shaping_arguments(state.kernel);
  for (analysis::LoopId loop : analyses.loops.all().ids()) {
    const Choice& choice = (*state.choices)[loop];
    if (!choice.is_vectorized || analyses.loops[loop].parent != analysis::LoopId::none) continue;
    state.result.grain = std::max(state.result.grain, choice.plan().skeleton.lanes());
    if (choice.plan().skeleton.defers_streaming) state.result.streaming_bytes = state.target.cache_bytes;
  }
}

void add_polls(State& state) {
  if (state.options.stop_site) opt::add_polls(state.result.code, *state.options.stop_site);
}

/// What a pass leaves, which says how to verify and print it.
enum class Leaves : std::uint8_t { ScalarCode, Body, Plan, Choices, VectorCode };

struct Pass {
  constexpr Pass(std::string_view name, void (*run)(State&), Leaves leaves = Leaves::ScalarCode)
      : name(name), on_kernel(run), leaves(leaves) {}
  constexpr Pass(std::string_view name, Obstacle (*run)(Candidate&), Leaves leaves = Leaves::Plan)
      : name(name), on_loop(run), leaves(leaves) {}
  constexpr Pass(std::string_view name, Obstacle (*run)(Candidate&), Plan::Form reaches)
      : name(name), on_loop(run), leaves(Leaves::Plan), reaches(reaches) {}

  std::string_view name;
  void (*on_kernel)(State&) = nullptr;
  Obstacle (*on_loop)(Candidate&) = nullptr;
  Leaves leaves;
  std::optional<Plan::Form> reaches;  // From here on, the verifier expects more of the plan.
};

constexpr Pass kPasses[] = {
    {"sink_stores", on_kernel<opt::sink_stores>},
    // Before its inner loop of eight would be unrolled.
    {"spread_bytes", spread_bytes},
    // Before a short strip is unrolled.
    {"merge_strips", on_kernel<opt::merge_strips>},
    {"unroll_in_full", on_kernel<opt::unroll_in_full>},
    {"prove_branches", on_kernel<opt::prove_branches>},
    // A loop whose `break` was proved away has an exact trip count only now.
    {"unroll_proved_loops", on_kernel<opt::unroll_in_full>},
    {"promote_state", on_kernel<opt::promote_state>},
    {"hoist_bounds", on_kernel<opt::hoist_bounds>},
    {"normalize_counters", on_kernel<opt::normalize_counters>},
    {"count_what_is_done", on_kernel<opt::count_what_is_done>},
    // Before a flag's first round is peeled, which would make the rounds differ.
    {"reroll_rounds", on_kernel<opt::reroll_rounds>},
    {"split_at_flags", on_kernel<opt::split_at_flags>},
    {"separate_exits", on_kernel<opt::separate_exits>},
    // Those two may have freed more counters.
    {"normalize_freed_counters", on_kernel<opt::normalize_counters>},
    {"reroll_freed_rounds", on_kernel<opt::reroll_rounds>},
    // Those may have constant trip counts only now.
    {"unroll_freed_loops", on_kernel<opt::unroll_in_full>},
    {"divide_counters", on_kernel<opt::divide_counters>},
    {"reverse_loops", on_kernel<opt::reverse_loops>},
    {"count_upwards", on_kernel<opt::count_upwards>},
    {"unswitch_nests", on_kernel<opt::unswitch_nests>},
    // So that a cursor which runs through a nest follows from its counters.
    {"close_cursors", on_kernel<opt::close_counters>},
    // Before all that works on innermost loops.
    {"order_nests", on_kernel<opt::order_nests>},
    // While loops still cover whole arrays.
    {"sink_fills", on_kernel<opt::sink_fills>},
    {"split_at_borders", on_kernel<opt::split_at_borders>},
    // After that, which frees the ends of windows from clamps.
    {"anchor_windows", on_kernel<opt::anchor_windows>},
    {"close_counters", on_kernel<opt::close_counters>},
    {"simplify_divisions", on_kernel<opt::simplify_divisions>},
    {"eliminate_loads", on_kernel<opt::eliminate_loads>},
    // After that, which shows subscripts that are read from memory to be equal or invariant.
    {"promote_elements", on_kernel<opt::promote_elements>},
    {"forward_stores", on_kernel<opt::forward_stores>},
    {"carry_keys", on_kernel<opt::carry_keys>},
    {"reload_windows", on_kernel<opt::reload_windows>},
    {"remove_unread_stores", on_kernel<opt::remove_unread_stores>},
    // After `eliminate_loads`, which shows that the comparisons are of one value.
    {"tabulate_comparisons", on_kernel<opt::tabulate_comparisons>},
    // After repeated loads are gone from the arms of branches.
    {"reroll_terms", on_kernel<opt::reroll_terms>},
    {"flatten_like_branches", on_kernel<flatten_like_branches>},
    // After all that could undo its work, and before sharing, so that threads take tiles.
    {"tile_nests", tile_nests},
    // After all that moves accesses, and before reshaping, since a chunk is reshaped on its own.
    {"share_loops", share_loops},
    // After that, since threads can share neither a search nor a loop over runs.
    {"stop_at_answers", on_kernel<opt::stop_at_answers>},
    {"split_at_wraps", on_kernel<opt::split_at_wraps>},
    {"reshape_nests", reshape},

    {"predicate", predicate, Leaves::Body},
    // Before narrowing, which would take the shifts apart.
    {"find_bitmaps", find_bitmaps, Leaves::Body},
    {"separate_extrema", separate_extrema, Leaves::Body},
    {"merge_loads", merge_loads, Leaves::Body},
    {"unmask_scratch_stores", unmask_scratch_stores, Leaves::Body},
    {"narrow", narrow, Leaves::Body},
    {"build_recipes", build_recipes},
    {"classify_phis", classify_phis},
    {"split_sums", split_sums},
    {"merge_appends", merge_appends},
    // The phis that those three replaced would look like cycles.
    {"remove_replaced_phis", remove_dead_recipes},
    {"add_runtime_checks", add_runtime_checks},
    {"form_strided_scans", form_strided_scans},
    {"order_recipes", order_recipes},
    {"classify_cycles", classify_cycles},
    {"form_replicate_regions", form_replicate_regions, Plan::Form::Ordered},
    {"redirect_masked_lanes", redirect_masked_lanes},
    {"use_lane_words", use_lane_words},
    // After counters are known, and in order of how cheap they make an access.
    {"select_accesses", select_accesses},
    {"form_periodic_loads", form_periodic_loads},
    {"form_tables", form_tables},
    {"form_interleave_groups", form_interleave_groups},
    {"form_gathers", form_gathers},
    // Before idioms, which would make like fields look different.
    {"pack_records", pack_records},
    {"match_idioms", match_idioms},
    {"merge_narrow_gathers", merge_narrow_gathers},
    {"unpack_fields", unpack_fields},
    {"pack_words", pack_words},
    {"add_quick_tests", add_quick_tests},
    {"guard_costly_stores", guard_costly_stores},
    // After all that adds recipes which depend on the active lanes.
    {"place_exit_tests", place_exit_tests, Plan::Form::Selected},
    {"remove_dead_recipes", remove_dead_recipes},
    {"find_readers", find_readers},
    {"shrink_counter_divisions", shrink_counter_divisions},
    {"relieve_pressure", relieve_pressure},
    {"assign_widths", assign_widths, Plan::Form::Sized},
    {"find_delay_lines", find_delay_lines},
    {"delay_loads", delay_loads},
    {"mirror_lanes", mirror_lanes},
    {"choose_skeleton", choose_skeleton, Plan::Form::Complete},
    {"complete_skeleton", complete_skeleton},

    {"choose_loops", choose_loops, Leaves::Choices},
    // Only the choices tell which loops stay scalar. If it splits any, it chooses again.
    {"split_at_events", split_at_events, Leaves::Choices},
    {"execute", execute_plans, Leaves::VectorCode},
    // Last, so that stoppable code has the same plan.
    {"add_polls", add_polls, Leaves::VectorCode},
};

/// Runs a verifier, and names the pass in what it throws.
template <class Verify>
void verify_after(const Pass& pass, Verify verify) {
  try {
    verify();
  } catch (const ir::VerifyError& error) {
    throw ir::VerifyError("after " + std::string(pass.name) + ": " + error.what());
  }
}

void verify_kernel(const Pass& pass, State& state) {
  if (pass.leaves == Leaves::VectorCode) {
    ir::verify(state.result.code, ir::Form::Plan);
    verify_support(state.result.code, state.target);
    return;
  }
  state.kernel.verify();
  if (pass.leaves != Leaves::Choices) return;
  for (analysis::LoopId loop : state.kernel.analyses().loops.all().ids()) {
    if ((*state.choices)[loop].is_vectorized) verify((*state.choices)[loop].plan());
  }
}

/// Runs the kernel's passes from the one at `first`, up to and with the one named `last`.
const Pass& run(State& state, std::string_view last, const Pass* first = kPasses) {
  for (const Pass* pass = first;; ++pass) {
    if (pass->on_kernel != nullptr) {
      ir::TimeLimit::poll();
      pass->on_kernel(state);
      if (state.options.verify) verify_after(*pass, [&] { verify_kernel(*pass, state); });
    }
    if (pass->name == last) return *pass;
  }
}

std::string print_loops_after(const Pass& pass, State& state) {
  const Pass& reached = run(state, pass.name);
  std::string text;
  state.options.observer = [&](std::string_view name, const Candidate& candidate) {
    if (name == pass.name) text += title_of(candidate.source.analyses, candidate.source.id) + "\n" + print(candidate);
  };
  run(state, "choose_loops", &reached);
  return text;
}

}  // namespace

Obstacle plan_loop(Candidate& candidate) {
  const Options& options = candidate.options;
  for (const Pass& pass : kPasses) {
    if (pass.on_loop == nullptr) continue;
    ir::TimeLimit::poll();
    if (const Obstacle obstacle = pass.on_loop(candidate)) return obstacle;
    if (pass.reaches) candidate.plan.form = *pass.reaches;
    if (options.verify) {
      verify_after(pass, [&] {
        pass.leaves == Leaves::Body ? ir::verify(candidate.body.function, ir::Form::Predicated)
                                    : verify(candidate.plan);
      });
    }
    if (options.observer) options.observer(pass.name, candidate);
  }
  return {};
}

PlannedKernel plan_kernel(ir::Function ssa, const Target& target, const Options& options) {
  State state(std::move(ssa), target, options);
  run(state, std::span(kPasses).back().name);
  return std::move(state.result);
}

PlannedKernel plan_chunk(ir::Function ssa, const Target& target, const Options& options) {
  State state(std::move(ssa), target, options);
  run(state, std::span(kPasses).back().name, std::ranges::find(kPasses, "share_loops", &Pass::name));
  return std::move(state.result);
}

std::vector<Remark> explain(ir::Function ssa, const Target& target, const Options& options) {
  State state(std::move(ssa), target, options);
  const Pass& reached = run(state, "choose_loops");
  // A loop that is split only afterwards must still say why it stays scalar.
  std::vector<Remark> remarks = make_remarks(state.kernel.analyses(), *state.choices, state.kernel.history, target);
  const std::size_t known = state.kernel.history.rewritten.size();
  run(state, "split_at_events", &reached + 1);
  for (const auto& [source, rewrite] : std::span(state.kernel.history.rewritten).subspan(known)) {
    remarks[source].details.push_back(opt::describe(rewrite));
  }
  return remarks;
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  for (const Pass& pass : kPasses) names.push_back(pass.name);
  return names;
}

std::string print_after(std::string_view name, ir::Function ssa, const Target& target, const Options& options) {
  const Pass* pass = std::ranges::find(kPasses, name, &Pass::name);
  if (pass == std::end(kPasses)) throw std::invalid_argument("there is no pass " + std::string(name));
  State state(std::move(ssa), target, options);
  if (pass->on_loop != nullptr) return print_loops_after(*pass, state);
  run(state, name);
  if (pass->leaves == Leaves::Choices) return print(state.kernel.analyses(), *state.choices, state.kernel.history);
  return ir::print(pass->leaves == Leaves::ScalarCode ? state.kernel.function() : state.result.code);
}

std::string print_plans(ir::Function ssa, const Target& target, const Options& options) {
  return print_after("split_at_events", std::move(ssa), target, options);
}

std::string print_dot(ir::Function ssa, const Target& target, const Options& options) {
  State state(std::move(ssa), target, options);
  run(state, "split_at_events");
  return print_dot(state.kernel.analyses(), *state.choices);
}

}  // namespace lanewise::vplan
