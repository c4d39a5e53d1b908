#include "vplan/planner.h"

#include "vplan/copier.h"
#include "vplan/lower/lowering.h"
#include "vplan/prepare/prepare.h"
#include "vplan/regions.h"
#include "vplan/report/remarks.h"
#include "vplan/widen/loop.h"

namespace lanewise::vplan {
namespace {

/// Copies the kernel into its plan, with vector code ahead of each chosen loop.
class PlanWriter : public Copier {
 public:
  PlanWriter(const analysis::Analyses& analyses, const Choices& choices, ir::Builder& builder, RegionBuilder& regions,
             const Target& target)
      : Copier(analyses, builder), choices_(choices), regions_(regions), target_(target), lowering_(builder, target) {}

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

  ValueId translate(ValueId value) override {
    const ir::Inst& inst = source_[value];
    if (ir::info(inst.op).signature != ir::Signature::IntBinary) return lowering_.emit(with_mapped_args(value));
    return lowering_.emit(with_mapped_args(value), analyses_.ranges[inst.args[0]], analyses_.ranges[inst.args[1]]);
  }

  const Choices& choices_;
  RegionBuilder& regions_;
  const Target& target_;
  Lowering lowering_;
};

}  // namespace

Plan plan_kernel(ir::Function ssa, const Target& target, const Options& options) {
  Prepared prepared = prepare(std::move(ssa), options.verify);
  std::vector<threads::SharedLoop> shared_loops;
  if (options.sharing) shared_loops = threads::share_loops(prepared.function, *options.sharing);
  const analysis::Analyses analyses(prepared.function);
  Plan plan{.code = empty_like(prepared.function), .shared_loops = std::move(shared_loops)};
  ir::Builder builder(plan.code);
  RegionBuilder regions(plan, builder);
  const Choices choices(analyses, target, options);
  PlanWriter(analyses, choices, builder, regions, target).copy_function();
  regions.finish();
  ir::remove_dead_code(plan.code);
  if (options.verify) verify(plan);
  if (options.explain) {
    plan.remarks = make_remarks(analyses, choices, prepared.unrolled, target);
    plan.recipes = print_recipes(analyses, choices);
  }
  return plan;
}

}  // namespace lanewise::vplan
