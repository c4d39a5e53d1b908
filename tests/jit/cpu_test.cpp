// Detection, on machines that the test makes up.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "jit/target.h"
#include "jit/x86/cpu_probe.h"

namespace lanewise::jit {
namespace {

/// Starts as a CPU that has every feature, under a kernel that says nothing.
class Detection : public ::testing::Test {
 protected:
  ~Detection() override { std::filesystem::remove_all(sysfs); }

  void write(const std::string& file, const std::string& line) const {
    std::filesystem::create_directories((sysfs / file).parent_path());
    std::ofstream(sysfs / file) << line << "\n";
  }

  Cpu detect(const char* vendor = "GenuineIntel") {
    CpuidLeaf& first = leaves[{0, 0}];
    std::memcpy(&first.ebx, vendor, 4);
    std::memcpy(&first.edx, vendor + 4, 4);
    std::memcpy(&first.ecx, vendor + 8, 4);
    const auto cpuid = [&](std::uint32_t leaf, std::uint32_t subleaf) { return leaves.at({leaf, subleaf}); };
    return detect_cpu({cpuid, [&] { return xcr0.value(); }, sysfs});
  }

  std::map<std::pair<std::uint32_t, std::uint32_t>, CpuidLeaf> leaves = {{{0, 0}, {.eax = 13}},
                                                                         {{1, 0}, {.eax = 0x00A10F11, .ecx = ~0U}},
                                                                         {{7, 0}, {.eax = 1, .ebx = ~0U, .ecx = ~0U}},
                                                                         {{7, 1}, {.eax = ~0U}},
                                                                         {{0x80000001, 0}, {.ecx = ~0U}}};
  std::optional<std::uint32_t> xcr0 = 0xE7;
  std::filesystem::path sysfs = ::testing::TempDir() + "lanewise_cpu_" + std::to_string(getpid());
};

TEST_F(Detection, FeaturesDoNotDependOnTheVendor) {
  for (const char* vendor : {"GenuineIntel", "AuthenticAMD", "HygonGenuine", "CentaurHauls", "  Shanghai  "}) {
    const Cpu cpu = detect(vendor);
    EXPECT_EQ(cpu.level, 4) << vendor;
    EXPECT_TRUE(cpu.has(Feature::Vbmi2) && cpu.has(Feature::AvxVnni)) << vendor;
  }
}

TEST_F(Detection, CostsFollowTheVendorAndFamily) {
  EXPECT_EQ(detect("GenuineIntel").family, Family::Intel);
  EXPECT_EQ(detect("AuthenticAMD").family, Family::Zen4);
  for (const std::uint32_t version : {0x00A00F11, 0x00A20F10, 0x00A50F00}) {
    leaves[{1, 0}].eax = version;
    EXPECT_EQ(detect("AuthenticAMD").family, Family::Zen3) << version;
  }
  leaves[{1, 0}].eax = 0x00830F10;
  EXPECT_EQ(detect("AuthenticAMD").family, Family::Zen2);
  leaves[{1, 0}].eax = 0x00A60F12;
  EXPECT_EQ(detect("AuthenticAMD").family, Family::Zen4);
  leaves[{1, 0}].eax = 0x00900F01;
  EXPECT_EQ(detect("HygonGenuine").family, Family::Zen2);
  leaves[{1, 0}].eax = 0x00B00F21;
  EXPECT_EQ(detect("AuthenticAMD").family, Family::Zen5);
}

TEST_F(Detection, TheSystemMustSaveTheRegisters) {
  xcr0 = 0x07;
  EXPECT_EQ(detect().level, 3);
  EXPECT_FALSE(detect().has(Feature::Vnni));
  xcr0 = 0x03;
  EXPECT_EQ(detect().level, 0);
}

TEST_F(Detection, AsksForNothingThatTheCpuLacks) {
  leaves[{7, 0}].eax = 0;
  leaves.erase({7, 1});
  EXPECT_FALSE(detect().has(Feature::AvxVnni));
  leaves[{1, 0}].ecx &= ~(1U << 27);
  xcr0.reset();
  EXPECT_EQ(detect().level, 0);
  leaves = {{{0, 0}, {.eax = 5}}};
  EXPECT_EQ(detect().level, 0);
}

TEST_F(Detection, TheCachesAreTheKernels) {
  EXPECT_EQ(detect().cache_bytes, Cpu().cache_bytes);
  int index = 0;
  for (const char* size : {"48K", "32K", "2048K", "107520K"})
    write("cpu0/cache/index" + std::to_string(index++) + "/size", size);
  EXPECT_EQ(detect().cache_bytes, 105 << 20);
  EXPECT_EQ(detect().l1_bytes, 48 << 10);
  EXPECT_EQ(detect().l2_bytes, 2 << 20);
}

TEST_F(Detection, DownfallMicrocodeMakesGathersSlow) {
  const ir::Type type = ir::kF32.with_lanes(8);
  const vplan::Operation masked{ir::Op::Gather, type, ir::kI32.with_lanes(8), true};
  const float usual = Target(Isa::Avx2, detect()).cost(masked).throughput;
  for (const auto& [status, is_slow] : {std::pair{"Not affected", false},
                                        {"Vulnerable", false},
                                        {"Vulnerable: No microcode", false},
                                        {"Mitigation: Microcode", true},
                                        {"Mitigation: Microcode (locked)", true},
                                        {"Unknown: Dependent on hypervisor status", true}}) {
    write("vulnerabilities/gather_data_sampling", status);
    const Target target(Isa::Avx2, detect());
    EXPECT_EQ(target.cost(masked).throughput > 4 * usual, is_slow) << status;
  }
}

#if defined(__x86_64__)
TEST(HostCpu, HasWhatTheCompilersRuntimeFinds) {
  if (!__builtin_cpu_is("intel") && !__builtin_cpu_is("amd")) GTEST_SKIP() << "it knows only two vendors";
  const Cpu& cpu = host_cpu();
  EXPECT_EQ(cpu.level >= 3, __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(cpu.level == 4, __builtin_cpu_supports("avx512vl") != 0);
  EXPECT_EQ(cpu.has(Feature::Vnni), __builtin_cpu_supports("avx512vnni") != 0);
  EXPECT_EQ(cpu.has(Feature::Vbmi), __builtin_cpu_supports("avx512vbmi") != 0);
  EXPECT_EQ(cpu.has(Feature::Vbmi2), __builtin_cpu_supports("avx512vbmi2") != 0);
  EXPECT_EQ(cpu.has(Feature::Vpopcntdq), __builtin_cpu_supports("avx512vpopcntdq") != 0);
  EXPECT_EQ(cpu.has(Feature::Bitalg), __builtin_cpu_supports("avx512bitalg") != 0);
}
#endif

}  // namespace
}  // namespace lanewise::jit
