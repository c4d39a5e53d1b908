#pragma once

#include <cstddef>

#include "lanewise/lanewise.h"
#include "runtime/call/stop.h"

namespace lanewise::runtime {

/// Does what an `lw_executor` does, on the calling thread and on as many of the process's workers as are free or can
/// be started. While it waits for them it serves the pauses of `stop`, which may be null.
/// False in the child if a task or a pause forked, and so lost the workers' tasks.
[[nodiscard]] bool run_on_pool(lw_task task, void* context, std::size_t count, const StopFlag* stop) noexcept;

}  // namespace lanewise::runtime
