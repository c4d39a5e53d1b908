#include "vplan/cost/choose_loops.h"

#include "vplan/cost/choose_skeleton.h"
#include "vplan/cost/model.h"
#include "vplan/pipeline.h"
#include "vplan/plan/repetition.h"
#include "vplan/transforms/complete_skeleton.h"

namespace lanewise::vplan {

using analysis::LoopId;

namespace {

/// Past these a loop stays scalar, which keeps compile time in step with the size of the kernel.
constexpr std::size_t kMostBlocks = 1500;
constexpr int kTallestNest = 4;

bool is_taller_than(const analysis::Loops& loops, LoopId loop, int height) {
  return height == 0 || std::ranges::any_of(loops[loop].children,
                                            [&](LoopId child) { return is_taller_than(loops, child, height - 1); });
}

bool has_replicate_region(const Plan& plan) {
  return std::ranges::count(plan.regions, RegionKind::Replicate, &Region::kind) != 0;
}

/// Whether a vectorized loop leaves nothing that lanes from an outer loop could do better: it has no gathers, no exits,
/// and nothing but inductions to carry and to finish.
bool is_ideal(const Choice& choice) {
  if (!choice.is_vectorized || choice.plan().has_exits || choice.candidate->serial_cause) return false;
  const Plan& plan = choice.plan();
  const auto is_costly = [&](RecipeId id) {
    const Recipe& recipe = plan[id];
    const bool is_indexed = recipe.kind == RecipeKind::Gather || recipe.kind == RecipeKind::Scatter ||
                            recipe.kind == RecipeKind::ScalarizedStore;
    const auto is_induction = [&](RecipeId carrier) { return plan[carrier].kind == RecipeKind::Induction; };
    return is_indexed || (recipe.kind == RecipeKind::LiveOut && !std::ranges::all_of(recipe.operands, is_induction));
  };
  return std::ranges::none_of(plan.recipes_in(RegionId::top), is_costly);
}

/// A plan must beat scalar code by a margin. One that moves lanes out and in costs more than it seems to, and does so
/// whatever the data, so it must also win where the scalar loop's branches are all foreseen.
float cycles_to_beat(const Plan& plan, const ScalarCycles& scalar) {
  constexpr float kMargin = 0.95F;
  constexpr float kMarginWithReplication = 0.8F;
  const bool moves_lanes = has_replicate_region(plan) || (plan.has_inner_loops && plan.skeleton.lanes() <= 2);
  if (!moves_lanes) return kMargin * scalar.expected;
  return std::min(kMarginWithReplication * scalar.expected, scalar.foreseen);
}

/// Whether an inner loop runs as long in each iteration of the loop around it, so that its end is foreseen.
bool has_steady_length(const analysis::Analyses& analyses, LoopId loop) {
  const auto& trips = analyses.trip_counts[loop];
  return trips && trips->exact && analyses.evolution.is_invariant(trips->distance, analyses.loops[loop].parent);
}

/// What the vector code takes however few its iterations are.
float least_cycles(const Skeleton& skeleton) { return skeleton.setup_cycles + skeleton.versions.back().cycles; }

}  // namespace

Choices::Choices(opt::Kernel& kernel, const Target& target, const Options& options)
    : kernel_(kernel),
      analyses_(kernel.analyses()),
      options_(options),
      prices_(target),
      choices_(analyses_.loops.all().size()) {
  const analysis::Loops& loops = analyses_.loops;
  for (LoopId loop : loops.all().ids()) {
    choice_for(loop).scalar = plan_scalar_loop(analyses_, loop, prices_);
    if (options.force_unroll == 1 || hints_of(loop).lanes == 1) choice_for(loop).scalar.unrolling = {};
  }
  if (!target.vectorizes || options.force_lanes == 1) return;
  std::vector<float> cycles(choices_.size());
  for (std::size_t k = choices_.size(); k-- > 0;) {
    cycles[k] = pack(static_cast<LoopId>(k), choose(static_cast<LoopId>(k), cycles));
    if (loops[static_cast<LoopId>(k)].parent == LoopId::none) cycles_ += cycles[k];
  }
  // Parents come first, so each knows by now whether it has lost its lanes to a loop further out.
  std::vector<bool> is_within_lanes(choices_.size());
  for (LoopId loop : loops.all().ids()) {
    if (const LoopId parent = loops[loop].parent; parent != LoopId::none) {
      const bool gives_lanes = (*this)[parent].is_vectorized && !(*this)[parent].is_for_few_trips();
      is_within_lanes[ir::index_of(loop)] = gives_lanes || is_within_lanes[ir::index_of(parent)];
    }
    if (is_within_lanes[ir::index_of(loop)]) {
      choice_for(loop).is_vectorized = false;
      choice_for(loop).packs = {};
      choice_for(loop).scalar.unrolling = {};  // A sum must round alike in the lanes and after them.
    }
  }
}

bool Choices::stays_scalar(LoopId loop) const {
  if (is_cold(loop) || !(*this)[loop].packs.empty()) return false;
  for (; loop != LoopId::none; loop = analyses_.loops[loop].parent) {
    if ((*this)[loop].is_vectorized) return false;
  }
  return true;
}

float Choices::choose(LoopId loop, std::span<const float> cycles) {
  Choice& choice = choice_for(loop);
  const ScalarCycles own = choice.scalar.cycles;
  float inner = 0;
  bool holds_vectors = false;
  for (LoopId child : analyses_.loops[loop].children) {
    const bool is_foreseen = (*this)[child].is_vectorized || has_steady_length(analyses_, child);
    const float leaving = is_foreseen ? 0 : prices_.target.pipeline.misprediction;
    inner += (cycles[ir::index_of(child)] + leaving) * (is_cold(child) ? kColdShare : 1);
    holds_vectors |= (*this)[child].is_vectorized;
  }
  const float trips = expected_trips(analyses_, loop);
  const float iteration = own.expected + inner;
  choice.cycles_without_plan = iteration * trips;
  if (is_worth_planning(loop)) plan(loop, iteration);
  if (!choice.candidate) return choice.cycles_without_plan;

  Skeleton& skeleton = choice.candidate->plan.skeleton;
  const bool is_forced =
      hints_of(loop).lanes > 1 || options_.force_depth != 0 || (options_.force_lanes != 0 && !holds_vectors);
  const ScalarCycles whole{choice.cycles_without_plan, (own.foreseen + inner) * trips};
  choice.is_vectorized = is_forced || skeleton.cycles < cycles_to_beat(choice.plan(), whole);
  if (!choice.is_vectorized) {
    if (holds_vectors && options_.force_lanes == 0) keep_for_few_trips(loop);
    return choice.cycles_without_plan;
  }
  if (!is_forced) leave_few_iterations_scalar(loop, own.foreseen + inner);
  return skeleton.cycles;
}

/// A loop that is entered often and may be short, or whose steps hold inner loops, is quicker scalar for fewer
/// iterations than the vector code's least time would pay for.
void Choices::leave_few_iterations_scalar(LoopId loop, float scalar_cycles) {
  // A step takes a little less for one lane than for all.
  constexpr float kShareOfStepForOneLane = 0.75F;
  constexpr int kFewestWorthAScalarLoop = 3;
  constexpr int kMostBeforeVectors = 8;
  constexpr std::int64_t kStepsOfBriefSearch = 4;
  Plan& plan = choice_for(loop).candidate->plan;
  Skeleton& skeleton = plan.skeleton;
  const auto& trips = analyses_.trip_counts[loop];
  const bool is_entered_often = analyses_.loops[loop].parent != LoopId::none;
  const auto break_even = static_cast<int>(kShareOfStepForOneLane * least_cycles(skeleton) / scalar_cycles);
  // A search of a few vectors at most costs less than the scalar loop's one misprediction.
  const bool is_brief_search = trips && trips->constant && *trips->constant <= kStepsOfBriefSearch * skeleton.lanes() &&
                               test_of_search(plan) != RecipeId::none;
  // Nothing tells when an exit will come. Waiting until the wait has cost as much as the vectors at most doubles the
  // time of the better choice.
  if (is_entered_often && plan.has_exits && !is_brief_search)
    skeleton.scalar_iterations_first = std::min(break_even, kMostBeforeVectors);
  const bool may_be_short = is_entered_often && !(trips && trips->constant) && break_even >= kFewestWorthAScalarLoop;
  if ((plan.has_inner_loops || may_be_short) && break_even > skeleton.fewest_iterations && !skeleton.exact_iterations) {
    skeleton.fewest_iterations = break_even;
    if (skeleton.remainder == Remainder::None) skeleton.remainder = Remainder::Once;
  }
}

bool Choices::is_worth_planning(LoopId loop) const {
  const analysis::Loop& nest = analyses_.loops[loop];
  if (hints_of(loop).lanes != 0) return hints_of(loop).lanes > 1;
  if (options_.force_depth != 0) return nest.depth == options_.force_depth;
  const auto needs_nothing = [&](LoopId child) { return is_ideal((*this)[child]); };
  return !is_cold(loop) && (nest.children.empty() || !std::ranges::all_of(nest.children, needs_nothing));
}

void Choices::plan(LoopId loop, float scalar_cycles) {
  Choice& choice = choice_for(loop);
  if (analyses_.loops[loop].blocks.size() > kMostBlocks || is_taller_than(analyses_.loops, loop, kTallestNest)) {
    choice.obstacle = {Obstacle::Kind::TooLarge};
    return;
  }
  choice.source = std::make_unique<SourceLoop>(kernel_, loop);
  std::unique_ptr<Candidate> candidate;
  // A guard is ordered as a whole, which can close a cycle that its parts would not.
  for (const bool with_guards : {true, false}) {
    candidate = std::make_unique<Candidate>(*choice.source, prices_, options_);
    candidate->with_guards = with_guards;
    candidate->scalar_cycles = scalar_cycles;
    choice.obstacle = plan_loop(*candidate);
    if (!choice.obstacle || !candidate->body.has_guards) break;
  }
  const Obstacle lost = choice.obstacle ? choice.obstacle : Obstacle{Obstacle::Kind::Unprofitable};
  const bool is_planned = !choice.obstacle;
  choice.obstacle = candidate->serial_cause ? candidate->serial_cause : lost;
  if (is_planned) choice.candidate = std::move(candidate);
}

/// An inner loop's plan pays for getting in and out of its vectors each time, which few trips do not win back. So the
/// outer plan is priced again for few, and kept up to the count at which the two cost the same.
void Choices::keep_for_few_trips(LoopId loop) {
  constexpr float kFewTrips = 8;
  ir::SmallVector<analysis::Guard> guards;
  float inner_plans = 0;
  for (LoopId child : analyses_.loops[loop].children) {
    if (is_cold(child)) continue;
    const auto guard = analyses_.evolution.guard(child);
    const auto is_invariant = [&](ir::ValueId value) { return analyses_.evolution.is_invariant(value, loop); };
    const bool is_testable = guard && guard->step == 1 && is_invariant(guard->start) && is_invariant(guard->bound);
    if (!is_testable || !has_steady_length(analyses_, child) || analyses_.trip_counts[child]->constant) return;
    if (!analyses_.loops[child].children.empty()) return;
    guards.push_back(*guard);
    if ((*this)[child].is_vectorized) inner_plans += least_cycles((*this)[child].plan().skeleton);
  }

  Choice& choice = choice_for(loop);
  Plan& plan = choice.candidate->plan;
  for (Region& region : plan.regions) {
    if (region.kind == RegionKind::InnerLoop) region.expected_trips = kFewTrips;
  }
  choose_skeleton(*choice.candidate);
  const float for_each_trip = plan.skeleton.cycles / (plan[RegionId::loop].expected_trips * kFewTrips);
  const float most_trips = inner_plans / for_each_trip;
  choice.is_vectorized = most_trips >= kFewTrips;
  for (const analysis::Guard& guard : choice.is_vectorized ? guards : ir::SmallVector<analysis::Guard>{}) {
    plan.checks.add(check::FewTrips{guard.start, guard.bound, static_cast<int>(most_trips)});
  }
  complete_skeleton(*choice.candidate);
}

float Choices::pack(LoopId loop, float cycles) {
  Choice& choice = choice_for(loop);
  if (!analyses_.loops[loop].children.empty() || hints_of(loop).lanes == 1) return cycles;
  if (choice.is_vectorized) {
    const bool is_forced = options_.force_lanes != 0 || options_.force_depth != 0;
    const bool joins_records = std::ranges::any_of(choice.plan().recipes, [](const Recipe& recipe) {
      return recipe.kind == RecipeKind::InterleavedStore || recipe.kind == RecipeKind::RowStore;
    });
    if (is_forced || (is_ideal(choice) && !joins_records)) return cycles;
  }
  Packing packs = find_packs(analyses_, loop, prices_);
  const float packed = packs.cycles * expected_trips(analyses_, loop);
  // The packs have beaten the plain scalar loop already.
  const bool has_rival = choice.is_vectorized || !choice.scalar.runs.empty();
  if (packs.empty() || (has_rival && cycles <= packed)) return cycles;
  if (options_.verify) verify_access_order(packs);
  choice.is_vectorized = false;
  choice.packs = std::move(packs);
  choice.scalar = {.cycles = choice.scalar.cycles};
  return std::min(cycles, packed);
}

}  // namespace lanewise::vplan
