#include "frontend/lower.h"

#include "frontend/frame_layout.h"
#include "frontend/walk/lowerer.h"

namespace lanewise::frontend {

Lowerer::Lowerer(LoweredKernel& result, const dsl::Function& kernel, const Variant& variant)
    : kernel_(kernel), variant_(variant), emit_(result, kernel, variant.interruptible), memory_(emit_) {
  stack_.reserve(16);
  slots_.reserve(kernel.symbol_count + 32);
}

void Lowerer::run() {
  const FrameLayout layout = lay_out_frame(kernel_);
  externs_slot_ = layout.externs;
  Activation activation{.function = kernel_, .first_slot = 0, .held = 0, .exit = Merge(emit_)};
  active_ = &activation;
  slots_.resize(kernel_.symbol_count);
  emit_.set_fast(kernel_.fast);
  emit_.set_line(kernel_.position.line);

  bind_kernel_parameters(layout.parameters);
  run_body();
  int result_slot = layout.results;
  for (ValueId result : activation.results) emit_.op(ir::Op::Result, ir::kVoid, {result}, result_slot++);
  emit_.finish();
  emit_.charge(kernel_.position);
  active_ = nullptr;
}

LoweredKernel lower(const dsl::Function& kernel, const Variant& variant) {
  LoweredKernel result;
  Lowerer(result, kernel, variant).run();
  ir::remove_dead_code(result.function);
  return result;
}

}  // namespace lanewise::frontend
