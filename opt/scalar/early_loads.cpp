#include "opt/scalar/early_loads.h"

namespace lanewise::opt {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;

void mask_unless_in_bounds(Kernel& kernel, ValueId access, LoopId loop, ir::Builder& builder, ir::Inst& load) {
  const analysis::Analyses& analyses = kernel.analyses();
  const ValueId index = kernel.function()[access].args[1];
  const bool is_same_element = analyses.evolution.is_invariant(index, loop);
  if (is_same_element && kernel.prover().in_bounds(index, analyses.loops[loop].preheader)) return;
  ValueId mask = builder.boolean(true);
  for (ValueId chain = load.args[1]; builder[chain].op == Op::Subscript; chain = builder[chain].args[0]) {
    const ir::Inst link = builder[chain];
    mask = builder.binary(Op::And, mask, builder.binary(Op::ULt, link.args[1], link.args[3]));
  }
  if (builder.function().constant(mask) != 1) load.args[load.arg_count++] = mask;
}

ValueId emit_early_load(Kernel& kernel, ValueId access, LoopId loop, ir::Builder& builder, ValueId base,
                        ValueId index) {
  const ir::Inst& like = kernel.function()[access];
  ir::Inst load{.op = Op::Load, .array = like.array, .spelling = like.spelling};
  load.type = like.op == Op::Load ? like.type : kernel.function()[like.args[2]].type;
  builder.function().set_args(load, std::array{base, index});
  builder.set_line(like.line);
  mask_unless_in_bounds(kernel, access, loop, builder, load);
  return builder.emit(load);
}

}  // namespace lanewise::opt
