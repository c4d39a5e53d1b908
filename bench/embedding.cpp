// What the library costs its host: the first compile, a call, stopping one, and many compile-and-free cycles.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <lanewise/lanewise.hpp>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kSaxpy = "kernel saxpy(a: f32, x: f32[n], y: mut f32[n]) { y += a * x }";

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

void time_first_compile() {
  const Clock::time_point start = Clock::now();
  const lanewise::Module module = lanewise::compile(kSaxpy);
  std::printf("first compile in the process: %.0f us\n", seconds_since(start) * 1e6);
}

void time_call() {
  const lanewise::Kernel saxpy = lanewise::compile(kSaxpy).kernel("saxpy");
  float a = 2;
  alignas(64) float x[16] = {};
  alignas(64) float y[16] = {};
  const std::int64_t length = 16;
  const lw_value args[] = {{&a, LW_F32}, {x, LW_F32, 1, &length}, {y, LW_F32, 1, &length}};
  constexpr int kCalls = 10'000;
  double best = 1;
  for (int round = 0; round < 200; ++round) {
    const Clock::time_point start = Clock::now();
    for (int call = 0; call < kCalls; ++call) lanewise::throw_if(lw_call(saxpy.get(), args, 3, nullptr, 0));
    best = std::min(best, seconds_since(start) / kCalls);
  }
  std::printf("lw_call on 16 elements: %.1f ns\n", best * 1e9);
}

/// The worst of several delays past the moment at which a call should stop.
void time_stopping(bool by_timeout) {
  constexpr std::chrono::milliseconds kRunTime{10};
  lanewise::Options options;
  options.timeout_ms(by_timeout ? kRunTime.count() : 0);
  const auto spin = lanewise::compile("kernel spin() { while true {} }", options).kernel("spin").typed<void()>();
  double worst = 0;
  for (int round = 0; round < 20; ++round) {
    lanewise::Cancel cancel;
    const Clock::time_point due = Clock::now() + kRunTime;
    const std::jthread canceller([&] {
      std::this_thread::sleep_until(due);
      if (!by_timeout) cancel.request();
    });
    try {
      spin.cancellable(cancel);
    } catch (const lanewise::Error&) {
      worst = std::max(worst, seconds_since(due));
    }
  }
  std::printf("stopping by %s: at most %.2f ms late\n", by_timeout ? "timeout" : "cancelling", worst * 1e3);
}

void print_footprint(int cycles) {
  long pages = 0;
  long resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  std::ifstream maps("/proc/self/maps");
  const long mappings = std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  std::printf("after %d compile-and-free cycles: %ld KB resident, %ld mappings\n", cycles,
              resident_pages * getpagesize() / 1024, mappings);
}

void watch_cycles() {
  for (int cycle = 1; cycle <= 100'000; ++cycle) {
    lanewise::compile("kernel k(x: mut f32[n]) { x *= " + std::to_string(cycle) + " }");
    if (cycle == 1000 || cycle == 10'000 || cycle == 100'000) print_footprint(cycle);
  }
}

}  // namespace

int main() {
  time_first_compile();
  time_call();
  time_stopping(true);
  time_stopping(false);
  watch_cycles();
}
