#include "vplan/vectorize.h"

#include <map>

#include "opt/copier.h"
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
      const std::size_t first_block = builder_.function().order.size();
      ir::Values last =
          widen_loop(widening, source, choice.schedule, from, [&](ValueId value) { return mapped(value); });
      attribute_loops(first_block, source_[analyses_.loops[loop].header].source_loop);
      return last;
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

  /// Tells the new loops which of the user's they come from, so that their polls can name it.
  void attribute_loops(std::size_t first_block, std::int32_t source_loop) {
    ir::Function& code = builder_.function();
    for (BlockId id : std::span(code.order).subspan(first_block)) {
      ir::Block& block = code[id];
      const bool is_header = code[block.predecessors[0]].loop_depth < block.loop_depth;
      if (is_header && block.source_loop < 0) block.source_loop = source_loop;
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

}  // namespace

Plan vectorize(opt::Kernel& kernel, const Target& target, const Options& options) {
  const analysis::Analyses& analyses = kernel.analyses();
  Plan plan{.code = empty_like(kernel.function()), .grain = kernel.history.jammed_iterations};
  ir::Builder builder(plan.code);
  RegionBuilder regions(plan, builder);
  const Choices choices(kernel, target, options);
  PlanWriter(analyses, choices, builder, regions, target).copy_function();
  regions.finish();
  for (const Region& region : plan.regions) {
    if (!region.is_in_loop) plan.grain = std::max(plan.grain, region.lanes * region.unroll);
  }
  ir::remove_dead_code(plan.code);
  if (options.verify) verify(plan);
  if (options.explain) {
    plan.remarks = make_remarks(analyses, choices, kernel.history, target);
    plan.recipes = print_recipes(analyses, choices, kernel.history);
  }
  return plan;
}

float estimate_cycles(opt::Kernel& kernel, const Target& target, const Options& options) {
  return Choices(kernel, target, options).cycles();
}

}  // namespace lanewise::vplan
