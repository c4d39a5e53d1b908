#include "vplan/cost/choose_skeleton.h"

#include <bit>

#include "vplan/cost/model.h"
#include "vplan/plan/repetition.h"
#include "vplan/recipes/interleave.h"
#include "vplan/transforms/legalize.h"

namespace lanewise::vplan {
namespace {

using Role = Version::Role;

/// Beyond this many instructions in a step, unrolling costs more compile time than it is worth.
constexpr float kLargestStep = 700;
/// A step of at most this many is cheap to emit twice.
constexpr float kSmallStep = 60;
/// What a skeleton must cost, of the best so far, to be worth more code.
constexpr float kClearlyQuicker = 0.97F;
/// From this expected trip count on, a loop counts as long, and the steps that its tail takes do not weigh on its UF.
constexpr float kShortLoop = 96;
/// A long loop's scalar tail weighs only this much, since it is often much longer than expected.
constexpr float kShareOfLongTail = 0.125F;
/// More parts are tried only to hold all the partial sums of a `sum` in registers.
constexpr int kUsualMostParts = 4;
/// What an overlapping step spends on finding its start.
constexpr float kOverlapCycles = 1;
/// What a loop of a single step saves by being no loop.
constexpr float kLoopCycles = 3;
/// How often a dependence whose distance is known only at run time is assumed to be short.
constexpr float kShareOfShortDistances = 0.1F;

/// How the iterations that fill no whole step are run.
enum class Tail : std::uint8_t {
  Folded,     // Every step is masked or may overlap, and there is no main loop: the least code.
  Parts,      // One part at a time, masked or overlapping if it can be.
  WholeStep,  // In one masked step, since an inner loop takes as long for one part as for all.
};

struct VfRange {
  int fewest;
  int most;
};

/// The VFs worth trying lie between those that fill a register at the widest and at the narrowest width. Stored rows
/// may be quickest as square tiles, which are narrower.
VfRange useful_vfs(const Plan& plan) {
  int widest = 8;
  int narrowest = 64;
  int shortest_row = plan.max_lanes;
  for (RecipeId id : plan.recipes_in(RegionId::loop)) {
    const Recipe& recipe = plan[id];
    const bool is_scalar = plan[plan.region_of(id)].kind == RegionKind::Replicate || recipe.kind == RecipeKind::Require;
    if (!recipe.varies() || is_scalar || recipe.timing == Timing::InColdCode) continue;
    widest = std::max<int>(widest, recipe.width);
    narrowest = std::min<int>(narrowest, recipe.width);
    if (recipe.kind == RecipeKind::RowStore) shortest_row = std::min<int>(shortest_row, std::bit_ceil(recipe.fields));
  }
  return {std::min(shortest_row, plan.register_bits / std::max(widest, narrowest)), plan.register_bits / narrowest};
}

/// A row or a scan's stride must fit a piece, and adding neighbouring lanes must leave a vector.
int least_legal_vf(const Plan& plan) {
  constexpr int kFewestLanesToPair = 16;
  int least = 2;
  for (const IndexPattern& pattern : plan.patterns) least = std::max(least, pattern.fewest_lanes);
  for (const Recipe& recipe : plan.recipes) {
    if (recipe.block == PlanBlockId::none) continue;
    const bool holds_record =
        recipe.kind == RecipeKind::RowLoad || recipe.kind == RecipeKind::RowStore || masks_whole_records(recipe);
    if (holds_record) least = std::max<int>(least, recipe.fields);
    if (recipe.kind == RecipeKind::StridedScan)
      least = std::max(least, static_cast<int>(std::bit_ceil(static_cast<unsigned>(recipe.imm))));
    if (recipe.kind == RecipeKind::Accumulate && recipe.operands.size() == 2)
      least = std::max(least, kFewestLanesToPair);
  }
  return least;
}

class SkeletonChooser {
 public:
  explicit SkeletonChooser(Candidate& candidate)
      : candidate_(candidate),
        plan_(candidate.plan),
        trips_(plan_[RegionId::loop].expected_trips),
        most_lanes_(plan_.max_lanes),
        has_distance_check_(plan_.checks.has<check::Distance>()),
        has_partial_sums_(plan_.checks.has<check::Phase>()),
        search_(test_of_search(plan_)) {
    const ir::LoopHints hints = candidate.source.analyses.function[candidate.source.loop().header].hints;
    forced_lanes_ = candidate.options.force_lanes != 0 ? candidate.options.force_lanes : hints.lanes;
    forced_parts_ = candidate.options.force_unroll != 0 ? candidate.options.force_unroll : hints.parts;
    const bool is_inner = candidate.source.loop().parent != analysis::LoopId::none;
    // Masks need no scalar loop for the shortest calls. That saves more than one masked step costs.
    const bool may_drop_masks = plan_.may_mask_tail && is_inner && !plan_.has_inner_loops;
    may_overlap_ = (!plan_.may_mask_tail || may_drop_masks) && may_repeat_iterations(plan_);
    // A long loop's masked steps also align it, which is worth more than they cost.
    const bool may_be_aligned = trips_ >= kShortLoop && std::ranges::none_of(plan_.checks, bounds_step);
    may_leave_scalar_tail_ = may_drop_masks && !has_partial_sums_ && !may_be_aligned;
    const auto& count = candidate.source.analyses.trip_counts[candidate.source.id];
    if (count) most_trips_ = count->constant;
    if (most_trips_ && forced_lanes_ == 0) {
      most_lanes_ = static_cast<int>(
          std::min<std::uint64_t>(most_lanes_, std::bit_ceil(static_cast<std::uint64_t>(*most_trips_))));
    }
  }

  std::optional<Skeleton> run() {
    auto [fewest, most] = useful_vfs(plan_);
    if (forced_lanes_ != 0) fewest = most = std::min(most, forced_lanes_);
    fewest = std::max(std::min(fewest, most_lanes_), least_legal_vf(plan_));
    most = std::min(std::max(most, fewest), most_lanes_);

    const auto divides_by_invariant = [&](RecipeId id) { return has_invariant_divisor(plan_, id); };
    const bool may_use_reciprocals = std::ranges::any_of(plan_.recipes_in(RegionId::loop), divides_by_invariant);
    for (vf_ = fewest; vf_ <= most; vf_ *= 2) {
      pressure_ = count_registers(plan_, candidate_.target, vf_);
      try_unrolling(false);
      if (may_use_reciprocals) try_unrolling(true);
    }
    return std::move(best_);
  }

 private:
  Version make_version(Role role, int uf, bool is_masked) {
    Version version{role, vf_, uf, is_masked};
    legalize(candidate_, version, uses_reciprocals_);
    if (role == Role::DelayLine) {
      for (const auto [load, store] : plan_.delay_lines) version.overrides.push_back({load, RecipeKind::ForwardedLoad});
    }
    // A long step leaves the search to the epilogue, which has fewer masks to look through.
    if (search_ != RecipeId::none && !is_masked && uf == 1)
      version.overrides.push_back({search_, RecipeKind::FindExit});
    price_step(candidate_, version, pressure_);
    return version;
  }

  /// Masked, overlapping or with scalar code after it, whichever is possible and quicker.
  Version make_epilogue() {
    constexpr float kClearlyOverlap = 0.6F;
    Version usual = make_version(Role::Epilogue, 1, plan_.may_mask_tail);
    if (most_trips_.value_or(vf_) < vf_) return usual;
    // An overlapping step is of no use to a loop that is shorter.
    const bool is_often_short = usual.is_masked && !most_trips_ && trips_ < 2 * static_cast<float>(vf_);
    if (!may_overlap_ || is_often_short) return may_leave_scalar_tail_ ? or_unmasked(usual) : usual;
    Version overlapping = usual.is_masked ? make_version(Role::Epilogue, 1, false) : usual;
    overlapping.overlaps = true;
    overlapping.cycles += kOverlapCycles;
    return !usual.is_masked || overlapping.cycles < kClearlyOverlap * usual.cycles ? overlapping : usual;
  }

  /// On average, scalar code runs half a part.
  Version or_unmasked(const Version& masked) {
    const float scalar_tail = 0.5F * static_cast<float>(vf_) * candidate_.scalar_cycles;
    if (masked.cycles <= scalar_tail) return masked;
    const Version unmasked = make_version(Role::Epilogue, 1, false);
    return unmasked.cycles + scalar_tail < masked.cycles ? unmasked : masked;
  }

  int most_parts() const {
    // A step longer than a run-time distance is of no use, except to a delay line.
    if (has_distance_check_ && plan_.delay_lines.empty()) return 1;
    return covers_partial_sums(plan_, kUsualMostParts * vf_) ? kUsualMostParts : 2 * kUsualMostParts;
  }

  void try_unrolling(bool uses_reciprocals) {
    uses_reciprocals_ = uses_reciprocals;
    one_part_ = make_epilogue();
    if (forced_parts_ != 0) {
      const int uf = std::min(forced_parts_, plan_.max_lanes / vf_);
      // Only steps of a power of two keep starting where the patterns of indices do.
      try_tails(plan_.patterns.empty() ? uf : static_cast<int>(std::bit_floor(static_cast<unsigned>(uf))));
      return;
    }
    for (int uf = 1; uf <= most_parts() && vf_ * uf <= most_lanes_; uf *= 2) {
      if (uf > 1 && main_code_size_ * 2 > kLargestStep) break;
      try_tails(uf);
    }
  }

  /// In order of their size.
  void try_tails(int uf) {
    const auto lanes = static_cast<float>(vf_ * uf);
    const bool may_mask_steps = one_part_.is_masked && !has_partial_sums_;
    const bool is_short = uf == 1 && trips_ <= 2 * lanes && !has_distance_check_ && most_trips_ != vf_;
    const Version main = make_version(Role::Main, uf, false);
    main_code_size_ = main.code_size;
    if (one_part_.overlaps) {
      if (uf == 1 && (is_short || main.code_size >= kSmallStep)) consider(Tail::Folded, one_part_, one_part_);
    } else if (may_mask_steps && (plan_.has_inner_loops || is_short) && most_trips_ != main.lanes()) {
      const Version masked = uf == 1 ? one_part_ : make_version(Role::Epilogue, uf, true);
      consider(Tail::Folded, masked, masked);
      const bool is_cheap_to_copy = uf > 1 && main.code_size < kSmallStep;
      if (plan_.has_inner_loops && is_cheap_to_copy) consider(Tail::WholeStep, main, masked);
    }
    consider(Tail::Parts, main, one_part_);
  }

  /// How the loop's iterations are expected to be run.
  struct Split {
    float main_steps;
    float epilogue_steps;
    float scalar_iterations;
  };

  Split split_known_trips(Tail tail, int uf, std::int64_t trips) const {
    const int lanes = vf_ * uf;
    const int lanes_in_epilogue = tail == Tail::Parts ? vf_ : lanes;
    const std::int64_t whole = tail == Tail::Folded ? 0 : trips / lanes;
    const std::int64_t rest = trips - whole * lanes;
    const std::int64_t left_over = one_part_.stops_anywhere() ? 0 : rest % vf_;
    const std::int64_t epilogue = (rest - left_over + lanes_in_epilogue - 1) / lanes_in_epilogue;
    return {static_cast<float>(whole), static_cast<float>(epilogue), static_cast<float>(left_over)};
  }

  /// On average, half a step is left after the last whole one.
  Split split_trips(Tail tail, const Version& main) const {
    constexpr float kDearTail = 3;  // Times a part of the main loop.
    const int uf = main.uf;
    if (most_trips_ && static_cast<float>(*most_trips_) == trips_) return split_known_trips(tail, uf, *most_trips_);
    const float steps = trips_ / static_cast<float>(vf_ * uf);
    if (tail == Tail::Folded) return {0, std::max(1.0F, steps + 0.5F), 0};
    if (tail == Tail::WholeStep) return {std::max(0.0F, steps - 0.5F), 1, 0};
    const float left_over = one_part_.stops_anywhere() ? 0 : std::min(trips_, 0.5F * static_cast<float>(vf_));
    const auto parts = static_cast<float>(uf);
    // An inner loop comes to its tail again and again.
    const bool minds_tail = candidate_.source.loop().parent != analysis::LoopId::none && one_part_.is_masked &&
                            one_part_.cycles > kDearTail * main.cycles / parts;
    if (trips_ >= kShortLoop && !plan_.has_inner_loops && !minds_tail)
      return {steps, 0.5F, kShareOfLongTail * left_over};
    return {std::max(0.5F, steps - 0.5F + 0.5F / parts), 0.5F * parts, left_over};
  }

  /// At a short distance, each step of one part waits for the stores before it. A delay line is worth a version if it
  /// is quicker even when half of its lanes are idle.
  std::optional<Version> delay_line_version(int uf) {
    if (plan_.delay_lines.empty() || !one_part_.is_masked) return std::nullopt;
    const Version delay_line = make_version(Role::DelayLine, uf, true);
    const float waiting = candidate_.target.pipeline.failed_forwarding + one_part_.cycles;
    const bool pays = delay_line.cycles < std::max(1.0F, 0.5F * static_cast<float>(uf)) * waiting;
    return pays ? std::optional(delay_line) : std::nullopt;
  }

  void consider(Tail tail, const Version& main, const Version& epilogue) {
    const int uf = main.uf;
    const std::optional<Version> delay_line = tail == Tail::Parts ? delay_line_version(uf) : std::nullopt;
    if (has_distance_check_ && uf > 1 && !delay_line && forced_parts_ == 0) return;

    const auto [main_steps, epilogue_steps, scalar_iterations] = split_trips(tail, main);
    const bool is_one_step = tail == Tail::Parts && most_trips_ == main.lanes() && !plan_.has_exits;
    const float setup = price_setup(candidate_, main) - (is_one_step ? kLoopCycles : 0);
    float cycles = setup + main_steps * main.cycles + epilogue_steps * epilogue.cycles;
    cycles += scalar_iterations * candidate_.scalar_cycles;
    if (has_distance_check_)
      cycles += kShareOfShortDistances * main_steps * candidate_.target.pipeline.failed_forwarding;
    const float usual_cycles = cycles * main.usual_share;
    candidate_.alternatives.push_back({vf_, uf, variety_of(tail), usual_cycles});
    // A wider VF often takes less code.
    const bool is_smaller = best_ && vf_ > best_->vf && main.code_size <= best_->versions.front().code_size;
    if (best_ && usual_cycles > (is_smaller ? 1 : kClearlyQuicker) * best_usual_cycles_) return;

    best_usual_cycles_ = usual_cycles;
    candidate_.best_alternative = candidate_.alternatives.size() - 1;
    best_ = {.vf = vf_, .uf = uf, .setup_cycles = setup, .cycles = cycles};
    if (delay_line) best_->versions.push_back(*delay_line);
    if (tail != Tail::Folded) best_->versions.push_back(main);
    // Otherwise one part at a time is what the main loop has done already.
    if (epilogue.stops_anywhere() || uf > 1) best_->versions.push_back(epilogue);
  }

  std::string_view variety_of(Tail tail) const {
    if (tail == Tail::Folded && one_part_.overlaps) {
      return uses_reciprocals_ ? "all overlapping, reciprocals" : "all overlapping";
    }
    if (tail == Tail::Folded) return uses_reciprocals_ ? "all masked, reciprocals" : "all masked";
    if (tail == Tail::WholeStep) return uses_reciprocals_ ? "wide epilogue, reciprocals" : "wide epilogue";
    return uses_reciprocals_ ? "reciprocals" : "";
  }

  Candidate& candidate_;
  const Plan& plan_;
  int forced_lanes_;  // By the options, or else by the pass that tiled the loop; or 0.
  int forced_parts_;
  float trips_;
  std::optional<std::int64_t> most_trips_;
  int most_lanes_;
  bool has_distance_check_;
  bool has_partial_sums_;
  RecipeId search_;
  bool may_overlap_;
  bool may_leave_scalar_tail_;

  /// Of the alternatives being tried.
  int vf_ = 0;
  bool uses_reciprocals_ = false;
  Pressure pressure_;
  Version one_part_{};
  float main_code_size_ = 0;  // At the last UF.

  std::optional<Skeleton> best_;
  float best_usual_cycles_ = 0;
};

}  // namespace

Obstacle choose_skeleton(Candidate& candidate) {
  candidate.alternatives.clear();
  std::optional<Skeleton> skeleton = SkeletonChooser(candidate).run();
  if (!skeleton) return {Obstacle::Kind::Unprofitable};
  candidate.plan.skeleton = std::move(*skeleton);
  return {};
}

}  // namespace lanewise::vplan
