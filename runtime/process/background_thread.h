#pragma once

namespace lanewise::runtime {

/// Starts a detached thread that takes none of the host's signals. False if the system refuses another thread.
[[nodiscard]] bool start_background_thread(void* (*run)(void*), void* argument);

}  // namespace lanewise::runtime
