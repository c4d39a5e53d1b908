#include "runtime/process/background_thread.h"

#include <pthread.h>

#include <csignal>
#include <cstddef>
#include <initializer_list>

namespace lanewise::runtime {

bool is_thread_free() { return LANEWISE_THREAD_FREE; }

#if LANEWISE_THREAD_FREE

bool start_background_thread(void* (*)(void*), void*) { return false; }

#else

bool start_background_thread(void* (*run)(void*), void* argument) {
  constexpr std::size_t kStackBytes = 4 << 20;  // The default follows `ulimit -s`, which may be tiny.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

  // A thread inherits its creator's mask. A fault that is blocked would kill the process without its handler.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, argument);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  return error == 0;
}

#endif

}  // namespace lanewise::runtime
