// The C API for the library itself, types, errors and options.

#include <new>

#include "dsl/limits.h"
#include "dsl/type.h"
#include "runtime/error.h"
#include "runtime/options.h"

using namespace lanewise;
using namespace lanewise::runtime;

static_assert(static_cast<int>(dsl::Type::Bit) == LW_BIT &&
              static_cast<int>(dsl::Type::FirstVariable) == LW_TYPE_VARIABLE && dsl::kMaxRank == LW_MAX_RANK);

const char* lw_version(void) { return LANEWISE_VERSION; }
const char* lw_host_target(void) { return name_of(host_target()); }

int lw_host_supports(const char* target) {
  const auto named = target != nullptr ? target_named(target) : std::nullopt;
  return named && host_runs(*named) ? 1 : 0;
}

size_t lw_type_size(int32_t type) {
  return type >= LW_BOOL && type <= LW_BIT ? dsl::size_of(static_cast<dsl::Type>(type)) : 0;
}

const char* lw_type_name(int32_t type) {
  // The names are literals, so they are terminated.
  return lw_type_size(type) != 0 ? dsl::name_of(static_cast<dsl::Type>(type)).data() : nullptr;
}

const char* lw_error_message(const lw_error* error) { return error->message.c_str(); }
const char* lw_error_report(const lw_error* error) { return error->report.c_str(); }
lw_error_kind lw_error_get_kind(const lw_error* error) { return error->kind; }
uint32_t lw_error_line(const lw_error* error) { return error->position.line; }
uint32_t lw_error_column(const lw_error* error) { return error->position.column; }
void* lw_error_cause(const lw_error* error) { return error->cause.get(); }
void lw_error_free(lw_error* error) { free_error(error); }

const lw_diagnostic* lw_error_diagnostics(const lw_error* error, size_t* count) {
  return hand_out(error->diagnostics.list(), count);
}

lw_options* lw_options_new(void) { return new (std::nothrow) lw_options; }
void lw_options_free(lw_options* options) { delete options; }

lw_error* lw_options_set(lw_options* options, const char* name, const char* value) {
  return guard([&] {
    require(options, "the options object");
    require(name, "the option's name");
    require(value, "the option's value");
    options->set(name, value);
  });
}

lw_error* lw_options_add_function(lw_options* options, const char* name, lw_function function, int32_t result_type,
                                  const int32_t* parameter_types, size_t parameter_count) {
  return guard([&] {
    require(options, "the options object");
    require(name, "the function's name");
    require(reinterpret_cast<const void*>(function), "the function");
    const auto types = list_of(parameter_types, parameter_count, "the list of parameter types");
    options->add_function({name, function, result_type, {types.begin(), types.end()}});
  });
}

void lw_options_set_executor(lw_options* options, lw_executor executor, void* user) {
  options->executor = executor;
  options->executor_user = user;
}
