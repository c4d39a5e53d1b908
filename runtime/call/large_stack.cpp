#include "runtime/call/large_stack.h"

#include <sys/mman.h>

#include <memory>
#include <new>

// `swapcontext` would cost a system call each way, for the signal mask.
extern "C" void lanewise_call_on_stack(const void* argument, void (*function)(const void*), void* top) noexcept;
asm(R"(
  .pushsection .text
  .globl lanewise_call_on_stack
  .hidden lanewise_call_on_stack
  .type lanewise_call_on_stack, @function
lanewise_call_on_stack:
  push %rbp
  mov %rsp, %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  ret
  .size lanewise_call_on_stack, . - lanewise_call_on_stack
  .popsection
)");

namespace lanewise::runtime {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kUsualStack = 8 << 20;

struct Unmap {
  std::size_t size;
  void operator()(char* pages) const { munmap(pages, size); }
};
using Stack = std::unique_ptr<char, Unmap>;

std::size_t size_of(const Stack& stack) { return stack ? stack.get_deleter().size : 0; }

/// Its lowest page is a guard.
Stack map_stack(std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  Stack stack(static_cast<char*>(pages), {size});
  if (mprotect(pages, kPage, PROT_NONE) != 0) throw std::bad_alloc();
  return stack;
}

/// Calls still come after a thread's variables are destroyed, as from an `atexit` handler.
thread_local bool has_spare = true;

/// Faulting in a new stack's pages would take longer than most calls.
thread_local struct Spare {
  ~Spare() { has_spare = false; }
  Stack stack;
} spare;

}  // namespace

void run_on_large_stack(std::size_t frame_bytes, const std::function<void()>& action) {
  const std::size_t needed = frame_bytes / kPage * kPage + kUsualStack;
  Stack stack = has_spare && size_of(spare.stack) >= needed ? std::move(spare.stack) : map_stack(needed);
  const auto run = [](const void* function) { (*static_cast<const std::function<void()>*>(function))(); };
  lanewise_call_on_stack(&action, run, stack.get() + size_of(stack));
  if (has_spare) spare.stack = std::move(stack);
}

}  // namespace lanewise::runtime
