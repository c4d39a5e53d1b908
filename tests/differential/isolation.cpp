#include "differential/isolation.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace lanewise::differential {
namespace {

/// A deadlock takes no processor time. This is long, so that a busy machine is not mistaken for one.
constexpr unsigned kDeadlockSeconds = 180;

struct Shared {
  char step[1 << 12];
  std::size_t report_size;
  char report[1 << 22];
};

Shared* shared = nullptr;
int step_seconds = 0;

void require(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

[[noreturn]] void run_child(const std::function<void()>& work) {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  begin_step("");
  int status = 0;
  try {
    work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    status = 1;
  }
  std::fflush(nullptr);
  std::exit(status);  // Not _exit, which would lose coverage counts.
}

}  // namespace

Outcome isolate(const std::function<void()>& work, int seconds_per_step) {
  if (shared == nullptr) {
    void* mapping = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(mapping != MAP_FAILED, "mmap");
    shared = static_cast<Shared*>(mapping);
  }
  shared->report_size = 0;
  step_seconds = seconds_per_step;
  std::fflush(nullptr);
  const pid_t child = fork();
  require(child >= 0, "fork");
  if (child == 0) run_child(work);

  int status = 0;
  require(waitpid(child, &status, 0) == child, "waitpid");
  Outcome outcome{{shared->report, shared->report_size}, shared->step, ""};
  if (WIFSIGNALED(status)) {
    outcome.death = WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGALRM ? "hang" : strsignal(WTERMSIG(status));
  } else if (WEXITSTATUS(status) != 0) {
    outcome.death = "exit status " + std::to_string(WEXITSTATUS(status));
  }
  return outcome;
}

void begin_step(std::string_view description) {
  if (shared == nullptr) return;
  shared->step[description.copy(shared->step, sizeof shared->step - 1)] = '\0';
  const itimerval limit{.it_value = {.tv_sec = step_seconds}};
  setitimer(ITIMER_PROF, &limit, nullptr);
  alarm(kDeadlockSeconds);
}

void report(std::string_view text) {
  shared->report_size += text.copy(shared->report + shared->report_size, sizeof shared->report - shared->report_size);
}

}  // namespace lanewise::differential
