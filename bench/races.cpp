#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>

#include "arguments.h"
#include "suites.h"

namespace lanewise::bench {
namespace {

namespace fs = std::filesystem;

constexpr double kMemoryBytes = 256 << 20;
/// A sum of millions of floats depends too much on its order to tell right from wrong.
constexpr std::int64_t kLongestInexactCheck = 16384;
constexpr std::int64_t kShortLengths[] = {1, 3, 8, 20, 50, 100};

/// One kernel at one length.
struct Race {
  Workload workload;
  Kernel kernel;
  std::int64_t length;
  bool is_exact;
};

/// Large data is slow to make, so the contestants of a race share it, and the next race replaces it.
struct Track {
  explicit Track(const Race& race) : owner(&race), arguments(race.workload, race.kernel, race.length) {
    arguments.call(race.kernel);
    expected = arguments.sample_outputs();
  }

  const Race* owner;
  Arguments arguments;
  std::vector<double> expected;
  std::set<void*> verified;
};

Track& track_for(const Race& race) {
  static std::unique_ptr<Track> track;
  if (!track || track->owner != &race) {
    track.reset();
    track = std::make_unique<Track>(race);
  }
  return *track;
}

bool agrees(const Race& race, Track& track, void* peer) {
  if (track.verified.contains(peer)) return true;
  if (!race.is_exact && race.length > kLongestInexactCheck) {
    const Race shorter{race.workload, race.kernel, kLongestInexactCheck, false};
    Track short_track(shorter);
    return agrees(shorter, short_track, peer);
  }
  track.arguments.clear_outputs();
  track.arguments.call(peer);
  const double tolerance = race.is_exact ? 0 : 1e-4;
  const auto is_close = [&](double a, double b) { return std::abs(a - b) <= tolerance * std::max(1.0, std::abs(b)); };
  if (!std::ranges::equal(track.arguments.sample_outputs(), track.expected, is_close)) return false;
  track.verified.insert(peer);
  return true;
}

/// A null `peer` is lanewise.
void run(benchmark::State& state, const Race& race, void* peer) {
  Track& track = track_for(race);
  if (peer == nullptr) {
    for ([[maybe_unused]] auto iteration : state) track.arguments.call(race.kernel);
  } else if (agrees(race, track, peer)) {
    for ([[maybe_unused]] auto iteration : state) track.arguments.call(peer);
  } else {
    return state.SkipWithError("its results differ from those of lanewise");
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(track.arguments.bytes()));
}

void* find_peer(fs::path library, const Race& race) {
  if (!race.is_exact) library.replace_extension(".fast");
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return dlsym(handle, race.workload.name.c_str());
}

void add(const std::string& place, Race race, const std::set<fs::path>& libraries) {
  const auto shared = std::make_shared<Race>(std::move(race));
  const auto enter = [&](const std::string& contestant, void* peer) {
    const std::string name = place + "/" + shared->workload.title() + "/" + contestant;
    benchmark::RegisterBenchmark(name.c_str(), [shared, peer](benchmark::State& state) { run(state, *shared, peer); });
  };
  enter("lanewise", nullptr);
  for (const fs::path& library : libraries) {
    if (void* peer = find_peer(library, *shared)) enter(library.stem(), peer);
  }
}

}  // namespace

void register_races(const std::vector<Workload>& workloads, const std::string& target, const fs::path& peers) {
  std::set<fs::path> libraries;
  if (!peers.empty()) {
    for (const auto& entry : fs::directory_iterator(peers)) {
      if (entry.path().extension() == ".so") libraries.insert(fs::absolute(entry.path()));
    }
  }
  for (const Workload& workload : workloads) {
    const Kernel kernel = compile(workload.source, Options().target(target)).kernel(workload.name);
    const bool is_exact = kernel.signature().is_fast == 0 && workload.kind != "math";
    const Arguments small(workload, kernel);
    const std::size_t growth = Arguments(workload, kernel, 2 * small.length()).bytes() - small.bytes();
    const auto memory_length = static_cast<std::int64_t>(kMemoryBytes / static_cast<double>(growth)) * small.length();
    add("cache", {workload, kernel, small.length(), is_exact}, libraries);
    add("memory", {workload, kernel, memory_length, is_exact}, libraries);
    for (std::int64_t length : kShortLengths) {
      add("short:" + std::to_string(length), {workload, kernel, length, is_exact}, libraries);
    }
  }
}

}  // namespace lanewise::bench
