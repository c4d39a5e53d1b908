#pragma once

#include "runtime/interpreter/state.h"

namespace lanewise::runtime::interpreter {

enum class Flow : std::uint8_t { Next, Break, Continue, Return };

/// A `return` leaves its values on the stack.
Flow execute(State& state, dsl::Block block);

}  // namespace lanewise::runtime::interpreter
