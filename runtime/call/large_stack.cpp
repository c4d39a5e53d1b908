#include "runtime/call/large_stack.h"

#include <sys/mman.h>

#include <cstring>
#include <new>
#include <utility>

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

/// Calls still come after a thread's variables are destroyed, as from an `atexit` handler.
thread_local bool has_spare = true;

thread_local struct Spare {
  ~Spare() { has_spare = false; }
  LargeStack stack;
} spare;

std::size_t size_for(std::size_t frame_bytes) { return frame_bytes / kPage * kPage + kUsualStack; }

}  // namespace

void LargeStack::Unmap::operator()(char* pages) const { munmap(pages, size); }

LargeStack::LargeStack(std::size_t frame_bytes) {
  const std::size_t size = size_for(frame_bytes);
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  pages_ = {static_cast<char*>(pages), Unmap{size}};
  if (mprotect(pages, kPage, PROT_NONE) != 0) throw std::bad_alloc();
}

LargeStack LargeStack::borrow(std::size_t frame_bytes) {
  return has_spare && spare.stack.holds(frame_bytes) ? std::move(spare.stack) : LargeStack(frame_bytes);
}

void LargeStack::give_back(LargeStack stack) {
  if (has_spare) spare.stack = std::move(stack);
}

bool LargeStack::holds(std::size_t frame_bytes) const { return size() >= size_for(frame_bytes); }

void LargeStack::touch() const {
  constexpr std::size_t kUntouched = kUsualStack - (256 << 10);
  std::memset(pages_.get() + kUntouched, 0, size() - kUntouched);
}

void LargeStack::run(const void* argument, void (*function)(const void*)) const {
  lanewise_call_on_stack(argument, function, pages_.get() + size());
}

}  // namespace lanewise::runtime
