// How calls get on with the process around them: its clock, memory, floating-point mode and restrictions.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cfenv>
#include <chrono>
#include <cstdlib>
#include <new>
#include <thread>

#include "runtime/support.h"

namespace {
thread_local long allocations = 0;
thread_local long failing_allocation = -1;
}  // namespace

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return allocations++ == failing_allocation ? nullptr : std::malloc(size);
}
void* operator new(std::size_t size) {
  void* memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace lanewise::testing {
namespace {

constexpr std::string_view kDouble = "kernel k(x: i64[n], y: out i64[n]) { y = 2 * x }";

/// Each would run for ever, or for years.
constexpr const char* kEndless[] = {
    "kernel k(x: i64[n]) -> i64 { while true {} }",
    "kernel k(x: i64[n]) -> i64 { var t = 0; for i in 0..i64.max { t += i * i ^ t }; return t }",
    "kernel k(x: i64[n]) -> i64 { var t = 0; for i in 0..i64.max { t ^= i * i }; return t }",
    "kernel k(x: i64[n]) -> i64 { return max(x) }",
    "kernel k(x: i64[n]) -> i64 { var t = 0; for i in 0..n { t = t * t + x[i] }; return t }",
};

class Process : public OnTarget {
 protected:
  void run_endless(const char* source, const Cancel* cancel) const {
    std::int64_t result = 0;
    const View<std::int64_t> repeated(&result, {std::int64_t{1} << 47}, {0});
    kernel(source).call(std::array{value_of(repeated)}, std::array{value_of(result)}, cancel);
  }
};

TEST_P(Process, TimeoutsEndAnyKernel) {
  options.timeout_ms(5);
  for (const char* source : kEndless) expect_error(LW_ERROR_TIMEOUT, "5 ms", [&] { run_endless(source, nullptr); });
}

TEST_P(Process, EachCallHasItsOwnTimeout) {
  using std::chrono::milliseconds;
  options.timeout_ms(1'000'000);
  const auto patient = kernel("kernel k() -> i64 { return 1 }").typed<std::int64_t()>();
  options.timeout_ms(20);
  const auto spin = kernel("kernel k() { while true {} }").typed<void()>();
  const auto time_out = [&] {
    // The watchdog is awake for the first pause, and asleep after the second.
    for (const milliseconds pause : {milliseconds(0), milliseconds(50)}) {
      std::this_thread::sleep_for(pause);
      const auto start = std::chrono::steady_clock::now();
      expect_error(LW_ERROR_TIMEOUT, "20 ms", spin);
      EXPECT_GE(std::chrono::steady_clock::now() - start, milliseconds(20));
    }
    for (int call = 0; call < 10'000; ++call) ASSERT_EQ(patient(), 1);
  };
  const std::jthread others[] = {std::jthread(time_out), std::jthread(time_out)};
  time_out();
}

TEST_P(Process, ATimeoutNamesTheLoopThatRan) {
  options.timeout_ms(100);
  const auto place = [&](const char* source) {
    return std::string(error_of([&] { run_endless(source, nullptr); }).report());
  };
  EXPECT_THAT(place("kernel k(x: i64[n]) -> i64 {\n  var t = 0\n    while true { t += 1 }\n}"), HasSubstr("3:5"));
  EXPECT_THAT(place("kernel k(x: i64[n]) -> i64 {\n  var t = 0\n\n  for i in 0..n { t += x[i] }\n  return t\n}"),
              HasSubstr("4:3"));
}

TEST_P(Process, ShortLoopsInALongNestAreStopped) {
  std::string source = "kernel k(x: i64[n]) -> i64 { var t = 1\n";
  constexpr int kDepth = 10;
  for (int k = 0; k < kDepth; ++k) source += "for k" + std::to_string(k) + " in 0..30 {\n";
  source += "t = t * t + k9\n" + std::string(kDepth, '}') + "\nreturn t }";
  options.timeout_ms(5);
  expect_error(LW_ERROR_TIMEOUT, "5 ms", [&] { run_endless(source.c_str(), nullptr); });
}

TEST(Stopping, ChangesNothingBeforeThePolls) {
  const char* source = R"(kernel moving_maximum(x: f64[n], w: i64, y: out f64[n]) -> f64 {
    var queue: i64[n]
    var head = 0
    var tail = 0
    for i in 0..n {
      if head < tail && queue[head] <= i - w { head += 1 }
      if !isnan(x[i]) {
        while head < tail && x[queue[tail - 1]] <= x[i] { tail -= 1 }
        queue[tail] = i; tail += 1
      }
      y[i] = head < tail ? x[queue[head]] : nan
    }
    return sum(y)
  })";
  for (const char* target : {"avx2", "avx512"}) {
    const auto code = [&](const char* stage, int timeout) {
      Options options;
      options.target(target).timeout_ms(timeout);
      return check(source, options).kernels().at(0).emit(stage).text;
    };
    EXPECT_EQ(code("vplan", 1000), code("vplan", 0));
    EXPECT_EQ(code("after:execute", 1000), code("after:add_polls", 0));
    EXPECT_THAT(code("after:add_polls", 1000), HasSubstr("stopped"));
  }
}

TEST_P(Process, CancellingEndsAnyKernel) {
  for (const int timeout : {0, 1'000'000}) {
    options.timeout_ms(timeout);
    for (const char* source : kEndless) {
      Cancel cancel;
      const std::jthread canceller([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        cancel.request();
      });
      expect_error(LW_ERROR_CANCELLED, "cancelled", [&] { run_endless(source, &cancel); });
    }
  }
}

TEST_P(Process, ARequestHoldsUntilItIsReset) {
  const auto one = kernel("kernel k() -> i64 { return 1 }").typed<std::int64_t()>();
  Cancel cancel;
  cancel.request();
  expect_error(LW_ERROR_CANCELLED, "cancelled", [&] { one.cancellable(cancel); });
  cancel.reset();
  EXPECT_EQ(one.cancellable(cancel), 1);
}

TEST_P(Process, TimeoutsWorkInAForkedChild) {
  options.timeout_ms(5);
  const auto timed_out = [&] {
    return error_of([&] { run_endless(kEndless[0], nullptr); }).kind() == LW_ERROR_TIMEOUT;
  };
  ASSERT_TRUE(timed_out());
  EXPECT_EXIT(std::_Exit(timed_out() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

TEST_P(Process, ScratchMemoryIsLimited) {
  const char* source =
      "kernel k(n: i64) -> i64 { var s = 0; for r in 0..9 { var t: i64[n]; t[r] = r; s += t[n / 900] }; return s }";
  options.set("scratch-limit", "8000");
  const auto k = kernel(source).typed<std::int64_t(std::int64_t)>();
  EXPECT_EQ(k(1000), 1);
  expect_error(LW_ERROR_MEMORY, "8000 bytes", [&] { k(1001); });
  options.set("scratch-limit", "0");
  expect_error(LW_ERROR_MEMORY, "`t`", [&] { kernel(source).typed<std::int64_t(std::int64_t)>()(INT64_MAX); });
}

TEST_P(Process, CompilingIgnoresTheFloatingPointMode) {
  std::fesetround(FE_DOWNWARD);
  const auto tenth = check("kernel k() -> f32 { return 0.1 }", options).kernel("k").typed<float()>();
  const float value = tenth();
  const int mode_after = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(value, 0.1F);
  EXPECT_EQ(mode_after, FE_DOWNWARD);
}

TEST_P(Process, EveryFailedAllocationIsAnError) {
  options.set("verify", "false");
  lw_module* module = nullptr;
  long failures = 0;
  for (; module == nullptr; ++failures) {
    failing_allocation = allocations + failures;
    lw_error* error = lw_compile(kDouble.data(), kDouble.size(), options.get(), &module);
    failing_allocation = -1;
    if (error != nullptr) {
      ASSERT_EQ(Error(error).kind(), LW_ERROR_MEMORY) << "allocation " << failures;
    }
  }
  EXPECT_GT(failures, 5);
  Integers y(1);
  Module(module).kernel("k").typed<void(In, Out)>()(Integers{4}, y);
  EXPECT_THAT(y, ElementsAre(8));
}

LW_ON_EVERY_TARGET(Process);

TEST(MachineCode, CallsAllocateNothing) {
  if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
  const auto twice = compile(kDouble).kernel("k").typed<void(In, Out)>();
  Integers x(8, 1);
  Integers y(8);
  twice(x, x);
  const long before = allocations;
  twice(x, y);
  twice(y, y);
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(y, Integers(8, 8));
}

TEST(MachineCode, OnlyTheFirstLargeCallWithAShortSizeCompiles) {
  if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
  constexpr std::string_view kWindows = R"(kernel k(taps: i64, x: i64[m], y: out i64[n]) {
    for i in 0..n { for t in 0..taps { y[i] += x[i + t] } }
  })";
  const auto windows_with = [&](const char* short_sizes) {
    const Module module = compile(kWindows, Options().set("short-sizes", short_sizes));
    return module.kernel("k").typed<void(std::int64_t, In, Out)>();
  };
  const auto compiles = [](const auto& windows, std::int64_t taps, std::size_t count) {
    const Integers x(count + taps);
    Integers y(count);
    const long before = allocations;
    windows(taps, x, y);
    return allocations != before;
  };
  const auto windows = windows_with("true");
  EXPECT_FALSE(compiles(windows, 3, 100));
  EXPECT_FALSE(compiles(windows, 17, 1000));
  EXPECT_TRUE(compiles(windows, 3, 1000));
  EXPECT_FALSE(compiles(windows, 3, 2000));
  EXPECT_FALSE(compiles(windows_with("false"), 3, 1000));
}

/// Restricts this process as a hardened service would be.
void forbid_executable_memory() {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{std::size(rules), rules};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

TEST(MachineCode, AutoInterpretsWhereExecutableMemoryIsForbidden) {
  if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
  if (prctl(PR_GET_SECCOMP) < 0) GTEST_SKIP() << "this system has no seccomp";
  const auto in_child = [] {
    const Module earlier = compile(kDouble);
    forbid_executable_memory();
    for (const Module& module : {earlier, compile(kDouble)}) {
      Integers x{1, 2, 3, 4};
      module.kernel("k").typed<void(View<std::int64_t>, Out)>()({&x[3], {2}, {-1}}, Out(x).first(2));
      EXPECT_THAT(x, ElementsAre(8, 6, 3, 4));
      EXPECT_EQ(module.target(), "interp");
    }
    expect_error(LW_ERROR_TARGET, "executable memory", [] { compile(kDouble, Options().target("avx2")); });
    std::_Exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(in_child(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace lanewise::testing
