#include "runtime/call/stop.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace lanewise::runtime {

/// Code watches one flag, so a call with both a deadline and a cancel flag has the latter relayed this often.
constexpr std::chrono::milliseconds kRelayInterval{10};

class Deadline::Watchdog {
 public:
  /// Never destroyed, since its thread outlives `main`. A forked child lacks that thread, and makes its own.
  static Watchdog& instance() {
    static std::atomic<Watchdog*> current;
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
    Watchdog* found = current.load();
    if (found != nullptr) return *found;
    auto fresh = std::make_unique<Watchdog>();
    return current.compare_exchange_strong(found, fresh.get()) ? *fresh.release() : *found;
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
    const std::lock_guard lock(mutex_);
    std::erase(deadlines_, &deadline);
  }

 private:
  void start() {
    std::thread([this] { watch(); }).detach();
    started_ = true;
  }

  [[noreturn]] void watch() {
    sigset_t signals;  // They are the host's business.
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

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

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Deadline*> deadlines_;
  Clock::time_point wake_ = Clock::time_point::max();
  bool started_ = false;
};

Deadline::Deadline(std::chrono::milliseconds limit, const StopFlag* cancel)
    : cancel_(cancel), watchdog_(Watchdog::instance()) {
  const Clock::time_point now = Clock::now();
  end_ = now + limit;
  watchdog_.add(*this, inspect(now));
}

Deadline::~Deadline() { watchdog_.remove(*this); }

Deadline::Clock::time_point Deadline::inspect(Clock::time_point now) {
  if (flag_ != StopReason::None) return Clock::time_point::max();
  if (cancel_ != nullptr && *cancel_ != StopReason::None) {
    flag_ = StopReason::Cancelled;
  } else if (now >= end_) {
    flag_ = StopReason::TimedOut;
  } else {
    return cancel_ != nullptr ? std::min(end_, now + kRelayInterval) : end_;
  }
  return Clock::time_point::max();
}

}  // namespace lanewise::runtime
