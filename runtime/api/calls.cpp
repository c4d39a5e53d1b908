// The C API's calls. The commonest, on dense arrays that do not overlap, is recognised and run here with no allocation
// and one pass over the arguments. Whatever else arrives, right or wrong, is left to call/call.h.

#include <algorithm>
#include <new>

#include "ir/kernel_info.h"
#include "runtime/call/arguments.h"
#include "runtime/call/call.h"
#include "runtime/call/execute.h"
#include "runtime/call/float_mode.h"
#include "runtime/call/footprint.h"
#include "runtime/call/host_caller.h"

namespace lanewise::runtime {
namespace {

/// Also bounds the number of arrays, which take at least three slots each.
constexpr int kDirectSlots = 192;

/// Gives the number of elements, or 0 if the array is empty, is too large or is not dense.
inline std::uint64_t place_shape(const lw_value& array, int rank, std::uint64_t* sizes) {
  std::uint64_t count = 1;
  for (int axis = rank; axis-- > 0;) {
    const auto size = static_cast<std::uint64_t>(array.shape[axis]);
    sizes[axis] = size;
    if (array.strides != nullptr && static_cast<std::uint64_t>(array.strides[axis]) != count && size != 1) return 0;
    if (__builtin_mul_overflow(count, size, &count)) return 0;
  }
  return count <= ir::kMaxExtent ? count : 0;
}

[[gnu::always_inline]] inline bool place_directly(const Kernel& kernel, const lw_value* arg, std::uint64_t* frame) {
  // Arrays that are written fill this from the front, and the others from the back.
  ByteRange ranges[kDirectSlots / 3];
  ByteRange* written_end = std::begin(ranges);
  ByteRange* read_begin = std::end(ranges);

  for (const Port& port : kernel.parameters) {
    const auto address = reinterpret_cast<std::uintptr_t>(arg->data);
    if (arg->type != port.type || arg->rank != port.rank || address == 0) return false;
    if (port.rank == 0) {
      frame[port.slot] = read_bytes(arg->data, port.size);
    } else {
      if (arg->shape == nullptr || (address & (port.size - 1)) != 0) return false;
      const std::uint64_t count = place_shape(*arg, port.rank, frame + port.slot + 1);
      if (count == 0) return false;
      frame[port.slot] = address;
      *(port.writable ? written_end++ : --read_begin) = {address, address + count * port.size};
    }
    ++arg;
  }

  for (const ByteRange* written = std::begin(ranges); written != written_end; ++written) {
    for (const ByteRange* other = written + 1; other != written_end; ++other) {
      if (written->meets(*other)) return false;
    }
    for (const ByteRange* other = read_begin; other != std::end(ranges); ++other) {
      if (written->meets(*other)) return false;
    }
  }
  return true;
}

inline bool results_fit(const Kernel& kernel, const lw_value* result) {
  for (const Port& port : kernel.results) {
    if (result->type != port.type || result->rank != 0 || result->data == nullptr) return false;
    ++result;
  }
  return true;
}

lw_error* call_instance(const lw_kernel* kernel, const lw_value* args, size_t arg_count, const lw_value* results,
                        size_t result_count, const StopFlag* cancel);

[[gnu::noinline]] lw_error* call_in_general(const lw_kernel* kernel, const lw_value* args, size_t arg_count,
                                            const lw_value* results, size_t result_count, const StopFlag* cancel) {
  const lw_kernel* instance = nullptr;
  lw_error* error = guard([&] {
    require(kernel, "the kernel");
    const std::span<const lw_value> given = list_of(args, arg_count, "the list of arguments");
    const std::span<const lw_value> wanted = list_of(results, result_count, "the list of results");
    if (kernel->is_generic()) {
      instance = &instance_for(*kernel, given, wanted);
    } else {
      call(*kernel, given, wanted, cancel);
    }
  });
  return instance != nullptr ? call_instance(instance, args, arg_count, results, result_count, cancel) : error;
}

[[gnu::always_inline]] inline lw_error* dispatch(const lw_kernel* kernel, const lw_value* args, size_t arg_count,
                                                 const lw_value* results, size_t result_count, const StopFlag* cancel) {
  std::uint64_t frame[kDirectSlots];
  const Compiled* compiled = kernel != nullptr ? kernel->direct(cancel != nullptr) : nullptr;
  const bool is_direct = compiled != nullptr && kernel->frame_slots <= kDirectSlots &&
                         arg_count == kernel->parameters.size() && (args != nullptr || arg_count == 0) &&
                         result_count == kernel->results.size() && (results != nullptr || result_count == 0) &&
                         place_directly(*kernel, args, frame) && results_fit(*kernel, results) &&
                         (kernel->known.empty() || find_unexpected_scalar(*kernel, args) < 0) &&
                         (cancel == nullptr || cancel->is_clear()) && compiled->guards.hold(frame);
  if (!is_direct) [[unlikely]] {
    return call_in_general(kernel, args, arg_count, results, result_count, cancel);
  }
  frame[ir::frame::kStopFlag] = reinterpret_cast<std::uintptr_t>(cancel);
  try {
    if (!compiled->short_sizes.empty())
      compiled = &kernel->sized_variant(*compiled, {.interruptible = cancel != nullptr, .frame = frame});
    const DefaultFloatMode mode;
    const std::uint32_t status = execute(*kernel, *compiled, frame);
    // A direct call has no deadline, so only cancelling can have stopped it.
    if (status != 0) report(*kernel, *compiled, status, frame, StopReason::Cancelled);
  } catch (...) {
    return capture_exception();
  }
  deliver_results(*kernel, frame, results);
  return nullptr;
}

lw_error* call_instance(const lw_kernel* kernel, const lw_value* args, size_t arg_count, const lw_value* results,
                        size_t result_count, const StopFlag* cancel) {
  return dispatch(kernel, args, arg_count, results, result_count, cancel);
}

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
  return dispatch(kernel, args, arg_count, results, result_count, nullptr);
}

lw_error* lw_call_cancellable(const lw_kernel* kernel, const lw_value* args, size_t arg_count, const lw_value* results,
                              size_t result_count, const lw_cancel* cancel) {
  return dispatch(kernel, args, arg_count, results, result_count, cancel != nullptr ? &cancel->flag : nullptr);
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
