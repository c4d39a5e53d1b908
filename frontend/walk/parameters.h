#pragma once

#include "frontend/walk/context.h"

/// Binding parameters, and checking the dimensions of arrays against their signature.
namespace lanewise::frontend {

/// `frame_slots` has the first slot of each parameter.
void bind_kernel_parameters(Context& context, std::span<const int> frame_slots);

/// For the active `fn`.
void bind_arguments(Context& context, std::span<const Binding> args);

}  // namespace lanewise::frontend
