#include "runtime/call/stop.h"

#include <cstddef>

#include "jit/emit/pauses.h"
#include "runtime/process/fork_barrier.h"

extern "C" [[gnu::used]] void lanewise_serve_pause(const lanewise::runtime::StopFlag* flag) noexcept {
  flag->serve_pause();
}

// The mask 0xE7 selects the x87, SSE, AVX and AVX-512 state, which takes at most 2,688 bytes. XRSTOR demands that the
// 64-byte header at offset 512 be zero, but for the field that XSAVE fills.
asm(R"(
  .pushsection .text
  .globl lanewise_pause_routine
  .hidden lanewise_pause_routine
  .type lanewise_pause_routine, @function
lanewise_pause_routine:
  push %rbp
  mov %rsp, %rbp
  .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  push %\register
  .endr
  mov %rax, %rdi
  sub $2688, %rsp
  and $-64, %rsp
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  movq $0, \offset(%rsp)
  .endr
  mov $0xE7, %eax
  xor %edx, %edx
  xsave64 (%rsp)
  vzeroupper
  call lanewise_serve_pause
  mov $0xE7, %eax
  xor %edx, %edx
  xrstor64 (%rsp)
  lea -64(%rbp), %rsp
  .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx
  pop %\register
  .endr
  pop %rbp
  ret
  .size lanewise_pause_routine, . - lanewise_pause_routine
  .popsection
)");

namespace lanewise::runtime {

void StopFlag::set_poll(lw_poll poll, void* user) {
  poll_ = poll;
  poll_user_ = user;
  polling_thread_ = pthread_self();
}

void StopFlag::relay_pauses_of(const StopFlag& source) {
  poll_ = [](void* flag) { static_cast<const StopFlag*>(flag)->serve_pause(); };
  poll_user_ = const_cast<StopFlag*>(&source);
  polling_thread_ = source.polling_thread_;
}

void StopFlag::request_pause() {
  if (poll_ != nullptr) replace(StopReason::None, StopReason::Pause);
}

void StopFlag::serve_pause() const noexcept {
  static_assert(offsetof(StopFlag, reason_) == 0 && offsetof(StopFlag, pause_routine_) == jit::Pauses::kRoutineOffset);
  if (reason() != StopReason::Pause || pthread_equal(pthread_self(), polling_thread_) == 0) return;
  if (!replace(StopReason::Pause, StopReason::None)) return;
  const std::uint32_t generation = process_generation();
  poll_(poll_user_);
  // A child has neither the call's workers nor the threads that could stop it later.
  if (process_generation() != generation) reason_ = StopReason::Cancelled;
}

}  // namespace lanewise::runtime
