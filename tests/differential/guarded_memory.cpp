#include "differential/guarded_memory.h"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <new>

namespace lanewise::differential::guarded {
namespace {

/// A multiple of every page size, and wider than an unrolled loop's reach.
constexpr std::size_t kGuardBytes = std::size_t{64} << 10;

struct Area {
  std::span<std::byte> bytes;
  std::atomic<bool> writable{false};  // The threads of one call may fault together.
};

std::deque<Area> areas;
struct sigaction previous_handler;

void on_fault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  for (std::size_t number = 0; number < areas.size(); ++number) {
    const Area& area = areas[number];
    if (fault->si_addr >= area.bytes.data() && fault->si_addr < area.bytes.data() + area.bytes.size()) {
      set_writable(number, true);
      return;
    }
  }
  sigaction(SIGSEGV, &previous_handler, nullptr);  // A real crash, which now happens again.
}

}  // namespace

std::span<std::byte> area(std::size_t number, std::size_t bytes) {
  if (number >= areas.size()) areas.resize(number + 1);
  Area& area = areas[number];
  if (area.bytes.size() <= bytes) {
    if (!area.bytes.empty()) munmap(area.bytes.data() - kGuardBytes, area.bytes.size() + 2 * kGuardBytes);
    area.bytes = {};
    area.writable = false;
    const std::size_t size = (bytes / kGuardBytes + 1) * kGuardBytes;
    void* mapping = mmap(nullptr, size + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    area.bytes = {static_cast<std::byte*>(mapping) + kGuardBytes, size};
  }
  set_writable(number, true);
  return area.bytes;
}

void set_writable(std::size_t number, bool writable) {
  Area& area = areas[number];
  if (area.writable == writable) return;
  mprotect(area.bytes.data(), area.bytes.size(), writable ? PROT_READ | PROT_WRITE : PROT_READ);
  area.writable = writable;
}

bool is_writable(std::size_t number) { return areas[number].writable; }

LearnWrites::LearnWrites() {
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &previous_handler);
}

LearnWrites::~LearnWrites() { sigaction(SIGSEGV, &previous_handler, nullptr); }

}  // namespace lanewise::differential::guarded
