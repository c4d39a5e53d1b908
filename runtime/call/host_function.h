#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "dsl/limits.h"
#include "dsl/tree.h"
#include "runtime/compile/unit.h"

/// Calling an `extern fn`, which may fail.
///
/// The System V ABI passes integers and floats in two separate rows of registers, and a callee ignores those that it
/// does not take. So one signature that fills both rows, and reads both result registers, can call any of them.
namespace lanewise::runtime {

struct ArgumentRegisters {
  std::array<dsl::Bits, dsl::kMaxExternIntegers> integers{};
  std::array<double, dsl::kMaxExternFloats> floats{};
};

struct ResultRegisters {
  dsl::Bits integer;
  double floating;
};

/// Throws `Error` if the function throws, or calls `lw_fail_call`.
ResultRegisters call_host_function(const Unit& unit, std::size_t index, const ArgumentRegisters& arguments);

/// See `lw_fail_call`.
void fail_host_function(const char* message, void* cause, void (*free_cause)(void*)) noexcept;

}  // namespace lanewise::runtime
