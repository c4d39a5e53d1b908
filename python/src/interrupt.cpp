// Python handles a signal only between bytecodes, so a running kernel needs a handler of ours chained before Python's.
// Any `signal.signal` silently removes that, and asking the system on each call would double the cost of a short one.
// So the first call of a burst puts the handler in place, and a watchdog thread keeps it there while a call runs.
#include "interrupt.h"

#include <Python.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

namespace lanewise::python {
namespace {

constexpr std::chrono::milliseconds kWatchdogPeriod{20};

pthread_t main_thread_id;
Cancel* shared_cancel = nullptr;  // Never freed, since a signal may come during exit.
std::atomic<const Cancel*> running = nullptr;
std::atomic<bool> shared_cancel_is_spent = false;

struct sigaction chained_action;
std::atomic<bool> watchdog_is_awake = false;
bool watchdog_exists = false;

void on_interrupt(int signal, siginfo_t* info, void* context) {
  // A handler that chains to ours, and that we then chained to, leads back here.
  static std::atomic<bool> is_chaining = false;
  if (is_chaining.exchange(true)) {
    PyErr_SetInterruptEx(signal);
    return;
  }
  if (chained_action.sa_flags & SA_SIGINFO) {
    chained_action.sa_sigaction(signal, info, context);
  } else {
    chained_action.sa_handler(signal);
  }
  is_chaining = false;

  if (const Cancel* cancel = running) {
    lw_cancel_request(cancel->get());
    shared_cancel_is_spent = true;
  }
}

void chain_handler() {
  struct sigaction action {};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_sigaction == on_interrupt || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  chained_action = action;
  action.sa_sigaction = on_interrupt;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
}

[[noreturn]] void watch() {
  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
  while (true) {
    watchdog_is_awake.wait(false);
    std::this_thread::sleep_for(kWatchdogPeriod);
    // In this order, a call that starts now is either seen here or sees that it must wake us.
    watchdog_is_awake = false;
    if (running && !watchdog_is_awake.exchange(true)) chain_handler();
  }
}

void wake_watchdog() {
  if (!watchdog_exists) std::thread(watch).detach();
  watchdog_exists = true;
  if (watchdog_is_awake.exchange(true)) return;
  chain_handler();
  watchdog_is_awake.notify_all();
}

void reset_in_forked_child() {
  main_thread_id = pthread_self();
  running = nullptr;
  watchdog_exists = false;
  watchdog_is_awake = false;
}

}  // namespace

void prepare_for_interrupts(unsigned long main_thread) {
  main_thread_id = main_thread;
  shared_cancel = new Cancel;
  pthread_atfork(nullptr, nullptr, reset_in_forked_child);
}

InterruptScope::InterruptScope(const Cancel* cancel)
    : cancel_(cancel), is_watched_(pthread_equal(pthread_self(), main_thread_id) && !running) {
  if (!is_watched_) return;
  if (shared_cancel_is_spent && shared_cancel_is_spent.exchange(false)) shared_cancel->reset();
  if (!cancel_) cancel_ = shared_cancel;
  running = cancel_;
  if (!watchdog_is_awake) wake_watchdog();
}

InterruptScope::~InterruptScope() {
  if (is_watched_) running.store(nullptr, std::memory_order_release);
}

}  // namespace lanewise::python
