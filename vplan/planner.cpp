#include "vplan/planner.h"

#include <map>

#include "ir/verifier.h"
#include "opt/copier.h"
#include "opt/nests/reshape.h"
#include "opt/prepare/prepare.h"
#include "vplan/lower/lowering.h"
#include "vplan/regions.h"
#include "vplan/report/remarks.h"
#include "vplan/slp/writer.h"
#include "vplan/widen/loop.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::ValueId;

/// Copies the kernel into its plan, with vector code ahead of each chosen loop.
class PlanWriter : public opt::Copier {
 public:
  PlanWriter(const analysis::Analyses& analyses, const Choices& choices, ir::Builder& builder, RegionBuilder& regions,
             const Target& target)
      : Copier(analyses, builder), choices_(choices), regions_(regions), target_(target), lowering_(builder, target) {
    for (LoopId loop : analyses.loops.all().ids()) {
      if (choices[loop].packs.empty()) continue;
      pack_writers_.try_emplace(loop, source_, choices[loop].packs, builder, lowering_,
                                [this](ValueId value) { return mapped(value); });
    }
  }

 private:
  void copy_loop(LoopId loop, ir::Values initial) override {
    const Choice& choice = choices_[loop];
    if (!choice.is_vectorized) {
      Copier::copy_loop(loop, initial);
      return;
    }
    const SourceLoop source = choices_.source_of(loop);
    const Widening widening{*choice.recipes,       target_, builder_, lowering_, regions_, choice.schedule.lanes,
                            choice.schedule.unroll};
    const auto run_vectors = [&](const ir::Values& from) {
      return widen_loop(widening, source, choice.schedule, from, [&](ValueId value) { return mapped(value); });
    };
    switch (remainder_of(*choice.recipes, source, choice.schedule)) {
      case Remainder::None: copy_iteration(loop, run_vectors(initial), Test::Leave); break;
      case Remainder::Once: Copier::copy_loop(loop, run_vectors(initial)); break;
      case Remainder::Between: {
        const ir::Values phis = open_loop(loop, initial);
        close_loop(phis, copy_iteration(loop, run_vectors(phis)));
        break;
      }
    }
  }

  PackWriter* packs_around(ValueId value) {
    const auto found = pack_writers_.find(analyses_.loops.innermost(source_[value].block));
    return found == pack_writers_.end() ? nullptr : &found->second;
  }

  ValueId phi_input(ValueId phi, ValueId input, std::size_t side) override {
    PackWriter* packs = packs_around(phi);
    const ValueId packed = packs == nullptr ? ValueId::none : packs->phi_input(phi, side);
    return packed == ValueId::none ? mapped(input) : packed;
  }

  ValueId phi_output(ValueId phi, ValueId copy) override {
    PackWriter* packs = packs_around(phi);
    return packs == nullptr ? copy : packs->phi_output(phi, copy);
  }

  ValueId translate(ValueId value) override {
    if (PackWriter* packs = packs_around(value); packs != nullptr && packs->visit(value)) return ValueId::none;
    const ir::Inst& inst = source_[value];
    if (ir::info(inst.op).signature != ir::Signature::IntBinary) return lowering_.emit(with_mapped_args(value));
    return lowering_.emit(with_mapped_args(value), analyses_.ranges[inst.args[0]], analyses_.ranges[inst.args[1]]);
  }

  const Choices& choices_;
  RegionBuilder& regions_;
  const Target& target_;
  Lowering lowering_;
  std::map<LoopId, PackWriter> pack_writers_;
};

std::vector<opt::Reshaping> by_source_loop(const analysis::Analyses& analyses, const opt::Reshapings& reshapings) {
  std::vector<opt::Reshaping> result(analyses.function.info->loops.size());
  for (LoopId loop : reshapings.ids()) {
    const std::int32_t source = analyses.function[analyses.loops[loop].header].source_loop;
    if (source >= 0 && reshapings[loop].kind != opt::Reshaping::Kind::None) result[source] = reshapings[loop];
  }
  return result;
}

/// The most iterations of an outermost loop that are jammed into one.
int jammed_iterations(const analysis::Analyses& analyses, const opt::Reshapings& reshapings) {
  int most = 1;
  for (LoopId loop : reshapings.ids()) {
    const bool is_jammed = reshapings[loop].kind == opt::Reshaping::Kind::Jam;
    if (is_jammed && analyses.loops[loop].parent == LoopId::none) most = std::max(most, reshapings[loop].copies);
  }
  return most;
}

}  // namespace

Plan plan_kernel(ir::Function ssa, const Target& target, const Options& options) {
  opt::Prepared prepared = opt::prepare(std::move(ssa), options.verify);
  std::vector<opt::threads::SharedLoop> shared_loops;
  if (options.sharing) shared_loops = opt::threads::share_loops(prepared.function, *options.sharing);
  std::optional<analysis::Analyses> facts(std::in_place, prepared.function);
  const opt::Reshapings reshapings =
      target.vectorizes && options.force_lanes != 1 ? opt::choose_reshapings(*facts) : opt::Reshapings{};
  const History history{std::move(prepared.unrolled), by_source_loop(*facts, reshapings)};
  const int jammed = jammed_iterations(*facts, reshapings);
  if (reshapings.size() > 0) {
    prepared.function = opt::reshape(*facts, reshapings);
    if (options.verify) ir::verify(prepared.function, ir::Form::Ssa);
    facts.emplace(prepared.function);
  }
  const analysis::Analyses& analyses = *facts;
  Plan plan{.code = empty_like(prepared.function), .shared_loops = std::move(shared_loops), .grain = jammed};
  ir::Builder builder(plan.code);
  RegionBuilder regions(plan, builder);
  const Choices choices(analyses, target, options);
  PlanWriter(analyses, choices, builder, regions, target).copy_function();
  regions.finish();
  for (const Region& region : plan.regions) {
    if (!region.is_in_loop) plan.grain = std::max(plan.grain, region.lanes * region.unroll);
  }
  ir::remove_dead_code(plan.code);
  if (options.verify) verify(plan);
  if (options.explain) {
    plan.remarks = make_remarks(analyses, choices, history, target);
    plan.recipes = print_recipes(analyses, choices, history);
  }
  return plan;
}

}  // namespace lanewise::vplan
