#pragma once

#include <cstdint>
#include <functional>

#include "ir/function.h"

namespace lanewise::emulator {

/// One lane of a value. Where ops.def allows any bits it holds junk, so that code which relies on them goes wrong.
struct Lane {
  std::int64_t bits = 0;  // Canonical.
  bool is_defined = true;
};

/// Hears of each lane that is stored.
using StoreObserver = std::function<void(const std::uint8_t* address, ir::Type type, Lane value)>;

/// Runs a plan's code lane by lane, on real memory, and gives its status. An access touches exactly its active lanes,
/// so it faults where machine code would. The junk is the same in every run.
std::uint32_t interpret(const ir::Function& function, std::uint64_t* frame, const StoreObserver& observer = {});

}  // namespace lanewise::emulator
