#include "runtime/prepared/ties.h"

#include <algorithm>

#include "runtime/call/overlaps.h"

namespace lanewise::runtime {
namespace {

constexpr std::uint64_t kAnywhere = UINT64_MAX;
/// Farther than any address, but not so far that a step back could pass for a step forward.
constexpr std::uint64_t kAnywhereAbove = std::uint64_t{1} << 62;

std::uintptr_t address_of(const Kernel& kernel, const Placement& placement, int array) {
  return placement.frame[kernel.parameters[kernel.arrays[array]].slot];
}

}  // namespace

void Ties::tie(const Kernel& kernel, const Placement& placement) noexcept {
  ties_.clear();
  if (is_chain_) {
    tie_in_chain(kernel, placement);
  } else {
    tie_to_written(kernel, placement);
  }
}

void Ties::add(const Kernel& kernel, int array, std::uint64_t least, std::uint64_t slack) {
  const std::uint16_t parameter = kernel.arrays[array];
  const Port& port = kernel.parameters[parameter];
  ties_.push_back({least, slack, static_cast<std::uint32_t>(port.size - 1), parameter, port.slot});
}

void Ties::tie_to_written(const Kernel& kernel, const Placement& placement) {
  const ByteRange written = kernel.written_arrays != 0 ? placement.ranges[0] : ByteRange{};
  for (int array = 0; array < std::ssize(kernel.arrays); ++array) {
    const ByteRange range = placement.ranges[array];
    if (range.is_empty()) continue;
    if (written.is_empty()) {
      add(kernel, array, 0, kAnywhere);
      continue;
    }
    const std::uint64_t distance = address_of(kernel, placement, array) - address_of(kernel, placement, 0);
    if (range.meets(written)) {
      add(kernel, array, distance, 0);
    } else {
      const std::uint64_t just_above = distance + (written.end - range.begin);
      const std::uint64_t just_below = distance + (written.begin - range.end);
      add(kernel, array, just_above, just_below - just_above);
    }
  }
}

void Ties::tie_in_chain(const Kernel& kernel, const Placement& placement) {
  std::uintptr_t anchor = 0;
  std::uintptr_t end = 1;  // Of all the arrays so far.
  for (const auto& [range, array] : sort_by_address(kernel, placement)) {
    const std::uintptr_t address = address_of(kernel, placement, array);
    if (range.begin < end) {
      add(kernel, array, address - anchor, 0);
    } else {
      add(kernel, array, address - anchor - (range.begin - end), kAnywhereAbove);
    }
    anchor = address;
    end = std::max(end, range.end);
  }
}

}  // namespace lanewise::runtime
