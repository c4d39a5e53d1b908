#include "vplan/transforms/constant_delays.h"

#include <bit>

#include "analysis/aliasing.h"
#include "analysis/recurrences.h"
#include "vplan/recipes/reduction.h"
#include "vplan/transforms/derive.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// A store that is more registers back than this has reached the cache.
constexpr int kMostDelayRegisters = 5;

/// `load` reads what `store` wrote `distance` iterations earlier.
struct Delay {
  RecipeId load;
  RecipeId store;
  int distance;
};

/// Otherwise steps in the middle of the loop may be short.
bool has_whole_steps(const Plan& plan) { return std::ranges::none_of(plan.checks, bounds_step); }

/// Whether an access moves on by one element in each iteration, and is in bounds in the first.
bool is_steady(const Plan& plan, RecipeId id) {
  const Recipe& access = plan[id];
  const analysis::Shape shape = plan[access.index()].shape;
  return plan.is_top_level(id) && !access.is_masked() && access.is_speculable && plan.is_invariant(access.base()) &&
         shape.affine && shape.stride == 1;
}

std::optional<Delay> delay_of(const Candidate& candidate, const Dependence& dependence) {
  const Plan& plan = candidate.plan;
  const analysis::Dependence& facts = dependence.facts;
  if (facts.kind != analysis::Dependence::Kind::Distance || facts.distance == 0) return std::nullopt;
  const int reader = facts.distance > 0 ? dependence.second : dependence.first;
  const Access& load = plan.accesses[reader];
  const Access& store = plan.accesses[facts.distance > 0 ? dependence.first : dependence.second];
  const auto is_load = plan[load.recipe].kind == RecipeKind::Read || plan[load.recipe].kind == RecipeKind::Load;
  const auto is_store = plan[store.recipe].kind == RecipeKind::Write || plan[store.recipe].kind == RecipeKind::Store;
  if (!is_load || !is_store || !is_steady(plan, load.recipe) || !is_steady(plan, store.recipe)) return std::nullopt;

  const std::int64_t distance = std::abs(facts.distance);
  if (distance > kMostDelayRegisters * plan.register_bits / plan[load.recipe].element.bits()) return std::nullopt;
  // The dependence speaks of one dimension, and the two might lie in different rows.
  const ir::Function& function = candidate.source.function;
  const analysis::Element read(function[load.source]);
  if (offset_between(function, read, analysis::Element(function[store.source])) != distance) return std::nullopt;
  const auto involves_load = [&](const Dependence& other) { return other.first == reader || other.second == reader; };
  if (std::ranges::count_if(plan.dependences, involves_load) != 1) return std::nullopt;
  return Delay{load.recipe, store.recipe, static_cast<int>(distance)};
}

class StridedScanFinder {
 public:
  explicit StridedScanFinder(Candidate& candidate) : candidate_(candidate), plan_(candidate.plan) {}

  void try_delay(const Delay& delay) {
    // Another load of what is stored may close another cycle.
    const auto feeds_another_load = [&](const Dependence& other) {
      const std::array ends{plan_.accesses[other.first].recipe, plan_.accesses[other.second].recipe};
      const bool is_other = std::ranges::count(ends, delay.store) == 1 && std::ranges::count(ends, delay.load) == 0;
      return is_other && !other.facts.within_iteration();
    };
    if (std::ranges::any_of(plan_.dependences, feeds_another_load)) return;
    const Recipe load = plan_[delay.load];
    const RecipeId result = plan_[delay.store].stored();
    if (!try_scan(delay.load, result, delay.distance)) return;
    plan_[result].operands.append(load.operands);
    plan_[result].array = load.array;
  }

  /// `oldest` is the phi at the end of the queue.
  void try_queue(RecipeId oldest) {
    int length = 1;
    RecipeId result = plan_[oldest].operands[0];
    for (RecipeId phi = oldest; plan_[result].kind == RecipeKind::Phi; result = plan_[phi].operands[0], ++length) {
      if (result == oldest || sole_user(result) != phi) return;
      phi = result;
    }
    const auto takes_result = [&](const Recipe& recipe) {
      return recipe.kind == RecipeKind::Phi && recipe.operands[0] == result;
    };
    if (std::ranges::count_if(plan_.recipes, takes_result) == 1) try_scan(oldest, result, length);
  }

 private:
  /// None if the loop has no user of it, or several.
  RecipeId sole_user(RecipeId value) const {
    Recipes users;
    for (RecipeId id : plan_.recipes_in(RegionId::loop)) {
      for (RecipeId operand : plan_[id].operands) {
        if (operand == value) users.push_back(id);
      }
    }
    return users.size() == 1 ? users[0] : kNoRecipe;
  }

  bool try_scan(RecipeId earlier, RecipeId result, int stride) {
    constexpr std::size_t kMostLinks = 8;
    const ir::Type type = plan_[result].element;
    // At half a register, a scan has no round left to gain by.
    const auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(stride)));
    if (stride < 2 || type.is_bool() || lanes > plan_.max_lanes || 2 * lanes * type.bits() > plan_.register_bits)
      return false;

    ir::Values links{Candidate::instruction_for(earlier)};
    for (RecipeId link = earlier; link != result;) {
      link = sole_user(link);
      if (link == kNoRecipe || links.size() > kMostLinks || !is_fold(link)) return false;
      links.push_back(Candidate::instruction_for(link));
    }
    const std::optional<analysis::Scan> scan = analysis::as_scan(candidate_.body.function, links);
    if (!scan || scan->needs_fast || (type.is_float() && scan->op != Op::FAdd) || links.size() == 1) return false;

    Deriver derive(plan_, result);
    RecipeId offset = plan_.add_constant(type, neutral_element(scan->op, type));
    for (std::size_t k = 1; k < links.size(); ++k) {
      const Recipe link = plan_[Candidate::recipe_for(links[k])];
      const RecipeId term = link.operands[link.operands[0] == Candidate::recipe_for(links[k - 1]) ? 1 : 0];
      offset = k == 1 && link.op == scan->op ? term : derive.binary(link.op, offset, term);
    }
    Recipe& recipe = plan_[result];
    recipe.kind = RecipeKind::StridedScan;
    recipe.op = scan->op;
    recipe.operands = {offset};
    recipe.imm = stride;
    return true;
  }

  /// Whether a recipe is still the operation of two operands that the body has in its place.
  bool is_fold(RecipeId id) const {
    const bool is_in_body = candidate_.body.function.insts.contains(Candidate::instruction_for(id));
    return is_in_body && plan_[id].kind == RecipeKind::Widen && plan_[id].operands.size() == 2 &&
           plan_.is_top_level(id);
  }

  Candidate& candidate_;
  Plan& plan_;
};

}  // namespace

Obstacle form_strided_scans(Candidate& candidate) {
  constexpr std::size_t kMostPhis = 32;
  Plan& plan = candidate.plan;
  if (!has_whole_steps(plan)) return {};
  StridedScanFinder finder(candidate);
  for (const Dependence& dependence : plan.dependences) {
    if (const auto delay = delay_of(candidate, dependence)) finder.try_delay(*delay);
  }
  if (plan.live_outs.size() > kMostPhis) return {};
  const auto is_phi = [&](RecipeId id) { return plan[id].kind == RecipeKind::Phi; };
  for (RecipeId live_out : plan.live_outs) {
    if (plan[live_out].operands.empty()) continue;
    const RecipeId phi = plan[live_out].operands[0];
    if (is_phi(phi) && is_phi(plan[phi].operands[0])) finder.try_queue(phi);
  }
  return {};
}

Obstacle delay_loads(Candidate& candidate) {
  Plan& plan = candidate.plan;
  if (!has_whole_steps(plan)) return {};
  for (const Dependence& dependence : plan.dependences) {
    const std::optional<Delay> delay = delay_of(candidate, dependence);
    if (!delay) continue;
    const RecipeId stored = plan[delay->store].stored();
    Recipe& load = plan[delay->load];
    load.kind = RecipeKind::DelayedLoad;
    load.operands.push_back(stored);
    load.imm = delay->distance;
  }
  return {};
}

}  // namespace lanewise::vplan
