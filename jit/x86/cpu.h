#pragma once

#include <cstdint>
#include <string_view>

namespace lanewise::jit {

/// Extensions beyond the x86-64 levels. Each is detected by itself, and can be switched off.
enum class Feature : std::uint8_t { Vnni, Vbmi, Vbmi2, Vpopcntdq, Bitalg, AvxVnni };
inline constexpr std::string_view kFeatureNames[] = {"vnni", "vbmi", "vbmi2", "vpopcntdq", "bitalg", "avx-vnni"};

/// CPUs that share a table of timings. `IntelDownfall` is `Intel` with the microcode against Gather Data Sampling, and
/// `Zen2` stands for AMD's earlier CPUs too.
enum class Family : std::uint8_t { Intel, IntelDownfall, Zen2, Zen3, Zen4, Zen5 };
inline constexpr std::string_view kFamilyNames[] = {"intel", "intel-downfall", "zen2", "zen3", "zen4", "zen5"};

constexpr std::string_view name_of(Family family) { return kFamilyNames[static_cast<int>(family)]; }

struct Cpu {
  int level = 0;  // 4 for x86-64-v4, 3 for x86-64-v3, and 0 for anything less.
  Family family = Family::Intel;
  std::uint8_t features = 0;
  std::int64_t cache_bytes = std::int64_t{32} << 20;  // Of the last level.
  std::int64_t l1_bytes = 32 << 10;                   // For data.
  std::int64_t l2_bytes = 512 << 10;

  bool has(Feature feature) const { return (features & bit(feature)) != 0; }
  void enable(Feature feature) { features |= bit(feature); }
  void disable(Feature feature) { features &= static_cast<std::uint8_t>(~bit(feature)); }

 private:
  static std::uint8_t bit(Feature feature) { return static_cast<std::uint8_t>(1U << static_cast<int>(feature)); }
};

/// What this CPU has and the operating system allows. Detected once.
const Cpu& host_cpu();

}  // namespace lanewise::jit
