#pragma once

#include <cstddef>
#include <span>

#include "runtime/call/stop.h"
#include "runtime/kernel.h"

namespace lanewise::runtime {

/// Any call of a kernel that is not generic, on any target. `cancel` may be null. Throws `Error`.
void call(const Kernel& kernel, std::span<const lw_value> args, std::span<const lw_value> results,
          const StopFlag* cancel);

/// `lw_call_cancellable`.
lw_error* call_for_host(const lw_kernel* kernel, const lw_value* args, std::size_t arg_count, const lw_value* results,
                        std::size_t result_count, const StopFlag* cancel) noexcept;

}  // namespace lanewise::runtime
