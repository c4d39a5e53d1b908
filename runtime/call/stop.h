#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "jit/pauses.h"
#include "lanewise/lanewise.h"

namespace lanewise::runtime {

/// A pause is no reason to stop, and is the only value below 0.
enum class StopReason : std::int32_t { Pause = -1, None, Cancelled, TimedOut };

/// What interruptible code watches, in the layout of jit/pauses.h. Besides stopping a call it can pause one: a
/// single thread then runs the host's poll function and carries on, and the other threads ignore it.
class StopFlag {
 public:
  /// Whether there is neither a stop nor a pause.
  bool is_clear() const { return reason() == StopReason::None; }
  StopReason reason() const { return reason_.load(std::memory_order_relaxed); }

  /// Serves any pause first.
  bool must_stop() const {
    if (is_clear()) return false;
    serve_pause();
    return reason() > StopReason::None;
  }

  void set(StopReason reason) { reason_ = reason; }

  /// Pauses will run `poll` on this thread.
  void set_poll(lw_poll poll, void* user);
  /// Pauses will serve those of `source`, on its thread.
  void relay_pauses_of(const StopFlag& source);
  void request_pause();
  void serve_pause() const noexcept;

 private:
  bool replace(StopReason expected, StopReason desired) const {
    return reason_.compare_exchange_strong(expected, desired);
  }

  mutable std::atomic<StopReason> reason_{StopReason::None};
  [[maybe_unused]] void (*pause_routine_)() = lanewise_pause_routine;
  [[maybe_unused]] void (*pause_handler_)(const StopFlag*) = [](const StopFlag* flag) { flag->serve_pause(); };
  lw_poll poll_ = nullptr;
  void* poll_user_ = nullptr;
  pthread_t polling_thread_{};
};

inline constinit const StopFlag kNeverStops;

}  // namespace lanewise::runtime

struct lw_cancel {  // NOLINT(readability-identifier-naming): named by the C API
  lanewise::runtime::StopFlag flag;
};
