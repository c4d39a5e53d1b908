#pragma once

#include <cstdint>

#include "dsl/failure.h"
#include "runtime/call/stop.h"
#include "runtime/kernel.h"
#include "runtime/scalar.h"

/// Running machine code on a frame that holds its arguments.
namespace lanewise::runtime {

/// Provides a context and the helpers, and frees what a failure leaves. Gives what the code returns, or throws the
/// `Error` of an `extern fn`.
std::uint32_t execute_with_helpers(const Kernel& kernel, const Compiled& compiled, std::uint64_t* frame);

inline std::uint32_t execute(const Kernel& kernel, const Compiled& compiled, std::uint64_t* frame) {
  return compiled.needs_context ? execute_with_helpers(kernel, compiled, frame) : compiled.code.entry()(frame);
}

inline void deliver_results(const Kernel& kernel, const std::uint64_t* frame, const lw_value* results) {
  for (const Port& port : kernel.results) write_bytes((results++)->data, port.size, frame[port.slot]);
}

/// These throw the `Error` for a failure of the program. `status` is what the code returned.
[[noreturn]] void report(const Kernel& kernel, const dsl::FailureSite& site, const dsl::FailureValues& values,
                         StopReason stop, const dsl::FailureShapes& shapes = {});
[[noreturn]] void report(const Kernel& kernel, const Compiled& compiled, std::uint32_t status,
                         const std::uint64_t* frame, StopReason stop);

}  // namespace lanewise::runtime
