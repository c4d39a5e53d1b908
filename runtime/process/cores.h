#pragma once

namespace lanewise::runtime {

inline constexpr int kMaxThreads = 4096;

/// What `threads=0` means: `LANEWISE_THREADS` if that is set, or else the cores that this thread may run on, capped by
/// the process's CPU quota. Throws `Error` if the variable holds no count.
int default_thread_count();

}  // namespace lanewise::runtime
