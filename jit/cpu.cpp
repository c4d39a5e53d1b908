#include "jit/cpu.h"

#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace lanewise::jit {

std::optional<Feature> feature_named(std::string_view name) {
  constexpr std::string_view kNames[] = {"vnni", "vbmi", "vbmi2", "vpopcntdq", "bitalg", "avx-vnni"};
  for (std::size_t k = 0; k < std::size(kNames); ++k) {
    if (name == kNames[k]) return static_cast<Feature>(k);
  }
  return std::nullopt;
}

namespace {

Cpu detect() {
  Cpu cpu;
#if defined(__x86_64__)
  // The compiler's runtime has already run `cpuid`, which a hypervisor makes slow.
  __builtin_cpu_init();
  const bool has_v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  if (!has_v3) return cpu;
  __cpuid(0x80000001, eax, ebx, ecx, edx);
  if ((ecx & bit_LZCNT) == 0) return cpu;
  cpu.level = has_v4 ? 4 : 3;

  if (__builtin_cpu_is("amd")) {
    constexpr unsigned kZen5Family = 0x1A;
    const unsigned family = ((eax >> 8) & 0xF) + ((eax >> 20) & 0xFF);
    cpu.family = family >= kZen5Family ? Family::Zen5 : Family::Zen4;
  }
  if (__builtin_cpu_supports("avx512vnni")) cpu.enable(Feature::Vnni);
  if (__builtin_cpu_supports("avx512vbmi")) cpu.enable(Feature::Vbmi);
  if (__builtin_cpu_supports("avx512vbmi2")) cpu.enable(Feature::Vbmi2);
  if (__builtin_cpu_supports("avx512vpopcntdq")) cpu.enable(Feature::Vpopcntdq);
  if (__builtin_cpu_supports("avx512bitalg")) cpu.enable(Feature::Bitalg);
  __cpuid_count(7, 1, eax, ebx, ecx, edx);
  if ((eax & bit_AVXVNNI) != 0) cpu.enable(Feature::AvxVnni);

  if (const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0) cpu.cache_bytes = bytes;
#endif
  return cpu;
}

}  // namespace

const Cpu& host_cpu() {
  static const Cpu cpu = detect();
  return cpu;
}

}  // namespace lanewise::jit
