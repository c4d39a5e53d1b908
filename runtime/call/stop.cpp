#include "runtime/call/stop.h"

#include <cstddef>

#include "runtime/process/fork_barrier.h"

namespace lanewise::runtime {

void StopFlag::set_poll(lw_poll poll, void* user) {
  poll_ = poll;
  poll_user_ = user;
  polling_thread_ = pthread_self();
}

void StopFlag::relay_pauses_of(const StopFlag& source) {
  poll_ = [](void* flag) { static_cast<const StopFlag*>(flag)->serve_pause(); };
  poll_user_ = const_cast<StopFlag*>(&source);
  polling_thread_ = source.polling_thread_;
}

void StopFlag::request_pause() {
  if (poll_ != nullptr) replace(StopReason::None, StopReason::Pause);
}

void StopFlag::serve_pause() const noexcept {
  static_assert(offsetof(StopFlag, reason_) == 0 && offsetof(StopFlag, pause_routine_) == jit::kPauseRoutineOffset &&
                offsetof(StopFlag, pause_handler_) == jit::kPauseHandlerOffset);
  if (reason() != StopReason::Pause || pthread_equal(pthread_self(), polling_thread_) == 0) return;
  if (!replace(StopReason::Pause, StopReason::None)) return;
  const std::uint32_t generation = process_generation();
  poll_(poll_user_);
  // A child has neither the call's workers nor the threads that could stop it later.
  if (process_generation() != generation) reason_ = StopReason::Cancelled;
}

}  // namespace lanewise::runtime
