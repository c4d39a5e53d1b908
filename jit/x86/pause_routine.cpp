// The routine that jit/pauses.h declares. The flag's address arrives in rax.

#include "jit/pauses.h"

static_assert(lanewise::jit::kPauseHandlerOffset == 16);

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
  call *16(%rdi)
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
