#include "emulator/native_call.h"

extern "C" void lanewise_call_natively(std::int64_t address, void* registers, std::uint64_t* frame);

asm(R"(
  .pushsection .text
  .type lanewise_call_natively, @function
lanewise_call_natively:
  push %rbx
  push %rsi
  push %rsi
  mov %rdx, %rbx
  mov %rdi, %rax
  mov %rsi, %r11
  mov 0(%r11), %rdi
  mov 8(%r11), %rsi
  mov 16(%r11), %rdx
  mov 24(%r11), %rcx
  mov 32(%r11), %r8
  mov 40(%r11), %r9
  .irp k, 0, 1, 2, 3, 4, 5, 6, 7
  movq 48+8*\k(%r11), %xmm\k
  .endr
  call *%rax
  pop %rsi
  pop %rsi
  mov %rax, 0(%rsi)
  movq %xmm0, 48(%rsi)
  pop %rbx
  ret
  .size lanewise_call_natively, . - lanewise_call_natively
  .popsection
)");

namespace lanewise::emulator {

void call_natively(std::int64_t address, CallRegisters& registers, std::uint64_t* frame) {
  lanewise_call_natively(address, &registers, frame);
}

}  // namespace lanewise::emulator
