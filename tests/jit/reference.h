#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace lanewise::jit::testing {

/// What compiled code must leave in a byte of memory.
enum class Expect : std::uint8_t { Same, Anything, FloatNaN, DoubleNaN };

struct Memory {
  std::vector<std::uint8_t> bytes;
  std::vector<Expect> expectations;
};

/// Runs a plan's code lane by lane, and gives its status. Its stores must stay within `memory`.
std::uint32_t interpret(const ir::Function& function, std::uint64_t* frame, Memory& memory);

/// A function for `call` to name. It mixes its arguments, and spoils every register that it may.
double mix(std::int64_t a, double x, std::int64_t b, float y, std::int64_t c);

}  // namespace lanewise::jit::testing
