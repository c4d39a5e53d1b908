#include "vplan/planner.h"

#include "vplan/copier.h"
#include "vplan/lower/lowering.h"
#include "vplan/prepare/prepare.h"
#include "vplan/regions.h"

namespace lanewise::vplan {
namespace {

class PlanWriter : public Copier {
 public:
  PlanWriter(const analysis::Analyses& analyses, ir::Builder& builder, const Target& target)
      : Copier(analyses, builder), lowering_(builder, target) {}

 private:
  ValueId translate(ValueId value) override {
    const ir::Inst& inst = source_[value];
    if (ir::info(inst.op).signature != ir::Signature::IntBinary) return lowering_.emit(with_mapped_args(value));
    return lowering_.emit(with_mapped_args(value), analyses_.ranges[inst.args[0]], analyses_.ranges[inst.args[1]]);
  }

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
  PlanWriter(analyses, builder, target).copy_function();
  regions.finish();
  ir::remove_dead_code(plan.code);
  if (options.verify) verify(plan);
  if (options.explain) {
    for (const ir::SourceLoop& loop : plan.code.info->loops) plan.remarks.push_back({.loop = loop, .reason = "scalar"});
  }
  return plan;
}

}  // namespace lanewise::vplan
