#include <benchmark/benchmark.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "lanewise/lanewise.hpp"
#include "suites.h"

namespace lanewise::bench {
namespace {

/// The counters are microseconds.
void time_compiling(benchmark::State& state, const std::string& source, const std::string& target) {
  Options options;
  options.target(target);
  std::map<const char*, double> totals;
  for ([[maybe_unused]] auto iteration : state) {
    const Module module = compile(source, options);
    for (const lw_phase& phase : module.phases()) totals[phase.name] += static_cast<double>(phase.nanoseconds);
  }
  for (const auto& [name, nanoseconds] : totals) {
    state.counters[name] += nanoseconds / 1000 / static_cast<double>(state.iterations());
  }
}

/// A kernel in which one piece repeats, each time with its number in place of `#`.
struct Growing {
  const char* name;
  const char* before;
  const char* piece;
  const char* after;

  std::string source(int count) const {
    std::string text = "kernel grown(x: f32[n], y: mut f32[n]) {\n" + std::string(before);
    for (int k = 1; k <= count; ++k) {
      for (char letter : std::string_view(piece)) text += letter == '#' ? std::to_string(k) : std::string(1, letter);
    }
    return text + after + "}\n";
  }
};

constexpr Growing kGrowing[] = {
    {"statements", "for i in 0..n {\nvar v = x[i]\n", "v = v * x[i] + #\n", "y[i] = v\n}\n"},
    {"branches", "for i in 0..n {\nvar v = x[i]\n", "if v > # { v = v * 0.5 - x[i] }\n", "y[i] = v\n}\n"},
    {"accesses", "for i in 0..n - 1000 {\nvar v = x[i]\n", "v += x[i + #]\n", "y[i] = v\n}\n"},
    {"loops", "", "for i in 0..n { y[i] = y[i] * # + x[i] }\n", ""},
};

/// Flat chains, which no limit on depth cuts short.
constexpr Growing kChains[] = {
    {"or", "for i in 0..n {\ny[i] = f32(x[i] == 0", " || x[i] == #", ")\n}\n"},
    {"sum", "for i in 0..n {\ny[i] = x[i]", " + x[i] * #", "\n}\n"},
    {"conditional", "for i in 0..n {\ny[i] = ", "x[i] < # ? #.5 : ", "0\n}\n"},
    {"else_if", "for i in 0..n {\n", "if x[i] < # { y[i] = #.5 } else ", "{ y[i] = 0 }\n}\n"},
    {"continues", "for i in 0..n {\n", "if x[i] == # { continue }\n", "y[i] = 0\n}\n"},
    {"returns", "for i in 0..n { y[i] = rate(x[i]) }\n}\nfn rate(v: f32) -> f32 {\n", "if v < # { return #.5 }\n",
     "return 0\n"},
    {"array_sum", "y = x", " + x * #", "\n"},
};

/// What a generator of programs may write by the thousand.
constexpr Growing kGenerated[] = {
    {"scratch_arrays", "", "var t#: f32[n]\nfor i in 1..n { t#[i] = x[i - 1] + # }\ny[0] += t#[n - 1]\n", ""},
    {"scratch_and_exits", "", "var t#: f32[n]\nt#[0] = x[#]\nif t#[n - 1] > 0 { return }\n", ""},
    {"kernels", "", "}\nkernel k#(x: f32[n], y: mut f32[n]) {\ny = x + #\n", ""},
    {"inlined_calls", "", "add(x, y, #)\n", "}\nfn add(a: f32[m], b: mut f32[m], s: f32) {\nb += a * s\n"},
};

/// A child process has a peak of its own, which starts from what it shares with this one.
double peak_megabytes(const std::string& source, const std::string& target) {
  const pid_t child = fork();
  if (child == 0) {
    compile(source, Options().target(target));
    _exit(0);
  }
  rusage usage{};
  wait4(child, nullptr, 0, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void time_and_weigh_compiling(benchmark::State& state, const std::string& source, const std::string& target) {
  malloc_trim(0);
  state.counters["peak_MB"] = peak_megabytes(source, target);
  time_compiling(state, source, target);
}

}  // namespace

void register_compile_times(const std::vector<Workload>& workloads, const std::string& target) {
  const auto add = [&](const std::string& name, const std::string& source) {
    benchmark::RegisterBenchmark(name.c_str(), time_compiling, source, target)->Unit(benchmark::kMicrosecond);
  };
  for (const Workload& workload : workloads) add("compile/" + workload.title(), workload.source);
  for (const Growing& growing : kGrowing) {
    for (int count : {10, 100, 1000})
      add(std::string("scaling/") + growing.name + "/" + std::to_string(count), growing.source(count));
  }
  for (const Growing& generated : kGenerated) {
    for (int count : {500, 5000}) {
      const std::string name = std::string("generated/") + generated.name + "/" + std::to_string(count);
      benchmark::RegisterBenchmark(name.c_str(), time_and_weigh_compiling, generated.source(count), target)
          ->Unit(benchmark::kMillisecond);
    }
  }
  for (const Growing& chain : kChains) {
    for (int count : {50, 500, 5000})
      add(std::string("chains/") + chain.name + "/" + std::to_string(count), chain.source(count));
  }
}

}  // namespace lanewise::bench
