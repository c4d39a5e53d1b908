// The benchmarks that suites.h lists. run.py builds the peers, runs this and writes the tables.

#include <benchmark/benchmark.h>

#include <cstdio>

#include "suites.h"

int main(int count, char** arguments) {
  using namespace lanewise::bench;
  benchmark::Initialize(&count, arguments);
  if (count > 3) {
    std::fputs("usage: bench_kernels [--benchmark_...] [TARGET [FOLDER_OF_PEERS]]\n", stderr);
    return 2;
  }
  try {
    const std::string target = count > 1 ? arguments[1] : "auto";
    const std::vector<Workload> workloads = read_workloads(LANEWISE_KERNELS);
    register_races(workloads, target, count > 2 ? arguments[2] : "");
    register_compile_times(workloads, target);
    benchmark::RunSpecifiedBenchmarks();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
