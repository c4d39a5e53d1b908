#pragma once

#include <optional>

#include "ir/function.h"

namespace lanewise::opt {

/// One of the ways to make an integer wrap around.
struct Modulo {
  enum class Kind : std::uint8_t {
    Truncated,  // `a % b`, which has the sign of a.
    Floored,    // `mod_floor(a, b)`.
    Unsigned,
    Mask,  // `a & b`. Either operand may be the mask.
  };

  Kind kind;
  ir::ValueId dividend;
  ir::ValueId divisor;
};

std::optional<Modulo> as_modulo(const ir::Function& function, ir::ValueId value);

}  // namespace lanewise::opt
