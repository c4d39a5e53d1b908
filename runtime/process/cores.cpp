#include "runtime/process/cores.h"

#include <sched.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "dsl/text.h"
#include "runtime/error.h"
#include "runtime/process/cgroup.h"

namespace lanewise::runtime {
namespace {

/// 0 if it leaves the choice to us.
int count_from_environment() {
  const char* variable = std::getenv("LANEWISE_THREADS");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return 0;
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 0 || count > kMaxThreads) {
    throw Error(LW_ERROR_USAGE, dsl::concat("the environment variable LANEWISE_THREADS takes a whole number from 0 to ",
                                            kMaxThreads, ", not ", dsl::quoted(text)));
  }
  return count;
}

int allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
  return get_nprocs();  // More than a `cpu_set_t` holds. std::thread would link pthread_create into a static program.
}

}  // namespace

int default_thread_count() {
  if (const int count = count_from_environment(); count != 0) return count;
  static const int quota = cpu_quota("/proc/self").value_or(kMaxThreads);  // Reading it takes as long as a compile.
  return std::min(allowed_cores(), quota);
}

}  // namespace lanewise::runtime
