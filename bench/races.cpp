#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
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
/// No powers of two, whose rows would share cache sets and slow the loops that walk down a column.
constexpr std::int64_t kProductSizes[] = {24, 500};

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
  track.arguments.restore_outputs();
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

/// The functions that compete with the kernel, by the names of their libraries.
std::map<std::string, void*> find_peers(const fs::path& folder, const Race& race) {
  std::map<std::string, void*> peers;
  if (folder.empty()) return peers;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != (race.is_exact ? ".so" : ".fast")) continue;
    void* handle = dlopen(fs::absolute(entry.path()).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) throw std::runtime_error(dlerror());
    if (void* peer = dlsym(handle, race.workload.peer.c_str())) peers[entry.path().stem()] = peer;
  }
  return peers;
}

/// At the length that the workload gives.
Race make_race(const Workload& workload, const std::string& target) {
  const Kernel kernel = compile(workload.source, Options().target(target)).kernel(workload.name);
  const bool is_exact = kernel.signature().is_fast == 0 && !workload.is_inexact;
  return {workload, kernel, Arguments(workload, kernel).length(), is_exact};
}

std::int64_t length_in_memory(const Race& race) {
  const std::size_t small = Arguments(race.workload, race.kernel, race.length).bytes();
  const std::size_t growth = Arguments(race.workload, race.kernel, 2 * race.length).bytes() - small;
  return static_cast<std::int64_t>(kMemoryBytes / static_cast<double>(growth)) * race.length;
}

/// The lengths at which a kernel runs, by the name of the place.
std::vector<std::pair<std::string, std::int64_t>> places_of(const Race& race) {
  std::vector<std::pair<std::string, std::int64_t>> places;
  if (race.workload.group == "products") {
    for (std::int64_t size : kProductSizes) places.emplace_back("size:" + std::to_string(size), size);
    return places;
  }
  places.emplace_back("cache", race.length);
  // Only these kernels have data that suits any length.
  if (race.workload.group == "textbook") {
    places.emplace_back("memory", length_in_memory(race));
    for (std::int64_t length : kShortLengths) places.emplace_back("short:" + std::to_string(length), length);
  }
  return places;
}

void add(const std::string& place, const Race& race, const std::map<std::string, void*>& peers) {
  const auto shared = std::make_shared<Race>(race);
  const auto enter = [&](const std::string& contestant, void* peer) {
    const std::string name = race.workload.group + "/" + place + "/" + race.workload.title() + "/" + contestant;
    benchmark::RegisterBenchmark(name.c_str(), [shared, peer](benchmark::State& state) { run(state, *shared, peer); });
  };
  enter("lanewise", nullptr);
  for (const auto& [name, peer] : peers) enter(name, peer);
}

std::vector<std::string> faults_of(const Race& race, const std::map<std::string, void*>& peers) {
  std::vector<std::string> faults;
  Track track(race);
  if (peers.empty()) faults.emplace_back("it has no peer");
  if (std::ranges::all_of(track.expected, [](double value) { return value == 0; })) {
    faults.emplace_back("its results are all zero, so a peer that did nothing would agree");
  }
  for (const auto& [name, peer] : peers) {
    if (!agrees(race, track, peer)) faults.push_back("its results differ from those of " + name);
  }
  return faults;
}

}  // namespace

void register_races(const std::vector<Workload>& workloads, const std::string& target, const fs::path& folder) {
  for (const Workload& workload : workloads) {
    const Race race = make_race(workload, target);
    const std::map<std::string, void*> peers = find_peers(folder, race);
    for (const auto& [place, length] : places_of(race))
      add(place, {workload, race.kernel, length, race.is_exact}, peers);
  }
}

bool check_races(const std::vector<Workload>& workloads, const std::string& target, const fs::path& folder) {
  std::size_t sound = 0;
  for (const Workload& workload : workloads) {
    const Race race = make_race(workload, target);
    const std::vector<std::string> faults = faults_of(race, find_peers(folder, race));
    for (const std::string& fault : faults) std::printf("%s: %s\n", workload.title().c_str(), fault.c_str());
    if (faults.empty()) ++sound;
  }
  std::printf("%zu of %zu kernels agree with all their peers\n", sound, workloads.size());
  return sound == workloads.size();
}

}  // namespace lanewise::bench
