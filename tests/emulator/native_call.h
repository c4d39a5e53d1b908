#pragma once

#include <array>
#include <cstdint>

namespace lanewise::emulator {

/// The registers that carry a call's arguments. Afterwards, the first of each row holds the result.
struct CallRegisters {
  std::array<std::int64_t, 6> integers{};
  std::array<std::int64_t, 8> floats{};
};

/// Calls `address` as compiled code does, with `frame` in the register where a relay looks for it.
void call_natively(std::int64_t address, CallRegisters& registers, std::uint64_t* frame);

}  // namespace lanewise::emulator
