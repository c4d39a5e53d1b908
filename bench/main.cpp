// The benchmarks that suites.h lists. run.py builds the peers, runs this and writes the tables.

#include <benchmark/benchmark.h>

#include <cstdio>

#include "suites.h"

int main(int count, char** arguments) {
  using namespace lanewise::bench;
  benchmark::Initialize(&count, arguments);
  std::vector<std::string> words(arguments + 1, arguments + count);
  const bool only_checks = std::erase(words, "--check") > 0;
  if (words.size() > 2) {
    std::fputs("usage: bench_kernels [--check] [--benchmark_...] [TARGET [FOLDER_OF_PEERS]]\n", stderr);
    return 2;
  }
  try {
    const std::string target = words.empty() ? "auto" : words[0];
    const std::string peers = words.size() > 1 ? words[1] : "";
    const std::vector<Workload> workloads = read_workloads(LANEWISE_KERNELS);
    if (only_checks) return check_races(workloads, target, peers) ? 0 : 1;
    register_races(workloads, target, peers);
    register_compile_times(read_workloads(LANEWISE_KERNELS "/textbook"), target);
    benchmark::RunSpecifiedBenchmarks();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
