#pragma once

#include <atomic>
#include <thread>

#include "runtime/support.h"

namespace lanewise::testing {

/// An executor that gives each task a thread of its own, last first, and counts the loops that it is given.
struct CountingExecutor {
  std::atomic<int> loops = 0;
  std::atomic<std::size_t> most_tasks = 0;

  static void run(void* user, lw_task task, void* context, std::size_t count) {
    auto& self = *static_cast<CountingExecutor*>(user);
    ++self.loops;
    self.most_tasks = std::max(self.most_tasks.load(), count);
    std::vector<std::jthread> threads;
    for (std::size_t index = count; index-- > 0;) threads.emplace_back(task, context, index);
  }
};

/// Kernels that share every loop that they can, among three threads.
class Threaded : public OnTarget {
 protected:
  void SetUp() override {
    OnTarget::SetUp();
    options.threads(3).set("force-split", "true").executor(CountingExecutor::run, &executor);
  }

  static Kernel interpreted(std::string_view source) {
    Options reference;
    return compile(source, reference.target("interp")).kernels().at(0);
  }

  CountingExecutor executor;
};

#define LW_ON_MACHINE_TARGETS(suite)                                                      \
  INSTANTIATE_TEST_SUITE_P(Targets, suite, ::testing::Values("scalar", "avx2", "avx512"), \
                           [](const auto& each) { return each.param; })

}  // namespace lanewise::testing
