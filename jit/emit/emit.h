#pragma once

#include <span>

#include "jit/emit/assembler.h"
#include "jit/machine/function.h"

namespace lanewise::jit {

/// Encodes an allocated function, and gives its image: the code and then its constants.
std::span<const std::uint8_t> emit_function(const Function& function, Assembler& assembler);

}  // namespace lanewise::jit
