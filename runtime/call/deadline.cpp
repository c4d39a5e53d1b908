// Reading the clock or taking a lock would cost as much as a short call. So a call only puts its deadline in a slot,
// and the watchdog looks at the slots at short intervals. It times a call from when it first sees it, which is never
// early, and late by one interval at most.

#include "runtime/call/deadline.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include "runtime/error.h"
#include "runtime/process/background_thread.h"

namespace lanewise::runtime {
namespace {

using Duration = std::chrono::microseconds;

/// Code watches one flag, so a call with both a deadline and a cancel flag has the latter relayed this often.
constexpr Duration kLongestInterval{10'000};
constexpr Duration kShortestInterval{500};
constexpr Duration kAsleep = Duration::max();
/// The watchdog then sleeps until a call wakes it, which costs that call a system call.
constexpr int kIntervalsAwake = 32;

Duration interval_for(std::chrono::milliseconds limit) {
  constexpr int kIntervalsInLimit = 64;
  return std::clamp(Duration(limit) / kIntervalsInLimit, kShortestInterval, kLongestInterval);
}

}  // namespace

/// A call takes it and frees it without a lock, unless the watchdog has seen the call.
struct alignas(64) Deadline::Slot {
  static constexpr std::uintptr_t kSeen = 1;

  explicit Slot(Watchdog& watchdog) : watchdog(watchdog) {}

  bool replace(std::uintptr_t expected, std::uintptr_t desired) {
    return content.compare_exchange_strong(expected, desired);
  }

  Watchdog& watchdog;
  std::atomic<std::uintptr_t> content = 0;  // The address of a `Deadline`, perhaps with `kSeen`; or 0.
};

class Deadline::Watchdog {
 public:
  /// Never destroyed, since its thread outlives `main`. A forked child lacks that thread, and makes its own.
  static Watchdog& instance() {
    Watchdog* found = current_.load();
    if (found != nullptr) return *found;
    auto fresh = std::make_unique<Watchdog>();
    return current_.compare_exchange_strong(found, fresh.get()) ? *fresh.release() : *found;
  }

  Slot& add(Deadline& deadline) {
    thread_local Slot* last_used = nullptr;
    const auto content = reinterpret_cast<std::uintptr_t>(&deadline);
    Slot* slot = last_used;
    if (slot == nullptr || &slot->watchdog != this || !slot->replace(0, content))
      last_used = slot = &take_slot(content);
    // The watchdog looks at the slots after it lengthens its interval, so it either sees this call or is woken.
    if (const Duration needed = interval_for(deadline.limit_); interval_.load() > needed) wake(needed);
    return *slot;
  }

  void remove(const Deadline& deadline, Slot& slot) {
    if (slot.replace(reinterpret_cast<std::uintptr_t>(&deadline), 0)) return;
    if (current_ != this) return;  // The call has forked, perhaps while the mutex was held.
    const std::lock_guard lock(mutex_);
    slot.content = 0;
  }

 private:
  [[gnu::noinline]] Slot& take_slot(std::uintptr_t content) {
    const std::lock_guard lock(mutex_);
    if (!started_) start();
    for (Slot& slot : slots_) {
      if (slot.replace(0, content)) return slot;
    }
    slots_.emplace_back(*this).content = content;
    return slots_.back();
  }

  [[gnu::noinline]] void wake(Duration needed) {
    const std::lock_guard lock(mutex_);
    if (interval_.load() <= needed) return;
    interval_ = needed;
    awake_until_ = Clock::now() + kIntervalsAwake * needed;
    changed_.notify_one();
  }

  void start() {
    started_ = start_background_thread([](void* self) -> void* { static_cast<Watchdog*>(self)->watch(); }, this);
    if (!started_) throw Error(LW_ERROR_MEMORY, "the system refuses the thread that `timeout-ms` needs");
  }

  /// Says when to look again.
  static Clock::time_point inspect(Slot& slot) {
    const std::uintptr_t content = slot.content;
    const bool is_new = (content & Slot::kSeen) == 0;
    // If the slot has changed, the call that is in it now began too late to need this look.
    if (content == 0 || (is_new && !slot.replace(content, content | Slot::kSeen))) return Clock::time_point::max();
    Deadline& deadline = *reinterpret_cast<Deadline*>(content & ~Slot::kSeen);
    const Clock::time_point now = Clock::now();
    if (is_new) deadline.end_ = now + deadline.limit_;
    return deadline.inspect(now);
  }

  [[noreturn]] void watch() {
    std::unique_lock lock(mutex_);
    while (true) {
      const Clock::time_point now = Clock::now();
      if (now >= awake_until_) interval_ = kAsleep;
      Clock::time_point next = interval_.load() == kAsleep ? Clock::time_point::max() : now + interval_.load();
      for (Slot& slot : slots_) next = std::min(next, inspect(slot));
      changed_.wait_until(lock, next);
    }
  }

  static inline std::atomic<Watchdog*> current_;
  static const int kRegistered;

  std::atomic<Duration> interval_ = kAsleep;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Slot> slots_;  // As many as there have been calls at once.
  Clock::time_point awake_until_;
  bool started_ = false;
};

const int Deadline::Watchdog::kRegistered = pthread_atfork(nullptr, nullptr, [] { current_ = nullptr; });

Deadline::Deadline(std::chrono::milliseconds limit, const StopFlag* cancel) : cancel_(cancel), limit_(limit) {
  if (cancel != nullptr) {
    flag_.relay_pauses_of(*cancel);
    relay();
  }
  slot_ = &Watchdog::instance().add(*this);
}

Deadline::~Deadline() { slot_->watchdog.remove(*this, *slot_); }

void Deadline::relay() {
  const StopReason reason = cancel_->reason();
  if (reason > StopReason::None) flag_.set(reason);
  if (reason == StopReason::Pause) flag_.request_pause();
}

Deadline::Clock::time_point Deadline::inspect(Clock::time_point now) {
  const auto is_stopped = [&] { return flag_.reason() > StopReason::None; };
  if (cancel_ != nullptr && !is_stopped()) relay();
  if (now >= end_ && !is_stopped()) flag_.set(StopReason::TimedOut);
  if (is_stopped()) return Clock::time_point::max();
  return cancel_ != nullptr ? std::min(end_, now + kLongestInterval) : end_;
}

}  // namespace lanewise::runtime
