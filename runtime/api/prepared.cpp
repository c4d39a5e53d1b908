// The C API's prepared calls.

#include "runtime/prepared/prepared.h"

using namespace lanewise::runtime;

lw_error* lw_prepare(const lw_kernel* kernel, const lw_value* args, size_t arg_count, const lw_prepare_options* options,
                     lw_prepared** prepared) {
  return guard([&] {
    require(static_cast<const void*>(prepared), "the place for the prepared call");
    *prepared = nullptr;
    require(kernel, "the kernel");
    const std::span<const lw_value> example = list_of(args, arg_count, "the list of arguments");
    *prepared = new lw_prepared(kernel->is_generic() ? instance_for(*kernel, example) : *kernel, example,
                                options != nullptr ? *options : lw_prepare_options{});
  });
}

lw_error* lw_prepare_also(lw_prepared* prepared, const lw_value* args, size_t arg_count) {
  return guard([&] {
    require(prepared, "the prepared call");
    prepared->add_example(list_of(args, arg_count, "the list of arguments"));
  });
}

lw_status lw_prepared_call(lw_prepared* prepared, const lw_value* args, size_t arg_count, const lw_value* results,
                           size_t result_count) {
  return prepared != nullptr ? prepared->call(args, arg_count, results, result_count) : LW_ERROR_USAGE;
}

lw_status lw_prepared_run(lw_prepared* prepared, void* const* data) {
  return prepared != nullptr ? prepared->run(data) : LW_ERROR_USAGE;
}

lw_error* lw_prepared_take_error(lw_prepared* prepared) {
  return guard([&] {
    require(prepared, "the prepared call");
    prepared->throw_failure();
  });
}

void lw_prepared_free(lw_prepared* prepared) { delete prepared; }
