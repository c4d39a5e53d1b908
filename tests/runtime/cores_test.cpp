// What `threads=0` means.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "runtime/process/cgroup.h"
#include "runtime/support.h"

namespace lanewise::testing {
namespace {

/// A made-up /proc/PID, with cgroups mounted below it.
class Quota : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& line) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path, std::ios::app) << line << '\n';
  }
  void mount(const std::string& top, const std::string& folder, const std::string& type) const {
    write("mountinfo", "37 36 0:33 " + top + " " + (root_ / folder).string() + " rw,relatime shared:9 - " + type);
  }
  void limit_version_1(const std::string& folder, const std::string& time) const {
    write(folder + "/cpu.cfs_quota_us", time);
    write(folder + "/cpu.cfs_period_us", "100000");
  }
  std::optional<int> quota() const { return runtime::cpu_quota(root_); }

 private:
  std::filesystem::path root_ = ::testing::TempDir() + "lanewise-cgroups-" + std::to_string(getpid());
};

TEST_F(Quota, NoFilesMeanNone) { EXPECT_EQ(quota(), std::nullopt); }

TEST_F(Quota, TheTightestAncestorCountsAndIsRoundedUp) {
  write("cgroup", "0::/pods/a:b/job");
  mount("/", "v2", "cgroup2 cgroup2 rw");
  write("v2/pods/a:b/job/cpu.max", "max 100000");
  EXPECT_EQ(quota(), std::nullopt);
  write("v2/pods/a:b/cpu.max", "800000 100000");
  EXPECT_EQ(quota(), 8);
  write("v2/pods/cpu.max", "125000 50000");
  write("v2/other/cpu.max", "1000 100000");
  EXPECT_EQ(quota(), 3);
}

TEST_F(Quota, AContainerSeesItsOwnCgroupAsTheRoot) {
  write("cgroup", "0::/");
  mount("/", "v2", "cgroup2 cgroup2 rw");
  write("v2/cpu.max", "50000 100000");
  EXPECT_EQ(quota(), 1);
}

TEST_F(Quota, Version1FollowsTheCpuControllerBelowItsMount) {
  write("cgroup", "3:cpuset:/elsewhere\n2:cpu,cpuacct:/docker/a b/job\n0::/");
  mount("/", "unified", "cgroup2 cgroup2 rw");
  mount("/", "cpuset", "cgroup cgroup rw,cpuset");
  mount("/docker/a", "other", "cgroup cgroup rw,cpu,cpuacct");
  mount("/docker/a\\040b", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  limit_version_1("other", "100000");
  limit_version_1("cpuset", "100000");
  limit_version_1("cpu/job", "-1");
  EXPECT_EQ(quota(), std::nullopt);
  limit_version_1("cpu", "400000");
  EXPECT_EQ(quota(), 4);
}

/// How many threads a loop is given, with the variable and the option set so.
std::size_t tasks_with(const char* variable, int threads) {
  struct Variable {
    explicit Variable(const char* value) { setenv("LANEWISE_THREADS", value, 1); }
    ~Variable() { unsetenv("LANEWISE_THREADS"); }
  } const set(variable);
  std::size_t tasks = 0;
  const lw_executor count_tasks = [](void* user, lw_task task, void* context, std::size_t count) {
    *static_cast<std::size_t*>(user) = count;
    for (std::size_t index = 0; index < count; ++index) task(context, index);
  };
  Options options;
  options.threads(threads).set("force-split", "true").executor(count_tasks, &tasks);
  const Module module = compile("kernel k(x: i64[n]) -> i64 { return sum(x) }", options);
  EXPECT_EQ(module.kernel("k").typed<std::int64_t(In)>()(Integers(1000, 2)), 2000);
  return tasks;
}

TEST(Environment, GivesTheCountWhereTheOptionDoesNot) {
  if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
  EXPECT_EQ(tasks_with("3", 0), 3U);
  EXPECT_EQ(tasks_with("1", 0), 0U);  // One thread needs no executor.
  EXPECT_EQ(tasks_with("3", 2), 2U);
  EXPECT_EQ(tasks_with("", 0), tasks_with("0", 0));
  for (const char* wrong : {"many", "-1", "2.5", "99999"}) {
    expect_error(LW_ERROR_USAGE, "LANEWISE_THREADS", [&] { tasks_with(wrong, 0); });
  }
}

}  // namespace
}  // namespace lanewise::testing
