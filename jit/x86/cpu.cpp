#include "jit/x86/cpu.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <memory>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "jit/x86/cpu_probe.h"

namespace lanewise::jit {
namespace {

// Bits of the leaves of CPUID, and of XCR0, as Intel's and AMD's manuals number them.
constexpr std::uint32_t kFma = 1U << 12, kPopcnt = 1U << 23, kOsXsave = 1U << 27, kAvx = 1U << 28;  // 1, ECX
constexpr std::uint32_t kF16c = 1U << 29;                                                           // 1, ECX
constexpr std::uint32_t kBmi1 = 1U << 3, kAvx2 = 1U << 5, kBmi2 = 1U << 8;                          // 7, EBX
constexpr std::uint32_t kAvx512F = 1U << 16, kAvx512Dq = 1U << 17, kAvx512Cd = 1U << 28, kAvx512Bw = 1U << 30,
                        kAvx512Vl = 1U << 31;
constexpr std::uint32_t kVbmi = 1U << 1, kVbmi2 = 1U << 6, kVnni = 1U << 11, kBitalg = 1U << 12,
                        kVpopcntdq = 1U << 14;  // 7, ECX
constexpr std::uint32_t kAvxVnni = 1U << 4;     // 7.1, EAX
constexpr std::uint32_t kLzcnt = 1U << 5;       // 0x80000001, ECX
constexpr std::uint32_t kYmmState = 0x06, kZmmState = 0xE0;

constexpr unsigned kZen3And4Family = 0x19;

bool has_all(std::uint32_t bits, std::uint32_t wanted) { return (bits & wanted) == wanted; }

/// Empty if the file cannot be read.
std::string first_line(const std::string& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "re"), close);
  char line[128];
  return file != nullptr && std::fgets(line, sizeof line, file.get()) != nullptr ? line : "";
}

/// The kernel gives the size that one core can use. glibc may give that of the whole package, or more.
void read_cache_sizes(const std::string& sysfs, Cpu& cpu) {
  std::int64_t largest = 0;
  for (int index = 0;; ++index) {
    const std::string folder = sysfs + "/cpu0/cache/index" + std::to_string(index);
    const std::string size = first_line(folder + "/size");
    std::uint32_t kibibytes = 0;
    if (std::from_chars(size.data(), size.data() + size.size(), kibibytes).ec != std::errc() || kibibytes == 0) break;
    const std::int64_t bytes = std::int64_t{kibibytes} << 10;
    largest = std::max(largest, bytes);
    // Linux lists the first level's data cache, then its instruction cache, then the second level.
    if (index == 0) cpu.l1_bytes = bytes;
    if (index == 2) cpu.l2_bytes = bytes;
  }
  if (largest > 0) cpu.cache_bytes = largest;
}

/// A guest on an affected CPU cannot see the host's microcode, and reads "Unknown". Hosts mostly have it, and scalar
/// loads lose little where they do not.
bool has_downfall_microcode(const std::string& sysfs) {
  const std::string status = first_line(sysfs + "/vulnerabilities/gather_data_sampling");
  return status.starts_with("Mitigation: Microcode") || status.starts_with("Unknown");
}

Family family_of(const CpuidLeaf& vendor, const CpuidLeaf& version, const std::string& sysfs) {
  const std::uint32_t words[] = {vendor.ebx, vendor.edx, vendor.ecx};
  const std::string_view name(reinterpret_cast<const char*>(words), sizeof words);
  if (name != "AuthenticAMD" && name != "HygonGenuine") {
    return has_downfall_microcode(sysfs) ? Family::IntelDownfall : Family::Intel;
  }
  const unsigned family = ((version.eax >> 8) & 0xF) + ((version.eax >> 20) & 0xFF);
  if (family != kZen3And4Family) return family > kZen3And4Family ? Family::Zen5 : Family::Zen2;
  const unsigned extended_model = (version.eax >> 16) & 0xF;
  return extended_model == 1 || extended_model >= 6 ? Family::Zen4 : Family::Zen3;
}

CpuProbe host_probe() {
  CpuProbe probe{.sysfs = "/sys/devices/system/cpu"};
  probe.cpuid = []([[maybe_unused]] std::uint32_t leaf, [[maybe_unused]] std::uint32_t subleaf) {
    CpuidLeaf result;
#if defined(__x86_64__)
    __cpuid_count(leaf, subleaf, result.eax, result.ebx, result.ecx, result.edx);
#endif
    return result;
  };
  probe.xcr0 = [] {
    std::uint32_t low = 0;
#if defined(__x86_64__)
    __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
#endif
    return low;
  };
  return probe;
}

}  // namespace

// A hypervisor makes each `cpuid` slow, so none is repeated.
Cpu detect_cpu(const CpuProbe& probe) {
  Cpu cpu;
  const CpuidLeaf vendor = probe.cpuid(0, 0);
  if (vendor.eax < 7) return cpu;
  const CpuidLeaf version = probe.cpuid(1, 0);
  if (!has_all(version.ecx, kFma | kPopcnt | kOsXsave | kAvx | kF16c)) return cpu;
  const std::uint32_t saved_state = probe.xcr0();
  const CpuidLeaf extensions = probe.cpuid(7, 0);
  if (!has_all(saved_state, kYmmState) || !has_all(extensions.ebx, kBmi1 | kAvx2 | kBmi2)) return cpu;
  if (!has_all(probe.cpuid(0x80000001, 0).ecx, kLzcnt)) return cpu;

  cpu.level = 3;
  if (has_all(saved_state, kZmmState) &&
      has_all(extensions.ebx, kAvx512F | kAvx512Dq | kAvx512Cd | kAvx512Bw | kAvx512Vl)) {
    cpu.level = 4;
    if (has_all(extensions.ecx, kVnni)) cpu.enable(Feature::Vnni);
    if (has_all(extensions.ecx, kVbmi)) cpu.enable(Feature::Vbmi);
    if (has_all(extensions.ecx, kVbmi2)) cpu.enable(Feature::Vbmi2);
    if (has_all(extensions.ecx, kVpopcntdq)) cpu.enable(Feature::Vpopcntdq);
    if (has_all(extensions.ecx, kBitalg)) cpu.enable(Feature::Bitalg);
  }
  if (extensions.eax >= 1 && has_all(probe.cpuid(7, 1).eax, kAvxVnni)) cpu.enable(Feature::AvxVnni);
  cpu.family = family_of(vendor, version, probe.sysfs);
  read_cache_sizes(probe.sysfs, cpu);
  return cpu;
}

const Cpu& host_cpu() {
  static const Cpu cpu = detect_cpu(host_probe());
  return cpu;
}

}  // namespace lanewise::jit
