// With the CPU's trap flag set, each instruction raises SIGTRAP. The handler looks at the next one, so it sees every
// system call and every entry to the allocator or a lock, from whatever library, and nothing has to be replaced.

#include "runtime/tracer.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <thread>
#include <vector>

namespace lanewise::testing {
namespace {

constexpr greg_t kTrapFlag = 0x100;

struct Landmark {
  std::uintptr_t entry;
  int Trace::*count;
};

struct Watch {
  std::vector<Landmark> landmarks;
  std::uintptr_t loader_begin = getauxval(AT_BASE);
  std::uintptr_t loader_end = loader_begin;
  Trace trace;
};

Watch* watch = nullptr;
volatile std::sig_atomic_t is_tracing = 0;
volatile std::sig_atomic_t is_over = 0;

void add_landmarks(Watch& to, int Trace::*count, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    to.landmarks.push_back({reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, name)), count});
  }
}

int find_loader(dl_phdr_info* object, std::size_t /*size*/, void* data) {
  Watch& found = *static_cast<Watch*>(data);
  for (int k = 0; object->dlpi_addr == found.loader_begin && k < object->dlpi_phnum; ++k) {
    const auto& segment = object->dlpi_phdr[k];
    found.loader_end = std::max(found.loader_end, object->dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  return 0;
}

void on_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  registers[REG_EFL] = is_over != 0 ? registers[REG_EFL] & ~kTrapFlag : registers[REG_EFL] | kTrapFlag;
  if (is_tracing == 0) return;
  const auto address = static_cast<std::uintptr_t>(registers[REG_RIP]);
  const auto* code = reinterpret_cast<const std::uint8_t*>(address);
  if (code[0] == 0x0F && code[1] == 0x05) ++watch->trace.system_calls;
  if (address >= watch->loader_begin && address < watch->loader_end) ++watch->trace.loader_steps;
  for (const Landmark& landmark : watch->landmarks) {
    if (address == landmark.entry) ++(watch->trace.*landmark.count);
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Trace& trace) {
  return out << trace.allocations << " allocations, " << trace.locks << " locks, " << trace.system_calls
             << " system calls and " << trace.loader_steps << " steps in the loader";
}

bool can_trace() { return dlsym(RTLD_DEFAULT, "__sanitizer_get_allocated_size") == nullptr; }

Trace trace(const std::function<void()>& action) {
  Watch own;
  add_landmarks(own, &Trace::allocations,
                {"malloc", "calloc", "realloc", "aligned_alloc", "memalign", "posix_memalign", "free"});
  add_landmarks(own, &Trace::locks,
                {"pthread_mutex_lock", "pthread_mutex_trylock", "pthread_rwlock_rdlock", "pthread_rwlock_wrlock",
                 "pthread_spin_lock", "pthread_once", "__cxa_guard_acquire"});
  dl_iterate_phdr(find_loader, &own);
  watch = &own;
  is_over = 0;

  struct sigaction handler {};
  struct sigaction previous {};
  handler.sa_sigaction = on_step;
  handler.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &handler, &previous);
  std::thread([&] {
    std::raise(SIGTRAP);  // Its handler sets the flag.
    is_tracing = 1;
    action();
    is_tracing = 0;
    is_over = 1;
  }).join();
  sigaction(SIGTRAP, &previous, nullptr);
  return own.trace;
}

}  // namespace lanewise::testing
