#include "runtime/call/deadline.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/error.h"
#include "runtime/process/background_thread.h"

namespace lanewise::runtime {

/// Code watches one flag, so a call with both a deadline and a cancel flag has the latter relayed this often.
constexpr std::chrono::milliseconds kRelayInterval{10};

class Deadline::Watchdog {
 public:
  /// Never destroyed, since its thread outlives `main`. A forked child lacks that thread, and makes its own.
  static Watchdog& instance() {
    Watchdog* found = current_.load();
    if (found != nullptr) return *found;
    auto fresh = std::make_unique<Watchdog>();
    return current_.compare_exchange_strong(found, fresh.get()) ? *fresh.release() : *found;
  }

  void add(Deadline& deadline, Clock::time_point due) {
    const std::lock_guard lock(mutex_);
    if (!started_) start();
    deadlines_.push_back(&deadline);
    // Most calls end long before the wake-up that an earlier one set, and so cost no system call.
    if (due < wake_) {
      wake_ = due;
      changed_.notify_one();
    }
  }

  void remove(Deadline& deadline) {
    if (current_ != this) return;  // The call has forked, perhaps while the mutex was held.
    const std::lock_guard lock(mutex_);
    std::erase(deadlines_, &deadline);
  }

 private:
  void start() {
    started_ = start_background_thread([](void* self) -> void* { static_cast<Watchdog*>(self)->watch(); }, this);
    if (!started_) throw Error(LW_ERROR_MEMORY, "the system refuses the thread that `timeout-ms` needs");
  }

  [[noreturn]] void watch() {
    std::unique_lock lock(mutex_);
    while (true) {
      const Clock::time_point now = Clock::now();
      if (now >= wake_) {
        wake_ = Clock::time_point::max();
        for (Deadline* deadline : deadlines_) wake_ = std::min(wake_, deadline->inspect(now));
      }
      changed_.wait_until(lock, Clock::time_point(wake_));
    }
  }

  static inline std::atomic<Watchdog*> current_;
  static const int kRegistered;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Deadline*> deadlines_;
  Clock::time_point wake_ = Clock::time_point::max();
  bool started_ = false;
};

const int Deadline::Watchdog::kRegistered = pthread_atfork(nullptr, nullptr, [] { current_ = nullptr; });

Deadline::Deadline(std::chrono::milliseconds limit, const StopFlag* cancel)
    : cancel_(cancel), watchdog_(Watchdog::instance()) {
  const Clock::time_point now = Clock::now();
  end_ = now + limit;
  if (cancel != nullptr) flag_.relay_pauses_of(*cancel);
  watchdog_.add(*this, inspect(now));
}

Deadline::~Deadline() { watchdog_.remove(*this); }

Deadline::Clock::time_point Deadline::inspect(Clock::time_point now) {
  if (flag_.reason() > StopReason::None) return Clock::time_point::max();
  const StopReason relayed = cancel_ != nullptr ? cancel_->reason() : StopReason::None;
  if (relayed > StopReason::None) {
    flag_.set(relayed);
  } else if (now >= end_) {
    flag_.set(StopReason::TimedOut);
  } else {
    if (relayed == StopReason::Pause) flag_.request_pause();
    return cancel_ != nullptr ? std::min(end_, now + kRelayInterval) : end_;
  }
  return Clock::time_point::max();
}

}  // namespace lanewise::runtime
