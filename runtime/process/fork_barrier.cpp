#include "runtime/process/fork_barrier.h"

#include <pthread.h>

#include "runtime/process/futex.h"

namespace lanewise::runtime {
namespace {

/// The low bits count the threads that hold a barrier, and the high bits the forks under way. No thread gets its first
/// barrier while a fork waits, so a stream of compiles cannot starve one.
Futex holders_and_forks{0};
constexpr std::uint32_t kOneFork = 1 << 16;

thread_local int depth = 0;
std::uint32_t generation = 0;

std::uint32_t own_holds() { return depth > 0 ? 1 : 0; }

void before_fork() {
  holders_and_forks += kOneFork;
  for (std::uint32_t state = holders_and_forks; state % kOneFork > own_holds(); state = holders_and_forks) {
    sleep_on(holders_and_forks, state);
  }
}

void after_fork_in_parent() {
  holders_and_forks -= kOneFork;
  wake_all(&holders_and_forks);
}

void after_fork_in_child() {
  holders_and_forks = own_holds();
  ++generation;
}

[[maybe_unused]] const int registered = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

}  // namespace

std::uint32_t process_generation() { return generation; }

ForkBarrier::ForkBarrier() {
  for (std::uint32_t state = holders_and_forks; depth == 0; state = holders_and_forks) {
    if (state >= kOneFork) {
      sleep_on(holders_and_forks, state);
    } else if (holders_and_forks.compare_exchange_weak(state, state + 1)) {
      break;
    }
  }
  ++depth;
}

ForkBarrier::~ForkBarrier() {
  if (--depth == 0 && --holders_and_forks >= kOneFork) wake_all(&holders_and_forks);
}

}  // namespace lanewise::runtime
