#pragma once

#include <cstdint>
#include <vector>

#include "jit/machine/function.h"

namespace lanewise::jit {

/// Where the blocks of an allocated function go. Blocks that only jump are left out, and cold ones come last.
struct Layout {
  struct Placement {
    std::uint32_t target = 0;      // Where control that goes to this block really goes.
    std::uint32_t first_move = 0;  // In `Function::moves`.
    bool is_aligned = false;       // Each iteration of a hot innermost loop starts here.
    /// A header that tests for its loop's end, or a short latch. A block that leads to it repeats it, and so needs no
    /// jump of its own.
    bool is_repeated = false;
  };

  explicit Layout(const Function& function);

  std::vector<std::uint32_t> order;
  std::vector<Placement> blocks;
};

}  // namespace lanewise::jit
