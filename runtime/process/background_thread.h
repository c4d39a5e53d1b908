#pragma once

namespace lanewise::runtime {

/// Whether the library was built with LANEWISE_THREAD_FREE. A function, so that only one object differs in that build.
bool is_thread_free();

/// Starts a detached thread that takes none of the host's signals. False if the system refuses another thread, and
/// always in a thread-free build.
[[nodiscard]] bool start_background_thread(void* (*run)(void*), void* argument);

}  // namespace lanewise::runtime
