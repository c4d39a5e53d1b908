#pragma once

#include <span>
#include <vector>

#include "dsl/formula/operand.h"
#include "lanewise/lanewise.h"

namespace lanewise::runtime {

/// The operands that a host gives for a formula, checked. They borrow its texts. Throws `Error`.
std::vector<dsl::formula::Operand> read_operands(std::span<const lw_operand> operands);

}  // namespace lanewise::runtime
