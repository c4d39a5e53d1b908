#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

void lower_block(Context& context, dsl::Block block);

}  // namespace lanewise::frontend
