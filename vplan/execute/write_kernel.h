#pragma once

#include "vplan/cost/choose_loops.h"

namespace lanewise::vplan {

/// Copies the kernel, lowering its operations, with each chosen plan executed ahead of its scalar loop.
ir::Function write_kernel(const analysis::Analyses& analyses, const Choices& choices);

}  // namespace lanewise::vplan
