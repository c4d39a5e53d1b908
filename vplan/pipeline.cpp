// The passes from the frontend's SSA to vector code, as one table. The runner verifies after each, and can stop after
// any to print what it left, so a new pass needs only a row.

#include "vplan/pipeline.h"

#include "ir/printer.h"
#include "ir/verifier.h"
#include "opt/add_polls.h"
#include "opt/scalar/eliminate_loads.h"
#include "opt/scalar/forward_stores.h"
#include "opt/scalar/promote_elements.h"
#include "opt/scalar/prove_branches.h"
#include "opt/scalar/remove_unread_stores.h"
#include "opt/scalar/simplify_divisions.h"
#include "opt/scalar/sink_stores.h"
#include "opt/scalar/unroll_in_full.h"
#include "vplan/price_nests.h"
#include "vplan/vectorize.h"

namespace lanewise::vplan {
namespace {

/// What the passes work on: first the kernel's scalar SSA, and then the vector code made from it.
struct State {
  State(ir::Function ssa, const Target& target, const Options& options)
      : target(target), options(options), kernel(std::move(ssa)) {}

  const Target& target;
  const Options& options;
  opt::Kernel kernel;
  std::vector<opt::threads::SharedLoop> shared_loops;
  Plan plan;
};

template <void (*pass)(opt::Kernel&)>
void on_kernel(State& state) {
  pass(state.kernel);
}

void share_loops(State& state) {
  if (state.options.sharing) state.shared_loops = opt::threads::share_loops(state.kernel, *state.options.sharing);
}

void reshape(State& state) { reshape_nests(state.kernel, state.target, state.options); }

void vectorize_loops(State& state) {
  state.plan = vectorize(state.kernel, state.target, state.options);
  state.plan.shared_loops = std::move(state.shared_loops);
}

void add_polls(State& state) {
  if (state.options.stop_site) opt::add_polls(state.plan.code, *state.options.stop_site);
}

enum class Form : std::uint8_t { Scalar, Vector };

struct Pass {
  std::string_view name;
  void (*run)(State&);
  Form leaves = Form::Scalar;
};

constexpr Pass kPasses[] = {
    {"sink_stores", on_kernel<opt::sink_stores>},
    {"unroll_in_full", on_kernel<opt::unroll_in_full>},
    {"prove_branches", on_kernel<opt::prove_branches>},
    // A loop whose `break` was proved away has an exact trip count only now.
    {"unroll_proved_loops", on_kernel<opt::unroll_in_full>},
    {"simplify_divisions", on_kernel<opt::simplify_divisions>},
    {"promote_elements", on_kernel<opt::promote_elements>},
    {"forward_stores", on_kernel<opt::forward_stores>},
    // After those two, whose loads ahead of a loop often repeat a store.
    {"eliminate_loads", on_kernel<opt::eliminate_loads>},
    {"remove_unread_stores", on_kernel<opt::remove_unread_stores>},
    // After all that moves accesses, and before reshaping, since a chunk is reshaped on its own.
    {"share_loops", share_loops},
    {"reshape_nests", reshape},
    {"vectorize", vectorize_loops, Form::Vector},
    // Last, so that stoppable code has the same plan.
    {"add_polls", add_polls, Form::Vector},
};

void verify_after(const Pass& pass, const State& state) {
  try {
    if (pass.leaves == Form::Scalar) {
      state.kernel.verify();
    } else {
      ir::verify(state.plan.code, ir::Form::Plan);
    }
  } catch (const ir::VerifyError& error) {
    throw ir::VerifyError("after " + std::string(pass.name) + ": " + error.what());
  }
}

void run(const Pass& pass, State& state) {
  pass.run(state);
  if (state.options.verify) verify_after(pass, state);
}

}  // namespace

Plan plan_kernel(ir::Function ssa, const Target& target, const Options& options) {
  State state(std::move(ssa), target, options);
  for (const Pass& pass : kPasses) run(pass, state);
  return std::move(state.plan);
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  for (const Pass& pass : kPasses) names.push_back(pass.name);
  return names;
}

std::string print_after(std::string_view name, ir::Function ssa, const Target& target, const Options& options) {
  State state(std::move(ssa), target, options);
  for (const Pass& pass : kPasses) {
    run(pass, state);
    if (pass.name == name) return ir::print(pass.leaves == Form::Scalar ? state.kernel.function() : state.plan.code);
  }
  throw std::invalid_argument("there is no pass " + std::string(name));
}

}  // namespace lanewise::vplan
