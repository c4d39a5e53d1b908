#pragma once

#include <span>
#include <vector>

#include "dsl/derived.h"
#include "runtime/kernel.h"

/// The checks behind `lw_kernel_batch`.
namespace lanewise::runtime {

/// The flags that a host gives for a batch of `kernel`, checked. Throws `Error`.
std::vector<dsl::Batched> read_batch_flags(const Kernel& kernel, std::span<const std::int32_t> flags);

}  // namespace lanewise::runtime
