#include "opt/scalar/early_loads.h"

namespace lanewise::opt {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;

namespace {

/// `out` is a builder or an editor.
template <class Emitter>
void mask_by_bounds(Emitter& out, ir::Inst& load) {
  ValueId mask = out.boolean(true);
  for (ValueId chain = load.args[1]; out[chain].op == Op::Subscript; chain = out[chain].args[0]) {
    const ir::Inst link = out[chain];
    mask = out.binary(Op::And, mask, out.binary(Op::ULt, link.args[1], link.args[3]));
  }
  load.args[load.arg_count++] = mask;
}

}  // namespace

void drop_true_mask(const ir::Function& function, ir::Inst& access) {
  if (is_plain_access(access) || function.constant(access.args[access.arg_count - 1]) != 1) return;
  access.args[--access.arg_count] = ValueId::none;
}

void mask_unless_in_bounds(Kernel& kernel, ValueId access, LoopId loop, ir::Builder& builder, ir::Inst& load) {
  const analysis::Analyses& analyses = kernel.analyses();
  const ValueId index = kernel.function()[access].args[1];
  const bool is_same_element = analyses.evolution.is_invariant(index, loop);
  if (is_same_element && kernel.prover().in_bounds(index, analyses.loops[loop].preheader)) return;
  mask_by_bounds(builder, load);
  drop_true_mask(builder.function(), load);
}

ValueId emit_early_load(Editor& editor, ValueId access, ValueId index, bool is_in_bounds) {
  const ir::Inst like = editor[access];
  ir::Inst load{.op = Op::Load, .array = like.array, .line = like.line, .spelling = like.spelling};
  load.type = like.op == Op::Load ? like.type : editor[like.args[2]].type;
  editor.function().set_args(load, std::array{like.args[0], index});
  if (!is_in_bounds) mask_by_bounds(editor, load);
  return editor.emit(load);
}

}  // namespace lanewise::opt
