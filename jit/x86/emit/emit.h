#pragma once

#include <span>

#include "jit/machine/function.h"
#include "jit/x86/emit/assembler.h"

namespace lanewise::jit {

/// Encodes an allocated function, and gives its image: the code and then its constants.
std::span<const std::uint8_t> emit_function(const Function& function, Assembler& assembler);

}  // namespace lanewise::jit
