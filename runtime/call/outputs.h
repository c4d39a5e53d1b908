#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/kernel.h"

/// What a host asks before it allocates the `out` arrays of a call. The interpreter works out their shapes.
namespace lanewise::runtime {

struct OutputLayout {
  std::vector<std::int64_t> shape;
  frontend::AxisOrder order;
};

/// See `lw_kernel_output_layout`. Throws `Error`.
OutputLayout output_layout(const Kernel& kernel, std::span<const lw_value> args, std::size_t index);

/// See `lw_kernel_bit_length`. Throws `Error`.
std::int64_t bit_length(const Kernel& kernel, std::span<const lw_value> args, std::size_t index, std::int64_t bytes);

/// See `lw_kernel_check_output_memory`. Throws `Error`.
void check_output_memory(const Kernel& kernel, std::span<const lw_value> args);

}  // namespace lanewise::runtime
