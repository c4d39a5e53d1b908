#include "runtime/call/large_stack.h"

#include <sys/mman.h>

#include <new>

// `swapcontext` would do, but it also sets the signal mask and the floating-point mode, and musl lacks it.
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

void run_on_large_stack(std::size_t frame_bytes, const std::function<void()>& action) {
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kUsualStack = 8 << 20;
  const std::size_t size = frame_bytes / kPage * kPage + kUsualStack;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  const bool is_guarded = mprotect(pages, kPage, PROT_NONE) == 0;
  if (is_guarded) {
    const auto run = [](const void* function) { (*static_cast<const std::function<void()>*>(function))(); };
    lanewise_call_on_stack(&action, run, static_cast<char*>(pages) + size);
  }
  munmap(pages, size);
  if (!is_guarded) throw std::bad_alloc();
}

}  // namespace lanewise::runtime
