#pragma once

#include "ir/function.h"

namespace lanewise::vplan {

/// For each integer value, how many of its low bits can reach an effect or a later iteration. A `result` takes only 32
/// bits of the `halved` values.
ir::Table<ir::ValueId, std::uint8_t> find_demanded_bits(const ir::Function& function, const ir::Values& halved = {});

/// Whether the low bits of the result depend only on as many low bits of the operands.
bool keeps_low_bits(const ir::Function& function, const ir::Inst& inst);

}  // namespace lanewise::vplan
