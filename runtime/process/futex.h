#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>

/// Unlike `std::atomic::wait`, these take a timeout, and keep no state in the process for a fork to leave wrong.
namespace lanewise::runtime {

using Futex = std::atomic<std::uint32_t>;

/// Sleeps if `word` holds `value`. It may return early.
inline void sleep_on(const Futex& word, std::uint32_t value, const std::timespec* timeout = nullptr) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, timeout);
}

/// Uses only the address, so the word may be gone.
inline void wake_all(const Futex* word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX); }

}  // namespace lanewise::runtime
