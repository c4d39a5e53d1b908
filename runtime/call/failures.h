#pragma once

#include <cstdint>
#include <string>

#include "dsl/failure.h"
#include "runtime/call/stop.h"
#include "runtime/kernel.h"

/// The errors for the ways in which a program fails.
namespace lanewise::runtime {

/// Of a call that is stopped before its code runs.
inline dsl::FailureSite stop_at_entry(const Kernel& kernel) {
  return {dsl::FailureKind::Stopped, kernel.function.position};
}

/// `status` is what the code returned. These two allocate nothing.
dsl::FailureSite site_of(const Compiled& compiled, std::uint32_t status, const std::uint64_t* frame);
lw_error_kind kind_of(const Kernel& kernel, const dsl::FailureSite& site, StopReason stop);

/// These throw the `Error`. A `memory_hint` takes the place of the usual one for a lack of memory.
[[noreturn, gnu::cold]] void report(const Kernel& kernel, const dsl::FailureSite& site,
                                    const dsl::FailureValues& values, StopReason stop,
                                    const dsl::FailureShapes& shapes = {}, const std::string& memory_hint = {});
[[noreturn, gnu::cold]] void report(const Kernel& kernel, const Compiled& compiled, std::uint32_t status,
                                    const std::uint64_t* frame, StopReason stop, const std::string& memory_hint = {});

}  // namespace lanewise::runtime
