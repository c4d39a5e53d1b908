#pragma once

#include <cstddef>

#include "lanewise/lanewise.h"

namespace lanewise::runtime {

/// The cores that this process may use.
int available_cores();

/// The default `lw_executor`, on oneTBB. A process that was forked after using it has lost its workers, perhaps with
/// their locks held, so there the caller runs every task itself.
void run_on_pool(void* user, lw_task task, void* context, std::size_t count);

}  // namespace lanewise::runtime
