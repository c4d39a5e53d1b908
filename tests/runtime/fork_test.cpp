// Children that are forked at awkward moments, or that may start no thread.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

bool holds_in_child(const std::function<bool()>& test) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(test() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

bool shares_a_sum(int threads, int timeout = 0) {
  Options options;
  options.threads(threads).timeout_ms(timeout).set("force-split", "true");
  const Module module = compile("kernel k(x: i64[n]) -> i64 { return sum(x) }", options);
  return module.kernel("k").typed<std::int64_t(In)>()(Integers(1000, 3)) == 3000;
}

std::ptrdiff_t thread_count() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

void refuse_new_threads() {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAGAIN),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{std::size(rules), rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) _exit(2);
}

TEST(Fork, WhileAnotherThreadCompiles) {
  std::string source = "kernel k(x: f64) -> f64 { return x";
  for (int term = 0; term < 200; ++term) source += " + sin(x)";
  source += " }";
  // The modules are freed later, since a fork while another thread is in a sanitizer's `free` may hang.
  std::vector<lw_module*> modules(400);
  const Options options;
  std::thread compiler([&] {
    for (lw_module*& module : modules) lw_check(source.data(), source.size(), options.get(), &module);
  });
  const auto compiles = [] {
    return compile("kernel k(x: f64) -> f64 { return sin(x) }").kernel("k").typed<double(double)>()(0) == 0;
  };
  for (int child = 0; child < 100; ++child) EXPECT_TRUE(holds_in_child(compiles));
  compiler.join();
  for (lw_module* module : modules) lw_module_free(module);
}

TEST(Fork, AChildStartsItsOwnWorkers) {
  if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
  ASSERT_TRUE(shares_a_sum(4));
  EXPECT_TRUE(holds_in_child([] {
    const std::ptrdiff_t before = thread_count();
    return shares_a_sum(3) && thread_count() == before + 2;
  }));
}

TEST(ThreadLimit, ACallRunsOnTheThreadsThatThereAre) {
  if (prctl(PR_GET_SECCOMP) < 0) GTEST_SKIP() << "this system has no seccomp";
  for (const int threads_so_far : {1, 2}) {
    EXPECT_TRUE(holds_in_child([&] {
      const bool worked = shares_a_sum(threads_so_far);
      refuse_new_threads();
      return worked && shares_a_sum(5) && shares_a_sum(5);
    }));
  }
}

TEST(ThreadLimit, ATimeoutThatCannotBeKeptIsAnError) {
  if (prctl(PR_GET_SECCOMP) < 0) GTEST_SKIP() << "this system has no seccomp";
  EXPECT_TRUE(holds_in_child([] {
    refuse_new_threads();
    return std::string_view(error_of([] { shares_a_sum(1, 1000); }).what())
        .starts_with("the system refuses the thread");
  }));
}

}  // namespace
}  // namespace lanewise::testing
