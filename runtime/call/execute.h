#pragma once

#include <cstdint>
#include <exception>

#include "runtime/call/reserve.h"
#include "runtime/kernel.h"

/// Running machine code on a frame that holds its arguments.
namespace lanewise::runtime {

/// Provides a context and the helpers, and frees what a failure leaves. Gives what the code returns, or
/// `Context::kThrew` with the `exception` of an `extern fn`. With a `reserve`, it takes nothing from the system, and
/// uses no other thread.
std::uint32_t execute_with_helpers(const Kernel& kernel, const Compiled& compiled, std::uint64_t* frame,
                                   Reserve* reserve, std::exception_ptr& exception) noexcept;

}  // namespace lanewise::runtime
