// The C API that makes modules and lists their kernels.

#include <memory>
#include <vector>

#include "runtime/compile/expression.h"
#include "runtime/compile/scope.h"
#include "runtime/kernel.h"

using namespace lanewise;
using namespace lanewise::runtime;

struct lw_module {  // NOLINT(readability-identifier-naming): named by the C API
  Phases phases;
  std::shared_ptr<const Unit> unit;
  Diagnostics warnings;
  std::vector<std::unique_ptr<const lw_kernel>> kernels;

  void load(const ProgramText& text, Options options) {
    unit = std::make_shared<Unit>(text, std::move(options));
    warnings = Diagnostics(unit->program.diagnostics, unit->source);
    for (const dsl::Function* function : unit->program.kernels) add(*function, {});
    phases.lap("check");
  }

  void add(const dsl::Function& function, std::vector<frontend::KnownValue> known) {
    kernels.push_back(std::make_unique<lw_kernel>(*unit, function, std::move(known)));
  }

  void compile() {
    unit->require_runnable();
    for (const auto& kernel : kernels) kernel->prepare(phases);
  }
};

namespace {

template <class Fill>
lw_error* make_module(lw_module** result, Fill fill) {
  const CompileScope scope;
  return guard([&] {
    require(static_cast<const void*>(result), "the place for the module");
    *result = nullptr;
    auto module = std::make_unique<lw_module>();
    fill(*module);
    *result = module.release();
  });
}

std::string_view text_of(const char* source, size_t length) {
  return {list_of(source, length, "the source").data(), length};
}

Options copy_of(const Options* options) { return options != nullptr ? *options : Options(); }

}  // namespace

lw_error* lw_check(const char* source, size_t length, const lw_options* options, lw_module** module) {
  return make_module(module, [&](lw_module& made) { made.load({text_of(source, length)}, copy_of(options)); });
}

lw_error* lw_compile(const char* source, size_t length, const lw_options* options, lw_module** module) {
  return make_module(module, [&](lw_module& made) {
    made.load({text_of(source, length)}, copy_of(options));
    made.compile();
  });
}

lw_error* lw_compile_expression(const char* expression, size_t length, const lw_operand* operands, size_t operand_count,
                                const lw_options* options, lw_module** module) {
  return make_module(module, [&](lw_module& made) {
    const std::span<const lw_operand> given = list_of(operands, operand_count, "the list of operands");
    made.load({text_of(expression, length), read_operands(given)}, copy_of(options));
    made.compile();
  });
}

int lw_expression_uses(const char* expression, size_t length, const char* name) {
  if (expression == nullptr || name == nullptr) return 0;
  return dsl::formula::mentions({expression, length}, name) ? 1 : 0;
}

lw_error* lw_kernel_specialize(const lw_kernel* kernel, const lw_binding* bindings, size_t binding_count,
                               lw_module** module) {
  return make_module(module, [&](lw_module& made) {
    require(kernel, "the kernel");
    made.unit = kernel->unit.shared_from_this();
    made.warnings = Diagnostics(made.unit->program.diagnostics, made.unit->source);
    made.add(kernel->function, runtime::bind(*kernel, list_of(bindings, binding_count, "the list of bindings")));
    made.compile();
  });
}

void lw_module_free(lw_module* module) { delete module; }

const lw_kernel* lw_module_kernel(const lw_module* module, const char* name) {
  if (module == nullptr || name == nullptr) return nullptr;
  for (const auto& kernel : module->kernels) {
    if (kernel->function.name == name) return kernel.get();
  }
  return nullptr;
}

size_t lw_module_kernel_count(const lw_module* module) { return module->kernels.size(); }

const lw_kernel* lw_module_kernel_at(const lw_module* module, size_t index) {
  return index < module->kernels.size() ? module->kernels[index].get() : nullptr;
}

const char* lw_module_target(const lw_module* module) { return name_of(module->unit->target); }

const lw_diagnostic* lw_module_warnings(const lw_module* module, size_t* count) {
  return hand_out(module->warnings.list(), count);
}

const lw_phase* lw_module_phases(const lw_module* module, size_t* count) {
  return hand_out(module->phases.list(), count);
}

const lw_signature* lw_kernel_signature(const lw_kernel* kernel) { return &kernel->signature.get(); }
