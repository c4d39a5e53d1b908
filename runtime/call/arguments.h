#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/call/placement.h"
#include "runtime/call/refusal.h"
#include "runtime/kernel.h"

/// The checks of a call's values, in one pass. Whether the sizes fit the signature is for the kernel to check.
///
/// Those that can refuse give false, and the `refusal`.
namespace lanewise::runtime {

/// The steps of `place_arguments`. The first takes valid scalars, vectors and dense arrays, from `index` on, and gives
/// the index of the first argument that is none of those. The second takes any array, or whatever is wrong.
std::size_t place_simple_arguments(const Kernel& kernel, const lw_value* args, std::size_t index,
                                   Placement& placement) noexcept;
bool place_argument(const Port& port, const lw_value& arg, std::size_t index, Placement& placement,
                    Refusal& refusal) noexcept;
bool check_fixed_scalars(const Kernel& kernel, const std::uint64_t* frame, Refusal& refusal) noexcept;

/// Checks types, ranks, sizes, alignment, that writable elements are distinct, and a specialised kernel's scalars.
/// Fills in `placement`, but for the groups of overlaps.h.
[[gnu::always_inline]] inline bool place_arguments(const Kernel& kernel, std::span<const lw_value> args,
                                                   Placement& placement, Refusal& refusal) noexcept {
  if (args.size() != kernel.parameters.size()) [[unlikely]] {
    refusal = {Flaw::ArgumentCount, args.size()};
    return false;
  }
  placement.forms.restart();
  for (std::size_t index = 0; index < args.size(); ++index) {
    index = place_simple_arguments(kernel, args.data(), index, placement);
    if (index == args.size()) break;
    if (!place_argument(kernel.parameters[index], args[index], index, placement, refusal)) return false;
  }
  return kernel.fixed_scalars.empty() || check_fixed_scalars(kernel, placement.frame, refusal);
}

inline bool check_results(const Kernel& kernel, std::span<const lw_value> results, Refusal& refusal) noexcept {
  if (results.size() != kernel.results.size()) [[unlikely]] {
    refusal = {Flaw::ResultCount, results.size()};
    return false;
  }
  for (std::size_t index = 0; index < results.size(); ++index) {
    const lw_value& result = results[index];
    if (result.type == kernel.results[index].type && result.rank == 0 && result.data != nullptr) continue;
    refusal = Refusal::of(Flaw::WrongResult, index, result);
    return false;
  }
  return true;
}

/// The checks of `place_arguments`, where `out` arrays and bits may still lack their shapes. Throws `Error`.
void check_unsized_arguments(const Kernel& kernel, std::span<const lw_value> args);

}  // namespace lanewise::runtime
