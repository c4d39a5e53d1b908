#pragma once

#include <cstdint>
#include <span>

#include "frontend/lower.h"
#include "ir/small_vector.h"
#include "runtime/kernel.h"

/// The full checks of a call's arguments, which say what is wrong by throwing `Error`.
namespace lanewise::runtime {

/// Types, ranks, sizes, alignment, that writable elements are distinct, and a specialised kernel's scalars.
/// Whether the sizes fit the signature is for the kernel to check. The shapes that may be missing are those of `out`
/// arrays and of bits.
void check_arguments(const Kernel& kernel, std::span<const lw_value> args, bool shapes_may_be_missing = false);
void check_results(const Kernel& kernel, std::span<const lw_value> results);

/// The first scalar argument that differs from the value that the kernel was specialised for, or -1.
int find_unexpected_scalar(const Kernel& kernel, const lw_value* args);

using ArrayVariants = ir::SmallVector<frontend::ArrayVariant, 32>;

/// Writes checked arguments into `frame`, and says how their arrays lie: nothing if all are dense and none overlap.
ArrayVariants place_arguments(const Kernel& kernel, std::span<const lw_value> args, std::uint64_t* frame);

/// The variant that suits every layout and overlap.
ArrayVariants most_general(const Kernel& kernel);

}  // namespace lanewise::runtime
