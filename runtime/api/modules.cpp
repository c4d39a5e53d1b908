// The C API that makes modules and lists their kernels.

#include <memory>
#include <vector>

#include "dsl/text.h"
#include "runtime/compile/batch.h"
#include "runtime/compile/expression.h"
#include "runtime/compile/scope.h"
#include "runtime/kernel.h"

using namespace lanewise;
using namespace lanewise::runtime;

struct lw_module {  // NOLINT(readability-identifier-naming): named by the C API
  const ir::TimeLimit::Clock::time_point start = ir::TimeLimit::Clock::now();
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

  void add(const dsl::Function& function, std::vector<frontend::KnownValue> known,
           std::shared_ptr<const dsl::Arena> tree = {}) {
    kernels.push_back(std::make_unique<lw_kernel>(*unit, function, std::move(known), std::move(tree)));
  }

  /// For a module of one kernel that is made from this one.
  void share_program_of(const lw_kernel* kernel) {
    require(kernel, "the kernel");
    unit = kernel->unit.shared_from_this();
    warnings = Diagnostics(unit->program.diagnostics, unit->source);
  }

  void compile() {
    unit->require_runnable();
    const ir::TimeLimit limit(unit->end_of_compiling(start));  // One for all the kernels.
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

ProgramText formula_of(const char* expression, size_t length, const lw_operand* operands, size_t operand_count) {
  const std::span<const lw_operand> given = list_of(operands, operand_count, "the list of operands");
  return {text_of(expression, length), read_operands(given)};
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

lw_error* lw_check_expression(const char* expression, size_t length, const lw_operand* operands, size_t operand_count,
                              const lw_options* options, lw_module** module) {
  return make_module(module, [&](lw_module& made) {
    made.load(formula_of(expression, length, operands, operand_count), copy_of(options));
  });
}

lw_error* lw_compile_expression(const char* expression, size_t length, const lw_operand* operands, size_t operand_count,
                                const lw_options* options, lw_module** module) {
  return make_module(module, [&](lw_module& made) {
    made.load(formula_of(expression, length, operands, operand_count), copy_of(options));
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
    made.share_program_of(kernel);
    made.add(kernel->function, runtime::bind(*kernel, list_of(bindings, binding_count, "the list of bindings")),
             kernel->tree);
    made.compile();
  });
}

lw_error* lw_kernel_batch(const lw_kernel* kernel, const int32_t* flags, size_t flag_count, lw_module** module) {
  return make_module(module, [&](lw_module& made) {
    made.share_program_of(kernel);
    const std::vector<dsl::Batched> batched =
        read_batch_flags(*kernel, list_of(flags, flag_count, "the list of flags"));
    const auto tree = std::make_shared<dsl::Arena>();
    made.add(dsl::batch_of(kernel->function, batched, *tree), {}, tree);
  });
}

lw_error* lw_kernel_instantiate(const lw_kernel* kernel, const int32_t* types, size_t type_count,
                                const lw_kernel** instance) {
  return guard([&] {
    require(static_cast<const void*>(instance), "the place for the instance");
    *instance = nullptr;
    require(kernel, "the kernel");
    const std::size_t wanted = kernel->function.type_variables.size();
    if (type_count != wanted) {
      throw Error(LW_ERROR_USAGE, dsl::concat(dsl::quoted(kernel->signature.get().text), " needs ",
                                              dsl::counted(wanted, "type"), ", not ", type_count));
    }
    ir::SmallVector<dsl::Type, dsl::kMaxTypeVariables> own;
    for (const int32_t type : list_of(types, type_count, "the list of types")) {
      if (lw_type_size(type) == 0) throw Error(LW_ERROR_USAGE, dsl::concat(type, " is not an lw_type"));
      own.push_back(static_cast<dsl::Type>(type));
    }
    *instance = kernel->is_generic() ? &kernel->instance(own) : kernel;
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
