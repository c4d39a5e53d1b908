#include "frontend/lower.h"

#include "frontend/frame_layout.h"
#include "frontend/walk/lowerer.h"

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

}  // namespace

Lowerer::Lowerer(LoweredKernel& result, const dsl::Function& kernel, const Variant& variant)
    : kernel_(kernel), variant_(variant), emit_(result, kernel, variant.interruptible), memory_(emit_) {
  stack_.reserve(16);
  slots_.reserve(kernel.symbol_count + 32);
}

void Lowerer::run() {
  const FrameLayout layout = lay_out_frame(kernel_);
  externs_slot_ = layout.externs;
  emit_.info().slots = slot_names(kernel_, layout);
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
