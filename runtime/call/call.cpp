// Every call takes one path. A pass over the arguments checks them, fills the frame and gives each array a form. Those
// that overlap are then grouped, and the forms are the key to the code.

#include "runtime/call/call.h"

#include <algorithm>

#include "runtime/call/arguments.h"
#include "runtime/call/context.h"
#include "runtime/call/deadline.h"
#include "runtime/call/execute.h"
#include "runtime/call/failures.h"
#include "runtime/call/float_mode.h"
#include "runtime/call/interpreted.h"
#include "runtime/call/overlaps.h"
#include "runtime/scalar.h"
#include "runtime/unfused/unfused.h"

namespace lanewise::runtime {
namespace {

/// Changes the forms and the key to those that suit every layout, overlap and size.
void generalise(const Kernel& kernel, Placement& placement, VariantKey& key) {
  const int first = kernel.arrays.empty() ? 0 : std::ranges::min(kernel.arrays);
  const ArrayForm general = ArrayForm(frontend::Layout::Strided).in_group(first).overlapping();
  for (const std::size_t parameter : kernel.arrays) placement.forms.set(parameter, general);
  key.arrays = placement.forms;
  key.suits_all_sizes = true;
}

[[gnu::noinline]] const Compiled& choose_missing_variant(const Kernel& kernel, Placement& placement, VariantKey key) {
  const bool is_first =
      key.arrays.listed().empty() && kernel.find_variant({.interruptible = key.interruptible}) == nullptr;
  if (is_first || !kernel.has_many_variants()) return kernel.sized_variant(kernel.variant(key), key);
  generalise(kernel, placement, key);
  return kernel.variant(key);
}

[[gnu::always_inline]] inline bool needs_streaming(const Kernel& kernel, const Compiled& compiled,
                                                   const Placement& placement) {
  if (!compiled.streaming) return false;
  return std::ranges::any_of(std::span(placement.ranges, kernel.written_arrays), [&](const ByteRange& range) {
    return static_cast<std::int64_t>(range.end - range.begin) >= compiled.streaming->fewest_bytes;
  });
}

/// False if the call needs compiled code after all.
[[gnu::noinline]] bool try_unfused(const Kernel& kernel, std::span<const lw_value> args,
                                   std::span<const lw_value> results, const StopFlag* cancel) {
  if (cancel != nullptr && cancel->must_stop()) return false;
  return run_unfused(kernel, args, results);
}

[[gnu::noinline]] void run_in_interpreter(const Kernel& kernel, std::span<const lw_value> args, std::uint64_t* frame,
                                          const StopFlag& stop) {
  const std::vector<dsl::Bits> values = interpret(kernel, args, stop, interpreter::run);
  for (std::size_t i = 0; i < values.size(); ++i) {
    frame[kernel.results[i].slot] = pack(kernel.function.results[i], values[i]);
  }
}

[[gnu::noinline]] std::uint32_t run_with_helpers(const Kernel& kernel, const Compiled& compiled, std::uint64_t* frame) {
  std::exception_ptr exception;
  const std::uint32_t status = execute_with_helpers(kernel, compiled, frame, nullptr, exception);
  if (status == Context::kThrew) std::rethrow_exception(exception);
  return status;
}

/// Leaves the results in the frame.
[[gnu::always_inline]] inline void run(const Kernel& kernel, const Compiled& compiled, std::span<const lw_value> args,
                                       std::uint64_t* frame, const StopFlag& stop) {
  // Code that has no loop would not look.
  if (stop.must_stop()) report(kernel, stop_at_entry(kernel), {}, stop.reason());
  if (compiled.code.entry() == nullptr) return run_in_interpreter(kernel, args, frame, stop);
  frame[ir::frame::kStopFlag] = reinterpret_cast<std::uintptr_t>(&stop);
  const std::uint32_t status =
      compiled.needs_context ? run_with_helpers(kernel, compiled, frame) : compiled.code.entry()(frame);
  if (status != 0) report(kernel, compiled, status, frame, stop.reason());
}

[[gnu::always_inline]] inline void call_with(Placement placement, const Kernel& kernel, std::span<const lw_value> args,
                                             std::span<const lw_value> results, const StopFlag* cancel) {
  const DefaultFloatMode mode;  // Reading the mode is slow, and here the checks hide that.
  Refusal refusal;
  if (!place_arguments(kernel, args, placement, refusal) || !check_results(kernel, results, refusal)) {
    refuse(kernel, refusal);
  }
  group_overlaps(kernel, placement);
  const std::chrono::milliseconds timeout = kernel.unit.options.timeout;
  const bool interruptible = cancel != nullptr || timeout.count() != 0;
  // Each use has a key of its own, so that the usual one stays in registers.
  const auto key = [&] {
    return VariantKey{.arrays = placement.forms, .interruptible = interruptible, .frame = placement.frame};
  };
  const Compiled* compiled = kernel.find_variant(key());
  if (compiled == nullptr) {
    if (placement.forms.listed().empty() && try_unfused(kernel, args, results, cancel)) return;
    compiled = &choose_missing_variant(kernel, placement, key());
  } else if (!compiled->short_sizes.empty()) {
    compiled = &kernel.sized_variant(*compiled, key());
  }
  if (needs_streaming(kernel, *compiled, placement)) {
    compiled = &streaming_code(kernel.unit, kernel.function, *compiled, placement.frame);
  }

  if (timeout.count() == 0) {
    run(kernel, *compiled, args, placement.frame, cancel != nullptr ? *cancel : kNeverStops);
  } else {
    const Deadline deadline(timeout, cancel);
    run(kernel, *compiled, args, placement.frame, deadline.flag());
  }
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Port& port = kernel.results[index];
    write_bytes(results[index].data, port.size, placement.frame[port.slot]);
  }
}

}  // namespace

[[gnu::noinline]] void call(const Kernel& kernel, std::span<const lw_value> args, std::span<const lw_value> results,
                            const StopFlag* cancel) {
  call_with(PlacementOnHeap(kernel).get(), kernel, args, results, cancel);
}

lw_error* call_for_host(const lw_kernel* kernel, const lw_value* args, std::size_t arg_count, const lw_value* results,
                        std::size_t result_count, const StopFlag* cancel) noexcept {
  try {
    require(kernel, "the kernel");
    const std::span<const lw_value> given = list_of(args, arg_count, "the list of arguments");
    const std::span<const lw_value> wanted = list_of(results, result_count, "the list of results");
    const Kernel& callee = kernel->is_generic() ? instance_for(*kernel, given, wanted) : *kernel;
    if (PlacementOnStack::suits(callee)) {
      PlacementOnStack room;
      call_with(room.get(), callee, given, wanted, cancel);
    } else {
      call(callee, given, wanted, cancel);
    }
    return nullptr;
  } catch (...) {
    return capture_exception();
  }
}

}  // namespace lanewise::runtime
