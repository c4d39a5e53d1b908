#include "runtime/call/pool.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>
#include <sched.h>

#include <thread>

namespace lanewise::runtime {

int available_cores() {
  // Asking oneTBB would start it, which small calls never need.
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

void run_on_pool(void* /*user*/, lw_task task, void* context, std::size_t count) {
  static bool forked = false;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
  const auto run = [&](std::size_t index) { task(context, index); };
  if (forked) {
    for (std::size_t index = 0; index < count; ++index) run(index);
    return;
  }
  // In a host that uses oneTBB too, a waiting caller must not take up the host's tasks, nor be cancelled with them.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context group(tbb::task_group_context::isolated);
    tbb::parallel_for(std::size_t{0}, count, run, tbb::simple_partitioner(), group);
  });
}

}  // namespace lanewise::runtime
