#include "vplan/transforms/complete_skeleton.h"

#include <bit>
#include <tuple>

#include "opt/copier.h"
#include "vplan/cost/model.h"
#include "vplan/recipes/reduction.h"
#include "vplan/recipes/selection.h"
#include "vplan/transforms/legalize.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using Role = Version::Role;

/// A head costs a step, which a loop of fewer parts than this does not win back. A load gains less than a store.
constexpr int kPartsWorthAligningStores = 8;
constexpr int kPartsWorthAligningLoads = 32;
constexpr float kFewestTripsToAlign = 96;
/// Narrower accesses seldom straddle a cache line.
constexpr int kFewestBytesToAlign = 32;
/// A run-time bound on the step must leave at least this many lanes to be worth the masks.
constexpr int kShortestStep = 4;
/// Cold code tends to be needed in bursts, in which the main loop would abandon step after step.
constexpr int kStepsAfterRestart = 8;

class SkeletonCompleter {
 public:
  explicit SkeletonCompleter(Candidate& candidate)
      : candidate_(candidate),
        source_(candidate.source),
        plan_(candidate.plan),
        skeleton_(candidate.plan.skeleton),
        recipes_(plan_.recipes_in(RegionId::loop)) {
    const auto& count = source_.analyses.trip_counts[source_.id];
    if (count) most_trips_ = count->constant;
  }

  void run() {
    set_bounds();
    skeleton_.remainder = remainder();
    align_patterns();
    if (runs_whole_steps_only()) {
      drop_epilogue();
      return;
    }
    const Version* main = skeleton_.find(Role::Main);
    const Version* epilogue = skeleton_.find(Role::Epilogue);
    if (main == nullptr || epilogue == nullptr || !epilogue->stops_anywhere() || epilogue->uf != 1) return;
    if (main->uses(RecipeKind::RestartIf)) skeleton_.iterations_after_restart = kStepsAfterRestart * skeleton_.lanes();
    // Scalar code reruns the overlapping step that meets an exit, and under `fast` it may round otherwise. Where that
    // step starts must not depend on an address.
    const bool shows_steps = epilogue->overlaps && plan_.has_exits && source_.function.info->is_fast;
    if (!shows_steps && is_worth_aligning(*main)) add_head();
    if (!skeleton_.head || !may_stream(skeleton_.head->access)) return;
    skeleton_.defers_streaming = can_defer_streaming(skeleton_.head->access);
    if (!skeleton_.defers_streaming) add_streaming(skeleton_.head->access);
  }

 private:
  template <class Predicate>
  bool any_recipe(Predicate predicate) const {
    return std::ranges::any_of(recipes_, [&](RecipeId id) { return predicate(plan_[id]); });
  }

  void set_bounds() {
    skeleton_.fewest_iterations = skeleton_.versions.back().is_masked ? 1 : skeleton_.vf;
    // A float sum keeps its phase only if steps are whole.
    skeleton_.shortest_step = plan_.checks.has<check::Phase>() ? skeleton_.lanes() : kShortestStep;
    const auto counts_in_32_bits = [](const Recipe& recipe) {
      return recipe.kind == RecipeKind::Selection && recipe.width < 64;
    };
    if (any_recipe(counts_in_32_bits)) skeleton_.most_iterations = kFarthestPosition;
  }

  /// Whether the one run-time check is the header's own test, so that the vector code may run every iteration.
  bool runs_to_the_end() const {
    const auto guard = source_.analyses.evolution.guard(source_.id);
    return guard && !guard->inclusive && source_.analyses.trip_counts[source_.id] && plan_.checks.size() == 1 &&
           !plan_.has_exits;
  }

  /// Whether it runs a constant number of iterations unless a check fails, which scalar code may as well find.
  bool runs_all_or_fails() const {
    const auto& count = source_.analyses.trip_counts[source_.id];
    const ir::ValueId own_test = source_.function[source_.loop().header].condition;
    const auto is_no_other_exit = [&](const RuntimeCheck& check) {
      const auto* holds = std::get_if<check::Holds>(&check);
      return holds != nullptr && (!holds->is_exit || holds->condition == own_test);
    };
    return most_trips_ && count->exact && !plan_.has_exits && std::ranges::all_of(plan_.checks, is_no_other_exit);
  }

  Remainder remainder() const {
    if (any_recipe(may_run_again)) return Remainder::Once;
    if (!candidate_.body.bad_starts.empty()) return Remainder::Between;
    const auto may_wrap = [&](const check::Fits& check) {
      return source_.function[check.value].type.bits() == check.bits;
    };
    if (skeleton_.most_iterations || plan_.checks.has<check::Apart>() || plan_.checks.any_of<check::Fits>(may_wrap)) {
      return Remainder::Between;
    }
    const Version& last = skeleton_.versions.back();
    const bool leaves_no_tail = last.is_masked || (most_trips_ && (last.overlaps || *most_trips_ % skeleton_.vf == 0));
    return runs_to_the_end() && leaves_no_tail ? Remainder::None : Remainder::Once;
  }

  /// Unless the vector code is sure to start where the patterns of its indices do, scalar code must get there first.
  void align_patterns() {
    for (const IndexPattern& pattern : plan_.patterns) {
      const ir::ValueId induction = source_.phis()[pattern.phi];
      const int period = std::min(pattern.period, skeleton_.lanes());
      const auto start = source_.function.constant(source_.function[induction].args[0]);
      if (start && *start % period == 0 && !plan_.has_exits && skeleton_.remainder != Remainder::Between) continue;
      plan_.checks.add(check::Aligned{induction, period});
      if (!any_recipe(may_run_again)) skeleton_.remainder = Remainder::Between;
    }
  }

  /// Whether the trip count is a known multiple of the step, so that no epilogue is needed. A long loop still wants
  /// one, since its code also serves as the head.
  bool runs_whole_steps_only() const {
    const Version* main = skeleton_.find(Role::Main);
    if (main == nullptr || !runs_all_or_fails() || *most_trips_ % skeleton_.lanes() != 0) return false;
    const bool restarts = main->uses(RecipeKind::RestartIf) || main->uses(RecipeKind::RequireOrRestart);
    return !restarts && *most_trips_ < std::int64_t{kPartsWorthAligningLoads} * skeleton_.vf;
  }

  void drop_epilogue() {
    std::erase_if(skeleton_.versions, [](const Version& version) { return version.role != Role::Main; });
    skeleton_.exact_iterations = most_trips_;
    skeleton_.fewest_iterations = static_cast<int>(most_trips_.value_or(0));
    const bool starts_as_it_is = candidate_.body.narrow_phis.empty() && most_trips_ > 0;
    if (skeleton_.remainder == Remainder::Once && starts_as_it_is && opt::sole_exit(source_.analyses, source_.id))
      skeleton_.remainder = Remainder::Instead;
    if (most_trips_ == skeleton_.lanes()) skeleton_.versions[0].role = Role::Once;
  }

  /// Whether a value keeps its bits however long the head is, which depends on an address. A rounding reduction does if
  /// its accumulators can be rotated. A scan groups its terms by vector, so never.
  bool survives_a_head(const Recipe& recipe) const {
    if (has(recipe.kind, kWholeSteps)) return false;
    if (!is_regrouped(recipe)) return true;
    const bool is_one_piece = recipe.fields == 1 && recipe.width * skeleton_.vf <= plan_.register_bits;
    return recipe.kind == RecipeKind::Reduction && is_one_piece &&
           std::has_single_bit(static_cast<unsigned>(skeleton_.uf));
  }

  bool is_worth_aligning(const Version& main) const {
    constexpr float kLeastShareOfMemory = 1.0F / 8;
    const bool is_long = plan_[RegionId::loop].expected_trips >= kFewestTripsToAlign;
    // Steps that a check cuts short do not stay aligned.
    if (!is_long || plan_.has_inner_loops || std::ranges::any_of(plan_.checks, bounds_step)) return false;
    if (!covers_partial_sums(plan_, skeleton_.lanes())) return false;
    return !any_recipe([&](const Recipe& recipe) { return !survives_a_head(recipe); }) &&
           main.share_of_memory > kLeastShareOfMemory;
  }

  /// Whether it walks forward through an array in every step, a whole vector at a time.
  bool is_steady(RecipeId id) const {
    const Recipe& recipe = plan_[id];
    const bool is_dense = recipe.kind == RecipeKind::Load || recipe.kind == RecipeKind::Store ||
                          recipe.kind == RecipeKind::InterleavedLoad || recipe.kind == RecipeKind::InterleavedStore ||
                          recipe.kind == RecipeKind::RecordStore;
    return is_dense && plan_.is_top_level(id) && plan_[recipe.index()].shape.affine &&
           plan_.is_invariant(recipe.base());
  }

  /// The widest vectors gain most, and of those the stores. Arrays from one allocator tend to share their offset in a
  /// cache line, so a load brings along the others whose elements are as large.
  void add_head() {
    std::array<int, sizeof(std::int64_t) + 1> accesses_by_bytes{};
    for (RecipeId id : recipes_) {
      if (is_steady(id)) accesses_by_bytes[plan_[id].element.bytes()] += plan_[id].fields;
    }
    // A gather hides most of what a straddling access costs, and makes the head's own step slow.
    constexpr int kLongerWithGathers = 16;
    const auto is_indexed = [](const Recipe& recipe) { return recipe.scale != 0; };
    const int lanes = skeleton_.vf * (any_recipe(is_indexed) ? kLongerWithGathers : 1);
    // Where masks are dear, so is the head, and the tail that it may bring about.
    constexpr float kPartsForEachLost = 5;
    const float part = skeleton_.find(Role::Main)->cycles / static_cast<float>(skeleton_.uf);
    const auto parts_to_pay = static_cast<int>(kPartsForEachLost * (skeleton_.find(Role::Epilogue)->cycles / part - 1));
    std::tuple<int, bool, int> best_gain;
    for (RecipeId id : recipes_) {
      const int bytes = plan_[id].element.bytes();
      if (!is_steady(id) || bytes * skeleton_.vf < kFewestBytesToAlign) continue;
      const bool is_store = plan_[id].op == Op::Store;
      const std::tuple gain(std::min(bytes * skeleton_.vf, plan_.register_bits / 8), is_store,
                            bytes * accesses_by_bytes[bytes]);
      if (gain <= best_gain) continue;
      best_gain = gain;
      skeleton_.head = {
          id, lanes * std::max(is_store ? kPartsWorthAligningStores : kPartsWorthAligningLoads, parts_to_pay)};
    }
  }

  /// Whether the aligned access is the only dense store, and fills whole cache lines that the loop does not read.
  bool may_stream(RecipeId id) const {
    const Recipe& store = plan_[id];
    const bool may_be_huge = source_.loop().parent == analysis::LoopId::none && !most_trips_;
    if (!may_be_huge || plan_.has_exits || plan_.checks.has<check::Phase>() || candidate_.target.cache_bytes == 0)
      return false;
    const bool is_whole = store.kind == RecipeKind::Store && !store.is_masked() &&
                          store.width == store.element.bits() && store.width * skeleton_.vf >= plan_.register_bits;
    const auto is_dense_store = [&](RecipeId other) { return is_steady(other) && plan_[other].op == Op::Store; };
    return is_whole && std::ranges::count_if(recipes_, is_dense_store) == 1 && plan_.accesses_are_independent();
  }

  /// A call sees only the sizes of its arguments, and its bits must not depend on which code it gets.
  bool can_defer_streaming(RecipeId store) const {
    const Recipe& base = plan_[plan_[store].base()];
    const bool is_argument =
        base.kind == RecipeKind::LiveIn && source_.function[plan_.live_ins[base.imm]].op == Op::Argument;
    return candidate_.options.defers_streaming && is_argument && !any_recipe(is_regrouped);
  }

  void add_streaming(RecipeId store) {
    Version streaming{Role::Streaming, skeleton_.vf, 1};
    legalize(candidate_, streaming, skeleton_.find(Role::Main)->uses(RecipeKind::ReciprocalDivide));
    streaming.overrides.push_back({store, RecipeKind::StreamingStore});
    price_step(candidate_, streaming, count_registers(plan_, candidate_.target, skeleton_.vf));
    skeleton_.versions.insert(skeleton_.versions.begin(), std::move(streaming));
    skeleton_.streaming = {candidate_.target.cache_bytes / plan_[store].element.bytes(),
                           candidate_.options.chunks_slot};
  }

  const Candidate& candidate_;
  const SourceLoop& source_;
  Plan& plan_;
  Skeleton& skeleton_;
  ir::SmallVector<RecipeId, 64> recipes_;
  std::optional<std::int64_t> most_trips_;
};

}  // namespace

Obstacle complete_skeleton(Candidate& candidate) {
  SkeletonCompleter(candidate).run();
  return {};
}

}  // namespace lanewise::vplan
