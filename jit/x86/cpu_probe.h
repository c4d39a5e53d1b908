#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "jit/x86/cpu.h"

namespace lanewise::jit {

struct CpuidLeaf {
  std::uint32_t eax = 0;
  std::uint32_t ebx = 0;
  std::uint32_t ecx = 0;
  std::uint32_t edx = 0;
};

/// All that detection reads of a machine, so that a test can stand in for any.
struct CpuProbe {
  std::function<CpuidLeaf(std::uint32_t leaf, std::uint32_t subleaf)> cpuid;
  std::function<std::uint32_t()> xcr0;  // The registers that the system saves. It faults unless CPUID shows OSXSAVE.
  std::string sysfs;                    // The kernel's folder on the CPUs.
};

Cpu detect_cpu(const CpuProbe& probe);

}  // namespace lanewise::jit
