#include "vplan/cost/schedule.h"

#include <bit>
#include <tuple>

#include "vplan/cost/estimate.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::Op;
using Kind = Carried::Kind;

constexpr ValueId kNone = ValueId::none;
/// Beyond this many instructions in a step, unrolling costs more compile time than it is worth.
constexpr float kLargestStep = 700;
constexpr float kSmallStep = 60;
constexpr float kShortLoop = 96;
/// For a load that must wait for stores to retire.
constexpr float kStallCycles = 30;

/// The fewest and the most lanes worth trying: those that fill a register at the widest and the narrowest type.
std::pair<int, int> lane_range(const Recipes& recipes, const Target& target) {
  int widest = 8;
  int narrowest = 64;
  for (ValueId value : recipes.recipe.ids()) {
    const Recipe recipe = recipes.recipe[value];
    if (recipe == Recipe::OnDemand || recipe == Recipe::Serial || recipes.width[value] == 0) continue;
    const Carried* carried = recipe == Recipe::Carried ? recipes.carried_by(value) : nullptr;
    if (recipes[value].op == Op::Require || (carried != nullptr && carried->kind == Kind::Counter)) continue;
    widest = std::max<int>(widest, recipes.width[value]);
    narrowest = std::min<int>(narrowest, recipes.width[value]);
  }
  for (const RecordPack& pack : recipes.packs) widest = std::max(widest, recipes.width_of(pack));
  return {target.vector_bytes * 8 / std::max(widest, narrowest), target.vector_bytes * 8 / narrowest};
}

/// A transposed row or a permuted record must fit a vector, and adding neighbouring lanes must leave one.
int fewest_lanes(const Recipes& recipes) {
  int fewest = recipes.packs.empty() ? 2 : 4;
  for (const AccessGroup& group : recipes.groups) fewest = std::max(fewest, group.stride == 0 ? group.span : 0);
  for (const Carried& carried : recipes.carried) {
    for (const Addend& addend : carried.addends) {
      if (addend.kind != Addend::Kind::Plain && addend.kind != Addend::Kind::Count) fewest = 16;
    }
  }
  return fewest;
}

/// The accesses that walk forward through an array, a whole vector at a time.
ir::Values steady_accesses(const Recipes& recipes) {
  ir::Values accesses;
  for (const Step& step : recipes.schedule) {
    if (step.kind != Step::Kind::Single) continue;
    const ValueId value = step.values[0];
    const Recipe recipe = recipes.recipe[value];
    if (recipe == Recipe::Interleaved || (recipe == Recipe::Contiguous && !recipes.is_private(value)))
      accesses.push_back(value);
  }
  return accesses;
}

/// The widest vectors gain most, and of those the stores. Arrays from one allocator tend to share their offset in a
/// cache line, so a load brings along the others whose elements are as large.
ValueId access_to_align(const Recipes& recipes, const Target& target, int lanes) {
  const ir::Values accesses = steady_accesses(recipes);
  ValueId best = kNone;
  std::tuple<int, bool, std::int64_t> best_gain;
  for (ValueId access : accesses) {
    const int bytes = recipes.element_of(access).bytes();
    const auto is_alike = [&](ValueId other) { return recipes.element_of(other).bytes() == bytes; };
    const std::tuple gain(std::min(bytes * lanes, target.vector_bytes), recipes[access].op == Op::Store,
                          bytes * std::ranges::count_if(accesses, is_alike));
    if (gain <= best_gain || bytes * lanes < 32 || !recipes.shape(recipes[access].args[1]).affine) continue;
    best_gain = gain;
    best = access;
  }
  return best;
}

/// Whether the aligned access is the only store, and fills whole cache lines that the loop does not read.
bool may_stream(const Recipes& recipes, const Target& target, const Schedule& schedule) {
  const ValueId store = schedule.aligned;
  if (store == kNone || recipes[store].op != Op::Store || recipes.has_leaves || target.cache_bytes == 0) return false;
  const ir::Type element = recipes.element_of(store);
  const bool is_whole = recipes.recipe[store] == Recipe::Contiguous && recipes.mask_of(store) == kNone &&
                        recipes.width[store] == element.bits() &&
                        element.bytes() * schedule.lanes >= target.vector_bytes;
  const auto is_store = [&](ValueId access) { return recipes[access].op == Op::Store; };
  const auto is_on_itself = [](const analysis::Dependence& dependence) {
    return dependence.first == dependence.second;
  };
  return is_whole && std::ranges::count_if(steady_accesses(recipes), is_store) == 1 &&
         std::ranges::all_of(recipes.dependences, is_on_itself);
}

class ScheduleChooser {
 public:
  ScheduleChooser(const Recipes& recipes, const SourceLoop& source, const Target& target, const Options& options,
                  std::optional<float> inner_trips)
      : recipes_(recipes),
        source_(source),
        target_(target),
        options_(options),
        inner_trips_(inner_trips),
        trips_(expected_trips(source.analyses, source.loop)),
        most_lanes_(recipes.max_lanes),
        has_step_limit_(recipes.has_limit(Limit::Kind::Distance)),
        has_partials_(recipes.has_limit(Limit::Kind::Phase)) {
    const auto& count = source.analyses.trip_counts[source.loop];
    is_constant_ = count && count->constant;
    if (count && count->constant && options.force_lanes == 0) {
      const std::uint64_t enough = std::bit_ceil(static_cast<std::uint64_t>(*count->constant));
      most_lanes_ = static_cast<int>(std::min<std::uint64_t>(most_lanes_, enough));
    }
  }

  Schedule run() {
    auto [fewest, most] = lane_range(recipes_, target_);
    if (options_.force_lanes != 0) fewest = most = std::min(most, options_.force_lanes);
    fewest = std::max(std::min(fewest, most_lanes_), fewest_lanes(recipes_));
    most = std::min(std::max(most, fewest), most_lanes_);

    bool may_use_reciprocals = false;
    for (ValueId value : recipes_.recipe.ids()) may_use_reciprocals |= has_steady_divisor(recipes_, value);
    for (int lanes = fewest; lanes <= most; lanes *= 2) {
      consider(lanes, false);
      if (may_use_reciprocals) consider(lanes, true);
    }
    return best_;
  }

 private:
  void consider(int lanes, bool uses_reciprocals) {
    Estimate estimate(recipes_, source_, target_, lanes, uses_reciprocals);
    if (inner_trips_) estimate.assume_inner_trips(*inner_trips_);
    for (int unroll = 1; unroll <= most_copies(lanes); unroll *= 2) {
      const bool is_large = estimate.instructions() * static_cast<float>(unroll) > kLargestStep;
      if (unroll > 1 && (lanes * unroll > most_lanes_ || is_large)) break;
      Schedule schedule{.lanes = lanes, .unroll = unroll, .uses_reciprocals = uses_reciprocals};
      if (options_.force_unroll != 0) schedule.unroll = std::min(options_.force_unroll, recipes_.max_lanes / lanes);
      schedule.tail = tail_of(schedule, estimate);
      schedule.cycles = cycles_of(schedule, estimate);
      // More code must be clearly quicker.
      if (best_.lanes > 1 && schedule.cycles > 0.97F * best_.cycles) continue;
      if (is_worth_aligning(schedule, estimate)) schedule.aligned = access_to_align(recipes_, target_, lanes);
      const bool may_be_huge = source_.analyses.loops[source_.loop].parent == LoopId::none && !is_constant_;
      schedule.streams = may_be_huge && !has_partials_ && may_stream(recipes_, target_, schedule);
      schedule.chunks_slot = options_.chunks_slot;
      schedule.fewest_cycles =
          overhead() + estimate.cycles(schedule.tail == Schedule::Tail::SingleVectors ? 1 : schedule.unroll);
      best_ = schedule;
    }
  }

  int most_copies(int lanes) const {
    if (has_step_limit_ && !recipes_.feedback) return 1;
    return keeps_partials_in_registers(recipes_, 4 * lanes) ? 4 : 8;
  }

  Schedule::Tail tail_of(const Schedule& schedule, const Estimate& estimate) const {
    const auto total = static_cast<float>(schedule.lanes * schedule.unroll);
    if (has_partials_) return Schedule::Tail::SingleVectors;
    const bool is_short = !is_constant_ && trips_ <= 2 * total && schedule.unroll == 1;
    const bool masks_are_cheap =
        target_.mask_registers > 0 && std::ranges::count(recipes_.recipe, Recipe::Indexed) == 0;
    if (is_short && masks_are_cheap && recipes_.has_masked_tail && !has_step_limit_) return Schedule::Tail::EveryStep;
    if (!recipes_.has_inner_loops || (target_.mask_registers == 0 && schedule.unroll > 1))
      return Schedule::Tail::SingleVectors;
    const bool is_cheap_to_copy = estimate.instructions() * static_cast<float>(schedule.unroll) < kSmallStep;
    return is_cheap_to_copy && trips_ > 4 * total ? Schedule::Tail::WholeStep : Schedule::Tail::EveryStep;
  }

  /// For getting in and out.
  float overhead() const {
    const auto is_reduced = [](const Carried& carried) {
      return carried.kind == Kind::Reduction || carried.kind == Kind::Sum || carried.kind == Kind::Selected;
    };
    return 6 + 15 * static_cast<float>(std::ranges::count_if(recipes_.carried, is_reduced));
  }

  float cycles_of(const Schedule& schedule, const Estimate& estimate) const {
    const auto total = static_cast<float>(schedule.lanes * schedule.unroll);
    const bool has_single_vectors = schedule.tail == Schedule::Tail::SingleVectors && !is_constant_;
    // Half of the last step is idle, on average.
    const float steps = std::max(1.0F, trips_ / total + (is_constant_ || has_single_vectors ? 0 : 0.5F));
    float cycles = overhead() + steps * estimate.cycles(schedule.unroll);
    if (has_single_vectors) {
      // Of a short loop, much is tail.
      const float tail_steps = trips_ < kShortLoop ? 0.5F * static_cast<float>(schedule.unroll) : 0.5F;
      cycles += tail_steps * estimate.cycles(1);
    }
    if (has_partials_ && !holds_partials(schedule)) cycles += trips_ / static_cast<float>(schedule.lanes);
    if (recipes_.feedback) cycles += trips_ * kStallCycles / total;
    return cycles;
  }

  bool holds_partials(const Schedule& schedule) const {
    return keeps_partials_in_registers(recipes_, schedule.lanes * schedule.unroll);
  }

  /// Whether results keep their bits however long the head is, which depends on an address. A rounding reduction does
  /// if its accumulators can be rotated (`CarriedValues::rotate_lanes`). A scan groups its terms by vector, so never.
  bool survives_a_head(const Schedule& schedule) const {
    return std::ranges::all_of(recipes_.carried, [&](const Carried& carried) {
      if (!recipes_.is_regrouped(carried)) return true;
      const bool fits_register = recipes_.width[carried.phi] * schedule.lanes <= 8 * target_.vector_bytes;
      return carried.kind == Kind::Reduction && fits_register &&
             std::has_single_bit(static_cast<unsigned>(schedule.unroll));
    });
  }

  /// A vector that straddles two cache lines costs two accesses.
  bool is_worth_aligning(const Schedule& schedule, const Estimate& estimate) const {
    if (!recipes_.has_masked_tail || recipes_.has_inner_loops || has_step_limit_ || trips_ < kShortLoop) return false;
    if ((has_partials_ && !holds_partials(schedule)) || !survives_a_head(schedule)) return false;
    const Work& work = estimate.top_work();
    return 8 * (work.reads + work.writes) > work.cycles(target_);
  }

  const Recipes& recipes_;
  const SourceLoop& source_;
  const Target& target_;
  const Options& options_;
  std::optional<float> inner_trips_;
  float trips_;
  int most_lanes_;
  bool has_step_limit_;
  bool has_partials_;
  bool is_constant_ = false;
  Schedule best_;
};

}  // namespace

Schedule choose_schedule(const Recipes& recipes, const SourceLoop& source, const Target& target, const Options& options,
                         std::optional<float> inner_trips) {
  return ScheduleChooser(recipes, source, target, options, inner_trips).run();
}

}  // namespace lanewise::vplan
