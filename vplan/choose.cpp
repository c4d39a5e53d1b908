#include "vplan/choose.h"

namespace lanewise::vplan {

using analysis::LoopId;

namespace {

/// Past these a loop stays scalar, which keeps compile time in step with the size of the kernel.
constexpr std::size_t kMostBlocks = 1500;
constexpr int kTallestNest = 4;

int height_of(const analysis::Loops& loops, LoopId loop, int allowed) {
  int height = 0;
  for (LoopId child : loops[loop].children)
    height = std::max(height, allowed == 0 ? 1 : height_of(loops, child, allowed - 1));
  return height + 1;
}

/// Whether a vectorized loop leaves nothing that lanes from an outer loop could do better.
bool is_ideal(const Choice& choice) {
  if (!choice.is_vectorized) return false;
  const Recipes& recipes = *choice.recipes;
  const auto is_slow = [](Recipe recipe) { return recipe == Recipe::Indexed || recipe == Recipe::Serial; };
  const auto is_counter = [](const Carried& carried) { return carried.kind == Carried::Kind::Induction; };
  return !recipes.has_leaves && std::ranges::none_of(recipes.recipe, is_slow) &&
         std::ranges::all_of(recipes.carried, is_counter);
}

/// The part of scalar code's time that vector code must beat. Moving lanes out and in costs more than it seems to.
float margin(const Recipes& recipes) { return std::ranges::count(recipes.recipe, Recipe::Serial) == 0 ? 0.95F : 0.8F; }

/// Whether an inner loop runs as long in each iteration of the loop around it.
bool has_steady_length(const analysis::Analyses& analyses, LoopId loop) {
  const auto& trips = analyses.trip_counts[loop];
  return trips && trips->exact && analyses.evolution.is_invariant(trips->distance, analyses.loops[loop].parent);
}

}  // namespace

Choices::Choices(opt::Kernel& kernel, const Target& target, const Options& options)
    : kernel_(kernel),
      analyses_(kernel.analyses()),
      target_(target),
      options_(options),
      choices_(analyses_.loops.all().size()) {
  if (!target.vectorizes || options.force_lanes == 1 || choices_.empty()) return;
  const analysis::Analyses& analyses = analyses_;

  std::vector<float> cycles(choices_.size());
  for (std::size_t k = choices_.size(); k-- > 0;) {
    const auto loop = static_cast<LoopId>(k);
    const analysis::Loop& nest = analyses.loops[loop];
    Choice& choice = choices_[k];
    if (is_worth_trying(loop)) try_to_vectorize(loop);

    float iteration = scalar_cycles(analyses, loop, target);
    bool holds_vectors = false;
    for (LoopId child : nest.children) {
      const bool is_predicted = (*this)[child].is_vectorized || has_steady_length(analyses, child);
      const float exit_cycles = is_predicted ? 0 : kMispredictionCycles;
      const bool is_cold = analyses.function[analyses.loops[child].header].cold;
      iteration += (cycles[ir::index_of(child)] + exit_cycles) * (is_cold ? 0.01F : 1);
      holds_vectors |= (*this)[child].is_vectorized;
    }
    cycles[k] = iteration * expected_trips(analyses, loop);
    if (choice.schedule.lanes == 1) continue;
    const bool is_forced = options.force_depth != 0 || (options.force_lanes != 0 && !holds_vectors);
    choice.is_vectorized = is_forced || choice.schedule.cycles < margin(*choice.recipes) * cycles[k];
    if (choice.is_vectorized) cycles[k] = choice.schedule.cycles;
    if (choice.is_vectorized && !is_forced && choice.recipes->has_inner_loops) {
      // A step takes nearly as long for one lane as for all.
      const float break_even = 0.75F * choice.schedule.fewest_cycles / iteration;
      choice.schedule.fewest_iterations = std::max(1, static_cast<int>(break_even));
    }
    if (!choice.is_vectorized && holds_vectors) try_on_short_rows(loop);
  }
  for (LoopId loop : analyses.loops.all().ids()) {
    if (analyses.loops[loop].parent == LoopId::none) cycles_ += cycles[ir::index_of(loop)];
    bool is_in_vector_loop = false;
    for (LoopId outer = analyses.loops[loop].parent; outer != LoopId::none; outer = analyses.loops[outer].parent) {
      is_in_vector_loop |= (*this)[outer].is_vectorized && !(*this)[outer].is_for_short_rows();
    }
    if (is_in_vector_loop) choices_[ir::index_of(loop)].is_vectorized = false;
    if (!is_in_vector_loop && analyses.loops[loop].children.empty()) try_to_pack(loop);
    if (options.verify) verify_order(loop);
  }
}

void Choices::verify_order(LoopId loop) const {
  const Choice& choice = (*this)[loop];
  if (choice.is_vectorized) verify_access_order(*choice.recipes, choice.schedule.lanes * choice.schedule.unroll);
  verify_access_order(analyses_, loop, choice.packs);
}

bool Choices::is_worth_trying(LoopId loop) const {
  const analysis::Loop& nest = analyses_.loops[loop];
  if (options_.force_depth != 0) return nest.depth == options_.force_depth;
  if (analyses_.function[nest.header].cold) return false;
  return nest.children.empty() ||
         !std::ranges::all_of(nest.children, [&](LoopId child) { return is_ideal((*this)[child]); });
}

/// An inner loop pays for getting in and out of its vectors on every row, which short rows do not win back.
void Choices::try_on_short_rows(LoopId loop) {
  constexpr float kTypicalRow = 8;
  const auto& children = analyses_.loops[loop].children;
  const auto is_hot = [&](LoopId child) { return !analyses_.function[analyses_.loops[child].header].cold; };
  if (std::ranges::count_if(children, is_hot) != 1 || options_.force_lanes != 0) return;
  const LoopId inner = *std::ranges::find_if(children, is_hot);
  if (!analyses_.loops[inner].children.empty()) return;
  const auto guard = analyses_.evolution.guard(inner);
  if (!guard || guard->step != 1 || !has_steady_length(analyses_, inner)) return;
  const auto is_invariant = [&](ValueId value) { return analyses_.evolution.is_invariant(value, loop); };
  if (!is_invariant(guard->start) || !is_invariant(guard->bound) || analyses_.function.constant(guard->bound)) return;

  Choice& choice = choices_[ir::index_of(loop)];
  const Schedule schedule = choose_schedule(*choice.recipes, source_of(loop), target_, options_, kTypicalRow);
  const float per_element = schedule.cycles / (expected_trips(analyses_, loop) * kTypicalRow);
  const float longest_row = (*this)[inner].schedule.fewest_cycles / per_element;
  if (longest_row < kTypicalRow) return;
  choice.schedule = schedule;
  choice.is_vectorized = true;
  choice.recipes->body.limits.push_back({.kind = Limit::Kind::ShortRows,
                                         .first = guard->bound,
                                         .second = guard->start,
                                         .bits = static_cast<int>(longest_row)});
}

/// Packed phis beat a replicate region that runs the same recurrences one by one.
void Choices::try_to_pack(LoopId loop) {
  Choice& choice = choices_[ir::index_of(loop)];
  if (choice.is_vectorized && (!choice.recipes->serial_cause || options_.force_lanes != 0)) return;
  std::vector<Pack> packs = find_packs(analyses_, loop, target_);
  if (choice.is_vectorized && std::ranges::count(packs, Pack::Kind::Phi, &Pack::kind) == 0) return;
  choice.is_vectorized = false;
  choice.packs = std::move(packs);
}

void Choices::try_to_vectorize(LoopId loop) {
  Choice& choice = choices_[ir::index_of(loop)];
  if (analyses_.loops[loop].blocks.size() > kMostBlocks ||
      height_of(analyses_.loops, loop, kTallestNest) > kTallestNest) {
    choice.obstacle = {Obstacle::Kind::TooLarge};
    return;
  }
  choice.shapes.emplace(analyses_, loop);
  auto recipes = std::make_unique<Recipes>();
  choice.obstacle = make_recipes(source_of(loop), target_, *recipes);
  if (choice.obstacle) return;
  choice.schedule = choose_schedule(*recipes, source_of(loop), target_, options_);
  choice.obstacle = recipes->serial_cause ? recipes->serial_cause : Obstacle{Obstacle::Kind::Unprofitable};
  choice.recipes = std::move(recipes);
}

}  // namespace lanewise::vplan
