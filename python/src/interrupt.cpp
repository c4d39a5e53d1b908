// Python runs signal handlers only on the main thread, between bytecodes, and only running one tells whether it raises.
// So a ticker thread pauses the main thread's call at intervals, and the pause takes the GIL and runs whatever handlers
// are due. We install no handler of our own. The ticker sleeps while no call runs, so a short call makes no system
// call.
#include "interrupt.h"

#include <nanobind/nanobind.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <optional>
#include <system_error>
#include <thread>

#include "exit.h"

namespace lanewise::python {

/// Serves one call of the main thread at a time; a handler or a callback may make another call meanwhile. None is ever
/// freed, so the ticker needs no lock.
struct Watch {
  Cancel token;
  std::atomic<bool> is_in_use = false;
  bool is_cancelled = false;
  const UserCancel* follows = nullptr;
  std::optional<nanobind::python_error> raised;
  Watch* older = nullptr;

  void cancel() {
    token.request();
    is_cancelled = true;
  }
};

namespace {

/// Taking the GIL from a busy thread takes 5 ms, so this cannot be much shorter.
constexpr std::chrono::milliseconds kTickPeriod{50};

std::optional<pthread_t> main_thread;
std::atomic<Watch*> newest_watch = nullptr;
std::atomic<bool> ticker_is_awake = false;
bool ticker_exists = false;

void run_signal_handlers(void* context) {
  Watch& watch = *static_cast<Watch*>(context);
  const Locked locked;
  if (PyErr_CheckSignals() == 0) return;
  watch.raised.emplace();
  watch.cancel();
}

Watch& free_watch() {
  for (Watch* watch = newest_watch; watch != nullptr; watch = watch->older) {
    if (!watch->is_in_use) return *watch;
  }
  auto* watch = new Watch{.older = newest_watch};
  lw_cancel_set_poll(watch->token.get(), run_signal_handlers, watch);
  newest_watch = watch;
  return *watch;
}

[[noreturn]] void tick() {
  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
  while (true) {
    ticker_is_awake.wait(false);
    std::this_thread::sleep_for(kTickPeriod);
    // In this order, a call that starts now is either seen here or sees that it must wake us.
    ticker_is_awake = false;
    for (Watch* watch = newest_watch; watch != nullptr; watch = watch->older) {
      if (!watch->is_in_use) continue;
      ticker_is_awake = true;
      lw_cancel_request_poll(watch->token.get());
    }
  }
}

void wake_ticker() {
  try {
    if (!ticker_exists) std::thread(tick).detach();
  } catch (const std::system_error&) {
    return;  // The system refuses another thread, so signals wait for the end of this call.
  }
  ticker_exists = true;
  ticker_is_awake = true;
  ticker_is_awake.notify_all();
}

int note_main_thread(void*) {
  main_thread = pthread_self();
  return 0;
}

void reset_in_forked_child() {
  note_main_thread(nullptr);
  newest_watch = nullptr;  // They poll on the parent's main thread, which may not be this one.
  ticker_exists = false;
  ticker_is_awake = false;
}

}  // namespace

void prepare_for_interrupts() {
  // Python runs this where it runs handlers. `threading.main_thread()` would not do: under gevent it is a greenlet.
  Py_AddPendingCall(note_main_thread, nullptr);
  pthread_atfork(nullptr, nullptr, reset_in_forked_child);
}

void UserCancel::request() {
  token_.request();
  is_requested_ = true;
  for (Watch* watch = newest_watch; watch != nullptr; watch = watch->older) {
    if (watch->follows == this) watch->cancel();
  }
}

void UserCancel::reset() {
  token_.reset();
  is_requested_ = false;
}

InterruptScope::InterruptScope(const UserCancel* cancel) {
  if (!main_thread || !pthread_equal(pthread_self(), *main_thread)) {
    if (cancel) token_ = &cancel->token();
    return;
  }
  watch_ = &free_watch();
  token_ = &watch_->token;
  if (cancel) watch_->follows = cancel;
  if (cancel && cancel->is_requested()) watch_->cancel();
  watch_->is_in_use = true;
  if (!ticker_is_awake) wake_ticker();
}

InterruptScope::~InterruptScope() {
  if (!watch_) return;
  if (std::exchange(watch_->is_cancelled, false)) watch_->token.reset();
  if (watch_->follows) watch_->follows = nullptr;
  watch_->raised.reset();
  watch_->is_in_use.store(false, std::memory_order_release);
}

void InterruptScope::rethrow_from_handler() const {
  if (watch_ && watch_->raised) throw std::move(*watch_->raised);
}

}  // namespace lanewise::python
