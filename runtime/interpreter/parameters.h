#pragma once

#include "runtime/interpreter/state.h"

namespace lanewise::runtime::interpreter {

/// Binds the first `count` of the kernel's parameters. An array that is missing gets only its shape.
void bind_kernel_parameters(State& state, std::size_t count);

/// Checks the array that `parameter` holds against its signature, and binds the names there.
void bind_dimensions(State& state, const dsl::Parameter& parameter);

}  // namespace lanewise::runtime::interpreter
