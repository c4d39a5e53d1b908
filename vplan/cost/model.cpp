#include "vplan/cost/model.h"

#include <cmath>

#include "vplan/cost/bill.h"
#include "vplan/recipes/behavior.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

constexpr float kBranchCycles = 0.5F;
constexpr float kSpillCycles = 0.3F;
constexpr float kShareOfPathExposed = 0.7F;
/// Keeping the mask of live lanes up to date and testing it, in each round of a divergent loop.
constexpr float kDivergenceCycles = 1.5F;
/// How much longer the slowest lane of a divergent loop runs than the average one, each time that the lanes double.
constexpr float kWaitingForEachDoubling = 0.1F;
/// In units of `kSpillCycles`. Masks have fewer ways in and out of their registers than vectors do.
constexpr float kMovesPerSpilledVector = 1.5F;
constexpr float kMovesPerSpilledMask = 3;
/// Of the shorter of `busy` and `carried`, which never overlap perfectly.
constexpr float kShareNotOverlapped = 0.1F;

/// One round of a loop, without its inner loops.
struct Round {
  Work work;
  float branches = 1;
  float carried = 0;
  float inner_cycles = 0;  // Of all their rounds.
  Work unguarded;          // What is left of `work` when no lane needs a guard.
  int guards = 0;          // Those that test lanes, and are not cold.
};

class StepPricer {
 public:
  StepPricer(const Candidate& candidate, Version& version, const Pressure& pressure)
      : plan_(candidate.plan),
        target_(candidate.target),
        version_(version),
        pressure_(pressure),
        bill_(plan_, version, candidate.prices),
        facts_(plan_.recipes.size()) {
    for (RecipeId id : plan_.recipes.ids()) facts_[id].kind = plan_[id].kind;
    for (const auto [id, kind] : version.overrides) facts_[id].kind = kind;
    if (candidate.options.verify) bill_.listed = &version.priced.emplace();
  }

  void run() {
    Round round;
    add_chain(RegionId::loop, 1, round);
    add_store_forwarding(round);
    if (spills_carried_values()) round.carried += target_.pipeline.forwarding;
    version_.cycles = cycles_of(RegionId::loop, round);
    if (round.guards > 0 && !plan_.has_inner_loops) version_.usual_share = usual_cycles(round) / version_.cycles;
    version_.share_of_memory = (round.work.reads + round.work.writes) / round.work.cycles(target_);
  }

 private:
  struct Facts {
    RecipeKind kind;
    std::uint8_t lengths_read = 0;  // The lengths of piece that it has been made ready in, as bits.
    float ready = 0;                // When its value is there, from the start of the step.
    float after_phi = -1;           // The same from the phis of its loop; negative if it needs none.
    RegionId loop = RegionId::none;
  };

  void add_chain(RegionId region, float share, Round& round) {
    if (plan_[region].kind != RegionKind::Guard && plan_[region].kind != RegionKind::Replicate) loop_ = region;
    const RegionId loop = loop_;
    for (PlanBlockId block = plan_[region].entry;; block = plan_.next_block(block)) {
      for (RecipeId id = plan_[block].first; id != RecipeId::none; id = plan_[id].next) {
        add_recipe(id, share, round);
        if (facts_[id].kind == RecipeKind::RestartIf) return;
      }
      if (block == plan_[region].exit) break;
      add_region(plan_[block].successor, share, round);
      loop_ = loop;
    }
    if (loop != region) return;
    for (RecipeId id : plan_.recipes_in(plan_[region].entry)) {
      if (starts_chain(id)) round.carried = std::max(round.carried, facts_[plan_[id].operands.back()].after_phi);
    }
  }

  void add_region(RegionId id, float share, Round& round) {
    const Region& region = plan_[id];
    if (region.kind == RegionKind::Replicate) {
      add_chain(id, share, round);
    } else if (region.kind == RegionKind::Guard) {
      // Its test runs whenever the code around it does.
      round.branches += share;
      const Work unguarded = round.unguarded;
      add_chain(id, plan_[id].is_cold ? kColdShare : share * kConditionalShare, round);
      if (plan_[id].is_cold || plan_[plan_[plan_.control_of(id)].operands[0]].kind != RecipeKind::AnyLane) return;
      round.unguarded = unguarded;
      ++round.guards;
    } else {
      Round inner;
      add_chain(id, 1, inner);
      // The slowest lane sets the pace of a divergent loop, and its end is never foreseen.
      const float waiting =
          region.is_divergent ? 1 + kWaitingForEachDoubling * std::log2(static_cast<float>(version_.lanes())) : 1;
      const float leaving = region.is_divergent ? target_.pipeline.misprediction : 0;
      const float cycles = region.expected_trips * waiting * cycles_of(id, inner) + leaving;
      round.inner_cycles += region.is_cold ? kColdShare * cycles : cycles;
    }
  }

  /// The more lanes a step has, the likelier it is that one of them needs a guard's work, but the fewer tests they
  /// share. Nothing tells how many will, so this is the geometric mean for a few of them, for some and for many.
  float usual_cycles(const Round& round) const {
    constexpr std::array kDensities{0.002F, 0.05F, 0.5F};
    const float idle = round.unguarded.cycles(target_) + kBranchCycles * round.branches;
    const float guarded = std::max(0.0F, version_.cycles - idle) / kConditionalShare;
    float product = 1;
    for (const float density : kDensities) {
      const float skipped = std::pow(1 - density, static_cast<float>(version_.lanes()));
      const float misses = static_cast<float>(round.guards) * std::min(skipped, 1 - skipped);
      product *= idle + (1 - skipped) * guarded + misses * target_.pipeline.misprediction;
    }
    return std::cbrt(product);
  }

  bool starts_chain(RecipeId id) const {
    const RecipeKind kind = plan_[id].kind;
    return kind == RecipeKind::Reduction || kind == RecipeKind::DelayedLoad ||
           (kind == RecipeKind::InnerPhi && plan_[id].varies());
  }

  void add_recipe(RecipeId id, float share, Round& round) {
    const Recipe& recipe = plan_[id];
    const Behavior& behavior = behavior_of(facts_[id].kind);
    if (recipe.timing == Timing::InColdCode && behavior.carried == nullptr) return;
    bill_.open(id);
    behavior.price(bill_, recipe);
    make_operands_ready(recipe, behavior.operands);

    round.work.add(bill_.work, share);
    round.unguarded.add(bill_.work, share);
    round.branches += share * bill_.branches;
    if (plan_.is_cold(id) && !plan_[loop_].is_cold) return;
    version_.code_size += bill_.code_size;
    round.carried = std::max(round.carried, share * bill_.carried_cycles);
    follow_paths(id, bill_.latency);
  }

  /// What `Step::piece` does for operands that are not there as pieces of the right length. It is done once for each.
  void make_operands_ready(const Recipe& recipe, std::string_view signature) {
    const bool reads_scalars = recipe.kind == RecipeKind::Require || recipe.kind == RecipeKind::SelectedByPosition ||
                               plan_[plan_[recipe.block].parent].kind == RegionKind::Replicate;
    if (!recipe.varies() || reads_scalars) return;
    const int lanes = bill_.lanes_of(recipe);
    for (std::size_t k = 0; k < recipe.operands.size(); ++k) {
      const bool is_scalar = k < signature.size() && (signature[k] == 'u' || signature[k] == 's');
      if (!is_scalar) make_ready(recipe.operands[k], lanes);
    }
    if (recipe.is_masked()) make_ready(recipe.mask, lanes);
  }

  void make_ready(RecipeId id, int lanes) {
    const Recipe& operand = plan_[id];
    if (operand.varies() ? bill_.lanes_of(operand) == lanes : plan_.is_invariant(id)) return;
    if ((facts_[id].lengths_read & lanes) != 0) return;
    facts_[id].lengths_read |= lanes;
    const ir::Type type = operand.element.with_lanes(lanes);
    const int pieces = bill_.lanes * operand.fields / lanes;
    if (operand.varies()) {
      const Op op = !type.is_bool() ? Op::Shuffle : lanes < bill_.lanes_of(operand) ? Op::MaskSlice : Op::MaskJoin;
      bill_.unlisted({op, type}, static_cast<float>(std::abs(pieces - bill_.pieces_of(operand))));
      return;
    }
    bill_.unlisted({Op::Broadcast, type}, 1);
    if (!operand.shape.is_uniform()) bill_.unlisted({Op::Add, type}, static_cast<float>(pieces));
  }

  void follow_paths(RecipeId id, float latency) {
    const Recipe& recipe = plan_[id];
    Facts& facts = facts_[id];
    facts.loop = loop_;
    const auto wait_for = [&](RecipeId operand) {
      const Facts& input = facts_[operand];
      facts.ready = std::max(facts.ready, input.ready);
      if (input.loop == loop_ && input.after_phi >= 0)
        facts.after_phi = std::max(facts.after_phi, input.after_phi + latency);
    };
    std::ranges::for_each(recipe.operands, wait_for);
    if (recipe.is_masked()) wait_for(recipe.mask);
    if (starts_chain(id)) facts.after_phi = latency;
    facts.ready += latency;
    longest_path_ = std::max(longest_path_, facts.ready);
  }

  /// A load of what a recent store wrote gets it from the store buffer, but only if it lies within that one store.
  void add_store_forwarding(Round& round) const {
    // Stores further back than this many registers have retired.
    constexpr int kRecentStores = 8;
    for (const Dependence& dependence : plan_.dependences) {
      const std::int64_t distance = dependence.facts.distance;
      if (dependence.facts.kind != analysis::Dependence::Kind::Distance || distance == 0) continue;
      const RecipeId source = plan_.accesses[distance > 0 ? dependence.first : dependence.second].recipe;
      const RecipeId sink = plan_.accesses[distance > 0 ? dependence.second : dependence.first].recipe;
      if (!has(facts_[source].kind, kWrites) || !has(facts_[sink].kind, kReads)) continue;
      const int lanes = bill_.lanes_of(plan_[source]);
      const std::int64_t apart = std::abs(distance);
      if (apart > std::int64_t{kRecentStores} * lanes) continue;

      const bool fails = apart % lanes != 0;
      const float waiting = fails ? target_.pipeline.failed_forwarding : target_.pipeline.forwarding;
      if (fails) round.work.stalls += 0.5F * waiting * static_cast<float>(bill_.pieces_of(plan_[sink]));
      // If the store needs the load, the two are a recurrence.
      const float between = facts_[source].ready - facts_[sink].ready;
      const auto rounds = static_cast<float>(std::max<std::int64_t>(1, apart / bill_.lanes));
      if (apart >= bill_.lanes && between >= 0) round.carried = std::max(round.carried, (waiting + between) / rounds);
    }
  }

  float registers_wanted() const { return pressure_.vectors * static_cast<float>(version_.uf) + pressure_.shared; }

  /// Where they take half of the registers, one of them is likely to go, and each step then waits for it.
  bool spills_carried_values() const {
    const auto registers = static_cast<float>(target_.vector_registers);
    return registers_wanted() > registers && 2 * pressure_.carried * static_cast<float>(version_.uf) >= registers;
  }

  float spill_cycles(RegionId loop, const Round& round) const {
    const auto parts = static_cast<float>(version_.uf);
    const float wanted = registers_wanted();
    const float vectors = std::max(0.0F, wanted - static_cast<float>(target_.vector_registers));
    const float masks = std::max(0.0F, pressure_.masks * parts - static_cast<float>(target_.mask_registers));
    // What an inner loop spills is read and written again in each round.
    const float moves =
        loop == RegionId::loop ? kMovesPerSpilledVector * vectors : vectors / wanted * round.work.instructions;
    return kSpillCycles * (moves + kMovesPerSpilledMask * masks);
  }

  float cycles_of(RegionId loop, const Round& round) const {
    float busy = round.work.cycles(target_) + kBranchCycles * round.branches + spill_cycles(loop, round);
    if (plan_[loop].is_divergent) busy += kDivergenceCycles;
    if (!plan_.has_inner_loops) {
      // Steps overlap only as far as the scheduler sees, so a long path through a step slows it down.
      const float size = round.work.instructions;
      const double exposed = kShareOfPathExposed * longest_path_ * size / (size + target_.pipeline.scheduler_entries);
      // Not std::hypot, which would make the wheel need glibc 2.35.
      busy = static_cast<float>(std::sqrt(static_cast<double>(busy) * busy + exposed * exposed));
    }
    return std::max(busy, round.carried) + kShareNotOverlapped * std::min(busy, round.carried) + round.inner_cycles;
  }

  const Plan& plan_;
  const Target& target_;
  Version& version_;
  const Pressure& pressure_;
  Bill bill_;
  ir::Table<RecipeId, Facts> facts_;
  RegionId loop_ = RegionId::loop;  // The innermost one being walked.
  float longest_path_ = 0;
};

}  // namespace

void price_step(const Candidate& candidate, Version& version, const Pressure& pressure) {
  StepPricer(candidate, version, pressure).run();
}

float price_setup(const Candidate& candidate, const Version& widest) {
  constexpr float kSkeletonCycles = 5;
  constexpr float kCyclesPerCheck = 1;
  const Plan& plan = candidate.plan;
  Bill bill(plan, widest, candidate.prices);
  float cycles = kSkeletonCycles + kCyclesPerCheck * static_cast<float>(plan.checks.size());
  for (RecipeId id : plan.recipes.ids()) {
    const Recipe& recipe = plan[id];
    if (recipe.block == PlanBlockId::none) continue;
    const Behavior& behavior = behavior_of(recipe.kind);
    if (plan.is_invariant(id)) behavior.price(bill, recipe);
    if (behavior.carried != nullptr) cycles += behavior.carried->setup_cycles(bill, recipe);
  }
  return cycles + bill.work.cycles(candidate.target);
}

float price_recipe(const Candidate& candidate, const Version& version, RecipeId id) {
  const Recipe& recipe = candidate.plan[id];
  const Behavior& behavior = behavior_of(version.kind_of(id, recipe));
  if (recipe.timing == Timing::InColdCode && behavior.carried == nullptr) return 0;
  Bill bill(candidate.plan, version, candidate.prices);
  bill.open(id);
  behavior.price(bill, recipe);
  return bill.work.cycles(candidate.target) + kBranchCycles * bill.branches;
}

}  // namespace lanewise::vplan
