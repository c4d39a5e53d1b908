#include "runtime/compile/unit.h"

#include <algorithm>

#include "dsl/text.h"
#include "runtime/process/cores.h"

namespace lanewise::runtime {
namespace {

dsl::Program check_program(const ProgramText& text, const Options& options) {
  dsl::Program program = text.operands ? dsl::check_formula(text.text, *text.operands)
                         : text.generic_kernel.empty()
                             ? dsl::check(text.text, options.traps)
                             : dsl::check_instance(text.text, options.traps, text.generic_kernel, text.types);
  if (!program.ok) throw Error(LW_ERROR_PROGRAM, std::move(program.diagnostics), {text.text, options.file_name});
  return program;
}

bool has_declared_types(const HostFunction& given, const dsl::Function& declared) {
  const auto same = [](std::int32_t a, dsl::Type b) { return a == static_cast<std::int32_t>(b); };
  const auto type_of = [](const dsl::Parameter& parameter) { return parameter.symbol->type; };
  return declared.results.size() == 1 && same(given.result_type, declared.results[0]) &&
         std::ranges::equal(given.parameter_types, declared.parameters, same, {}, type_of);
}

std::string types_of(const HostFunction& function) {
  std::string list;
  for (const std::int32_t type : function.parameter_types) {
    list += dsl::concat(list.empty() ? "" : ", ", lw_type_name(type));
  }
  return dsl::concat("(", list, ") -> ", lw_type_name(function.result_type));
}

}  // namespace

Unit::Unit(const ProgramText& text, Options given)
    : options(std::move(given)),
      is_formula(text.operands.has_value()),
      program(check_program(text, options)),
      source{program.source, options.file_name},
      target(options.target == TargetName::Auto ? host_target() : options.target) {
  if (options.threads == 0) options.threads = default_thread_count();

  for (const dsl::Function* declared : program.externs) {
    const auto provided = std::ranges::find(options.functions, declared->name, &HostFunction::name);
    const bool found = provided != options.functions.end();
    if (found && !has_declared_types(*provided, *declared)) {
      const std::string message = dsl::concat("the host provides ", dsl::quoted(declared->name), " as ",
                                              types_of(*provided), ", which is not how it is declared");
      throw Error(LW_ERROR_PROGRAM, dsl::Diagnostic{.position = declared->position, .message = message}, source);
    }
    externs.push_back(found ? provided->address : nullptr);
  }
}

void Unit::require_runnable() const {
  if (!host_runs(target) && !options.emulator) {
    throw Error(LW_ERROR_TARGET, dsl::concat("this CPU cannot run the target ", dsl::quoted(name_of(target)),
                                             "; the best that it runs is ", dsl::quoted(name_of(host_target()))));
  }
  for (const dsl::Function* declared : program.externs) {
    if (externs[declared->extern_index] != nullptr) continue;
    const dsl::Diagnostic missing{.position = declared->position,
                                  .message = "the host provides no function " + dsl::quoted(declared->name),
                                  .hint = "add it to the options, with `lw_options_add_function` in C"};
    throw Error(LW_ERROR_PROGRAM, missing, source);
  }
}

std::optional<ir::TimeLimit::Clock::time_point> Unit::end_of_compiling(ir::TimeLimit::Clock::time_point start) const {
  // A timeout that is meant for short calls must not refuse an ordinary kernel on a busy machine.
  constexpr std::chrono::milliseconds kLeastTime{100};
  if (options.timeout.count() == 0) return std::nullopt;
  return start + std::max(options.timeout, kLeastTime);
}

jit::Target Unit::machine() const {
  return jit::make_target(machine_of(target), options.tuning, options.emulator != nullptr);
}

}  // namespace lanewise::runtime
