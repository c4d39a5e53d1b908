#pragma once

#include <cstddef>
#include <cstdint>

#include "jit/code.h"

namespace lanewise::jit {

/// Numbered stand-ins for functions that compiled code calls. Each calls one `handler` with the argument registers
/// as they are, followed on the stack by the caller's frame and its own number, and returns what that returns.
class Relays {
 public:
  Relays() = default;
  /// Throws `MapError`.
  Relays(std::size_t count, std::uintptr_t handler);

  std::uintptr_t address(std::size_t number) const {
    return reinterpret_cast<std::uintptr_t>(code_.bytes().data()) + number * kBytesEach;
  }

 private:
  static constexpr int kBytesEach = 32;

  Code code_;
};

}  // namespace lanewise::jit
