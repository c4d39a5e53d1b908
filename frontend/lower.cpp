#include "frontend/lower.h"

#include "frontend/emit/storage.h"
#include "frontend/frame_layout.h"
#include "frontend/walk/calls.h"
#include "frontend/walk/parameters.h"

namespace lanewise::frontend {
namespace {

std::vector<std::string> slot_names(const dsl::Function& kernel, const FrameLayout& layout) {
  std::vector<std::string> names(layout.results);
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const dsl::Parameter& parameter = kernel.parameters[i];
    int slot = layout.parameters[i];
    names[slot] = parameter.symbol->name;
    for (const dsl::Dimension& dimension : parameter.dimensions) names[++slot] = dimension.text;
  }
  return names;
}

/// A statement may be fused in one inlined copy and not in another, or hold a reduction. Remarks then speak of its
/// loop.
void forget_partial_fusions(const ir::Function& function, ir::KernelInfo& info) {
  for (ir::BlockId block : function.order) {
    if (function[block].source_loop >= 0) info.loops[function[block].source_loop].fused_into = -1;
  }
}

}  // namespace

LoweredKernel lower(const dsl::Function& kernel, const Variant& variant) {
  LoweredKernel result;
  Context context(result, kernel, variant);
  Emitter& emit = context.emit;
  const FrameLayout layout = lay_out_frame(kernel);
  context.externs_slot = layout.externs;
  emit.info().slots = slot_names(kernel, layout);
  emit.set_fast(kernel.fast);
  emit.set_line(kernel.position.line);

  Activation activation(context, kernel);
  bind_kernel_parameters(context, layout.parameters);
  lower_body(context);
  int result_slot = layout.results;
  for (std::size_t k = 0; k < kernel.results.size(); ++k) {
    const dsl::Type type = kernel.results[k];
    const ValueId value = dsl::is_half(type) ? to_storage(emit, type, activation.results[k]) : activation.results[k];
    emit.op(ir::Op::Result, ir::kVoid, {value}, result_slot++);
  }
  emit.finish();
  emit.charge(kernel.position);

  result.window_slots = context.window_slots;
  forget_partial_fusions(result.function, emit.info());
  ir::remove_dead_code(result.function);
  return result;
}

}  // namespace lanewise::frontend
