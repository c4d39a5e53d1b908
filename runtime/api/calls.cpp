// The C API's calls, and what a host asks before one.

#include <algorithm>
#include <new>

#include "runtime/call/call.h"
#include "runtime/call/host_caller.h"
#include "runtime/call/outputs.h"

namespace lanewise::runtime {
namespace {

/// The kernel, or the instance of a generic one that these arguments call.
const Kernel& kernel_for(const lw_kernel* kernel, std::span<const lw_value> args) {
  require(kernel, "the kernel");
  return kernel->is_generic() ? instance_for(*kernel, args) : *kernel;
}

}  // namespace
}  // namespace lanewise::runtime

using namespace lanewise::runtime;

lw_error* lw_call(const lw_kernel* kernel, const lw_value* args, size_t arg_count, const lw_value* results,
                  size_t result_count) {
  return call_for_host(kernel, args, arg_count, results, result_count, nullptr);
}

lw_error* lw_call_cancellable(const lw_kernel* kernel, const lw_value* args, size_t arg_count, const lw_value* results,
                              size_t result_count, const lw_cancel* cancel) {
  return call_for_host(kernel, args, arg_count, results, result_count, cancel != nullptr ? &cancel->flag : nullptr);
}

lw_error* lw_kernel_output_shape(const lw_kernel* kernel, const lw_value* args, size_t arg_count, size_t index,
                                 int64_t* shape) {
  int32_t axes[LW_MAX_RANK];
  return lw_kernel_output_layout(kernel, args, arg_count, index, shape, axes);
}

lw_error* lw_kernel_output_layout(const lw_kernel* kernel, const lw_value* args, size_t arg_count, size_t index,
                                  int64_t* shape, int32_t* axes) {
  return guard([&] {
    require(shape, "the place for the shape");
    require(axes, "the place for the axes");
    const std::span<const lw_value> given = list_of(args, arg_count, "the list of arguments");
    const OutputLayout layout = output_layout(kernel_for(kernel, given), given, index);
    std::ranges::copy(layout.shape, shape);
    std::copy_n(layout.order.begin(), layout.shape.size(), axes);
  });
}

lw_error* lw_kernel_bit_length(const lw_kernel* kernel, const lw_value* args, size_t arg_count, size_t index,
                               int64_t byte_count, int64_t* length) {
  return guard([&] {
    require(length, "the place for the length");
    const std::span<const lw_value> given = list_of(args, arg_count, "the list of arguments");
    *length = bit_length(kernel_for(kernel, given), given, index, byte_count);
  });
}

lw_error* lw_kernel_check_output_memory(const lw_kernel* kernel, const lw_value* args, size_t arg_count) {
  return guard([&] {
    const std::span<const lw_value> given = list_of(args, arg_count, "the list of arguments");
    check_output_memory(kernel_for(kernel, given), given);
  });
}

int lw_kernel_overwrites(const lw_kernel* kernel, size_t index) {
  bool overwrites = false;
  lw_error_free(guard([&] { overwrites = kernel != nullptr && kernel->overwrites(index); }));
  return overwrites ? 1 : 0;
}

void lw_fail_call(const char* message, void* cause, void (*free_cause)(void*)) {
  HostCaller::complain(message, Error::Cause(cause, {free_cause}));
}

lw_cancel* lw_cancel_new(void) { return new (std::nothrow) lw_cancel; }
void lw_cancel_request(lw_cancel* cancel) { cancel->flag.set(StopReason::Cancelled); }
void lw_cancel_reset(lw_cancel* cancel) { cancel->flag.set(StopReason::None); }
void lw_cancel_set_poll(lw_cancel* cancel, lw_poll poll, void* user) { cancel->flag.set_poll(poll, user); }
void lw_cancel_request_poll(lw_cancel* cancel) { cancel->flag.request_pause(); }
void lw_cancel_free(lw_cancel* cancel) { delete cancel; }
