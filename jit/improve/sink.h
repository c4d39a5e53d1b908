#pragma once

#include "jit/machine/function.h"

namespace lanewise::jit {

/// Delays each instruction that makes a loop phi's next value until its block has finished with the old one, so
/// that both can have the same register.
void sink_updates(Function& function);

}  // namespace lanewise::jit
