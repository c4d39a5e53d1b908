#include "vplan/transforms/legalize.h"

#include <bit>

#include "vplan/cost/bill.h"
#include "vplan/recipes/behavior.h"
#include "vplan/recipes/by_lanes.h"
#include "vplan/recipes/division.h"
#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Type;
using Role = Version::Role;

/// Members times lanes. More straight code than this takes too long to compile.
constexpr int kLargestUnrolled = 130;

class Legalizer {
 public:
  Legalizer(const Candidate& candidate, Version& version, bool uses_reciprocals)
      : plan_(candidate.plan),
        target_(candidate.target),
        version_(version),
        bill_(plan_, version, candidate.prices),
        uses_reciprocals_(uses_reciprocals),
        may_restart_(version.role == Role::Main && version.uf > 1) {}

  void run() {
    RegionId inner_loop = RegionId::none;
    for (RecipeId id : plan_.recipes_in(RegionId::loop)) {
      // In an inner loop, what comes later in one round comes before the next.
      if (const RegionId loop = plan_.inner_loop_of(id);
          loop != std::exchange(inner_loop, loop) && loop != RegionId::none) {
        may_restart_ &=
            std::ranges::none_of(plan_.recipes_in(loop), [&](RecipeId other) { return writes(plan_[other]); });
      }
      const RecipeKind kind = kind_for(id);
      if (kind != plan_[id].kind) version_.overrides.push_back({id, kind});
      // A guard that restarts does nothing, so the step can still be abandoned after it.
      const bool is_skipped = restarting_guard_ != RegionId::none && holds(restarting_guard_, id);
      if (!is_skipped && kind != RecipeKind::AddPartialInRegisters && writes(plan_[id])) may_restart_ = false;
    }
  }

 private:
  struct Readers {
    int all = 0;
    int fields = 0;
  };

  static bool writes(const Recipe& recipe) {
    return has(recipe.kind, kWrites) || (recipe.kind == RecipeKind::ReplicatedEffect && recipe.op != Op::Require);
  }

  bool holds(RegionId outer, RecipeId id) const {
    RegionId region = plan_.region_of(id);
    while (region != RegionId::none && region != outer) region = plan_[region].parent;
    return region == outer;
  }

  /// Whether a recipe will be given masks, its own or those of the step.
  bool is_under_mask(const Recipe& recipe) const { return recipe.is_masked() || version_.is_masked; }

  RecipeKind kind_for(RecipeId id) {
    const Recipe& recipe = plan_[id];
    switch (recipe.kind) {
      case RecipeKind::Load: return can_mask(recipe, Op::Load) ? recipe.kind : unmaskable_load(recipe);
      case RecipeKind::ReverseLoad: return can_mask(recipe, Op::Load) ? recipe.kind : RecipeKind::ScalarizedLoad;
      case RecipeKind::Store: return can_mask(recipe, Op::Store) ? recipe.kind : unmaskable_store(id);
      case RecipeKind::ReverseStore: return can_mask(recipe, Op::Store) ? recipe.kind : scalarized_store(id);
      case RecipeKind::Scatter: return scatter(id);
      case RecipeKind::ScalarizedStore: return scalarized_store(id);
      case RecipeKind::CompressStore: return compress(id);
      case RecipeKind::Gather: return gather(id);
      case RecipeKind::InterleavedLoad: return transposes_load(id) ? RecipeKind::TransposingLoad : recipe.kind;
      case RecipeKind::Field: return transposes_load(recipe.operands[0]) ? RecipeKind::Column : recipe.kind;
      case RecipeKind::InterleavedStore: return transposes_store(recipe) ? RecipeKind::TransposingStore : recipe.kind;
      case RecipeKind::EachLane:
      case RecipeKind::EachSetLane: return lane_walk(id);
      case RecipeKind::AddPartial: return holds_partial_sums() ? RecipeKind::AddPartialInRegisters : recipe.kind;
      case RecipeKind::Require: return may_restart_ ? RecipeKind::RequireOrRestart : recipe.kind;
      case RecipeKind::EnterIf: return guard_entry(id);
      case RecipeKind::Widen: return arithmetic(id);
      default: return recipe.kind;
    }
  }

  bool can_mask(const Recipe& access, Op op) const {
    return !is_under_mask(access) || target_.supports({op, bill_.type_of(access), {}, true});
  }

  float cycles_as(RecipeId id, RecipeKind kind) {
    bill_.open(id);
    behavior_of(kind).price(bill_, plan_[id]);
    return bill_.work.cycles(target_);
  }

  RecipeKind cheaper_of(RecipeId id, RecipeKind usual, RecipeKind other) {
    return cycles_as(id, other) < cycles_as(id, usual) ? other : usual;
  }

  /// Lanes that are read one by one had better be loaded so.
  RecipeKind unmaskable_load(const Recipe& load) const {
    return is_in_flat_array(plan_, load) && load.is_read_as_vectors ? RecipeKind::PartialLoad
                                                                    : RecipeKind::ScalarizedLoad;
  }

  RecipeKind unmaskable_store(RecipeId id) {
    const int lanes = version_.lanes();
    const bool fits_register =
        std::has_single_bit(static_cast<unsigned>(lanes)) && lanes * plan_[id].element.bits() <= plan_.register_bits;
    return fits_register && !plan_[id].is_masked() ? RecipeKind::PartialStore : scalarized_store(id);
  }

  RecipeKind scalarized_store(RecipeId id) {
    if (version_.is_masked || version_.lanes() > kLanesInWord) return RecipeKind::ScalarizedStore;
    return cheaper_of(id, RecipeKind::ScalarizedStore, RecipeKind::UnrolledStore);
  }

  RecipeKind compress(RecipeId id) {
    const Type type = bill_.type_of(plan_[id]);
    if (!target_.supports({Op::Compress, type}) || !target_.supports({Op::Store, type, {}, true})) {
      return RecipeKind::OverlappedCompress;
    }
    return cheaper_of(id, RecipeKind::CompressStore, RecipeKind::OverlappedCompress);
  }

  RecipeKind lane_walk(RecipeId control) {
    const RecipeKind loop = plan_[control].kind;
    const auto members = static_cast<int>(plan_.recipes_in(plan_[control].block).size()) - 1;
    if (version_.is_masked || plan_.is_cold(control) || members * version_.lanes() > kLargestUnrolled) return loop;
    return cheaper_of(control, loop, RecipeKind::UnrolledLanes);
  }

  bool has_instruction(const Recipe& access, Op op) const {
    const Type type = bill_.type_of(access);
    const Type indices = type.with_element(plan_[access.index()].element);
    return access.scale == type.lane_bytes() && target_.supports({op, type, indices, is_under_mask(access)});
  }

  /// The first of a bundle chooses for all.
  RecipeKind gather(RecipeId id) {
    if (!starts_bundle(plan_, id)) return kind_of_bundle_;
    kind_of_bundle_ = RecipeKind::GatherByLoads;
    float by_instructions = 0;
    for (RecipeId member : bundle_from(plan_, id)) {
      if (!has_instruction(plan_[member], Op::Gather)) return kind_of_bundle_;
      by_instructions += cycles_as(member, RecipeKind::Gather);
    }
    if (by_instructions <= cycles_as(id, RecipeKind::GatherByLoads)) kind_of_bundle_ = RecipeKind::Gather;
    return kind_of_bundle_;
  }

  RecipeKind scatter(RecipeId id) {
    const bool is_supported = has_instruction(plan_[id], Op::Scatter);
    if (is_under_mask(plan_[id])) return is_supported ? RecipeKind::Scatter : scalarized_store(id);
    return is_supported ? cheaper_of(id, RecipeKind::Scatter, RecipeKind::ScatterByStores)
                        : RecipeKind::ScatterByStores;
  }

  /// With two fields, picking each out takes as few shuffles.
  bool suits_transposing(const Recipe& group) const {
    const bool is_whole = std::popcount(static_cast<std::uint64_t>(group.imm)) == group.fields;
    return is_whole && (group.fields == 4 || group.fields == 8) && bill_.lanes_of(group) >= group.fields;
  }

  bool transposes_store(const Recipe& group) const { return suits_transposing(group) && !group.is_masked(); }

  /// Only if all its fields are wanted, and nothing wants the records as they were.
  bool transposes_load(RecipeId group) {
    if (!suits_transposing(plan_[group])) return false;
    if (readers_.size() == 0) count_readers();
    return readers_[group].all == plan_[group].fields && readers_[group].fields == plan_[group].fields;
  }

  void count_readers() {
    readers_ = ir::Table<RecipeId, Readers>(plan_.recipes.size());
    for (RecipeId id : plan_.recipes_in(RegionId::top)) {
      for (RecipeId operand : plan_[id].operands) {
        ++readers_[operand].all;
        if (plan_[id].kind == RecipeKind::Field) ++readers_[operand].fields;
      }
    }
  }

  bool holds_partial_sums() const {
    return version_.role == Role::Main && covers_partial_sums(plan_, version_.lanes());
  }

  RecipeKind guard_entry(RecipeId control) {
    const RegionId guard = plan_.region_of(control);
    const bool is_rare = plan_[guard].is_cold && !plan_[plan_[guard].parent].is_cold;
    if (!may_restart_ || !is_rare) return RecipeKind::EnterIf;
    restarting_guard_ = guard;
    return RecipeKind::RestartIf;
  }

  RecipeKind arithmetic(RecipeId id) {
    const Recipe& recipe = plan_[id];
    if (recipe.timing != Timing::InPlace || plan_.is_cold(id)) return RecipeKind::Widen;
    // An inexact quotient must be the same in every version, since an address decides which steps are masked.
    if (uses_reciprocals_ && (recipe.is_fast() || !version_.is_masked) && has_invariant_divisor(plan_, id)) {
      return RecipeKind::ReciprocalDivide;
    }
    const bool converts_to_wide = recipe.op == Op::FToS && recipe.element == ir::kI64;
    if (!converts_to_wide || version_.is_masked) return RecipeKind::Widen;
    return cheaper_of(id, RecipeKind::Widen, RecipeKind::SmallConvert);
  }

  const Plan& plan_;
  const Target& target_;
  Version& version_;
  Bill bill_;
  bool uses_reciprocals_;
  bool may_restart_;  // So far in the step.
  RecipeKind kind_of_bundle_ = RecipeKind::Gather;
  RegionId restarting_guard_ = RegionId::none;
  ir::Table<RecipeId, Readers> readers_;  // Counted when first needed.
};

}  // namespace

void legalize(const Candidate& candidate, Version& version, bool uses_reciprocals) {
  Legalizer(candidate, version, uses_reciprocals).run();
}

bool has_invariant_divisor(const Plan& plan, RecipeId id) {
  const Recipe& recipe = plan[id];
  return recipe.kind == RecipeKind::Widen && recipe.op == Op::FDiv && recipe.timing == Timing::InPlace &&
         plan.is_invariant(recipe.operands[1]) && plan.inner_loop_of(id) == RegionId::none && !plan.is_cold(id) &&
         may_use_reciprocal(plan, recipe);
}

bool covers_partial_sums(const Plan& plan, int lanes) {
  return !plan.checks.any_of<check::Phase>([&](const check::Phase& phase) { return lanes % phase.period != 0; });
}

}  // namespace lanewise::vplan
