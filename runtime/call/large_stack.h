#pragma once

#include <cstddef>
#include <functional>

namespace lanewise::runtime {

/// Runs `action`, which must not throw, on this thread but on another stack. That has `frame_bytes` and as much again
/// as a usual stack, for what the action calls. Throws `std::bad_alloc`.
void run_on_large_stack(std::size_t frame_bytes, const std::function<void()>& action);

}  // namespace lanewise::runtime
