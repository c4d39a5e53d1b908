// Checks the cost model: times every plan that the `force-` options reach, and compares the chosen one with the best.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <set>

#include "arguments.h"

namespace {

using namespace lanewise;
using namespace lanewise::bench;

constexpr int kRounds = 9;

struct Candidate {
  Kernel kernel;
  double nanoseconds = INFINITY;
};

/// Lanes times unrolling, and the line of each loop that is vectorized.
std::string describe(const Kernel& kernel) {
  std::string text;
  for (const lw_remark& remark : kernel.explain()) {
    const std::string plan = std::to_string(remark.lanes) + "x" + std::to_string(remark.unroll);
    if (remark.vectorized != 0) text += (text.empty() ? "" : " ") + plan + "@" + std::to_string(remark.line);
  }
  return text.empty() ? "scalar" : text;
}

/// The cost model's choice comes first. No two have the same code.
std::vector<Candidate> candidates(const Workload& workload, const std::string& target) {
  std::vector<Candidate> all;
  std::set<std::string> seen;
  const auto add = [&](int depth, int lanes, int unroll) {
    Options options;
    options.target(target).set("force-depth", std::to_string(depth));
    options.set("force-lanes", std::to_string(lanes)).set("force-unroll", std::to_string(unroll));
    const Kernel kernel = compile(workload.source, options).kernel(workload.name);
    if (seen.insert(kernel.emit("asm").text).second) all.push_back({kernel});
  };
  add(0, 0, 0);
  add(0, 1, 1);
  for (int depth = 1; depth <= 3; ++depth) {
    for (int lanes = 2; lanes <= 64; lanes *= 2) {
      for (int unroll : {1, 2, 3, 4, 6, 8}) add(depth, lanes, unroll);
    }
  }
  return all;
}

/// Prints a row, and returns the chosen plan's time over the best's.
double judge(const Workload& workload, const std::string& target) {
  std::vector<Candidate> all = candidates(workload, target);
  const Arguments arguments(workload, all.front().kernel);
  for (int round = 0; round < kRounds; ++round) {
    for (Candidate& each : all) each.nanoseconds = std::min(each.nanoseconds, arguments.time(each.kernel));
  }
  const Candidate& chosen = all.front();
  const Candidate& best = *std::ranges::min_element(all, {}, &Candidate::nanoseconds);
  const double ratio = chosen.nanoseconds / best.nanoseconds;
  std::printf("| %s | %zu | %s | %s | %.2f |\n", workload.title().c_str(), all.size(), describe(chosen.kernel).c_str(),
              describe(best.kernel).c_str(), ratio);
  return ratio;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    if (count > 3) throw std::invalid_argument("too many arguments");
    const std::vector<Workload> workloads = read_workloads(count > 2 ? arguments[2] : LANEWISE_KERNELS "/textbook");
    std::puts("| kernel | plans | chosen | best | time of chosen / best |\n| --- | ---: | --- | --- | ---: |");
    double logarithms = 0;
    for (const Workload& workload : workloads)
      logarithms += std::log(judge(workload, count > 1 ? arguments[1] : "auto"));
    std::printf("| **geometric mean** | | | | **%.2f** |\n",
                std::exp(logarithms / static_cast<double>(workloads.size())));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\nusage: bench_plans [TARGET [FILE_OR_FOLDER]]\n", error.what());
    return 1;
  }
}
