#include "jit/x86/emit/stack_frame.h"

#include "jit/machine/constraints.h"

namespace lanewise::jit {
namespace {

Operand whole(Register reg) { return Operand::of(reg, 8); }

}  // namespace

StackFrame::StackFrame(const Function& function, Assembler& assembler)
    : function_(function),
      assembler_(assembler),
      saved_(function.used_registers & kCalleeSaved),
      realigns_(function.stack_alignment > 16),
      own_bytes_((function.stack_bytes + 7) / 8 * 8),
      size_(own_bytes_ + (realigns_ ? 8 : 0)) {
  const int pushed = 8 * (std::popcount(saved_) + 1);
  const bool needs_alignment = function.has_calls || function.stack_alignment == 16;
  if (needs_alignment && (pushed + size_) % 16 != 0) size_ += 8;
  for (const ValueInfo& info : function.values) uses_wide_vectors_ |= info.bytes > 16 && info.uses > 0;
}

void StackFrame::enter() const {
  for (const Register reg : SetBits(saved_)) assembler_.emit(Opcode::Push, {whole(reg)});
  if (frame_register(function_) != kRdi) assembler_.emit(Opcode::Mov, {whole(frame_register(function_)), whole(kRdi)});
  if (realigns_) assembler_.emit(Opcode::Mov, {whole(kRax), whole(kRsp)});
  // Touching each page in turn keeps a large frame from stepping over the stack's guard.
  constexpr std::int32_t kPage = 4096;
  std::int32_t rest = size_;
  for (; rest > kPage; rest -= kPage) {
    assembler_.emit(Opcode::Sub, {whole(kRsp), Operand::imm(kPage)});
    assembler_.emit(Opcode::Mov, {Operand::at(kRsp, 0, 8), whole(kRax)});
  }
  if (rest > 0) assembler_.emit(Opcode::Sub, {whole(kRsp), Operand::imm(rest)});
  if (!realigns_) return;
  assembler_.emit(Opcode::And, {whole(kRsp), Operand::imm(-function_.stack_alignment)});
  assembler_.emit(Opcode::Mov, {Operand::at(kRsp, own_bytes_, 8), whole(kRax)});
}

void StackFrame::leave() const {
  if (realigns_) {
    assembler_.emit(Opcode::Mov, {whole(kRsp), Operand::at(kRsp, own_bytes_, 8)});
  } else if (size_ > 0) {
    assembler_.emit(Opcode::Add, {whole(kRsp), Operand::imm(size_)});
  }
  for (Register reg = kFirstVector; reg-- > 0;) {
    if (contains(saved_, reg)) assembler_.emit(Opcode::Pop, {whole(reg)});
  }
  clear_upper_halves();
  assembler_.emit(Opcode::Ret);
}

void StackFrame::clear_upper_halves() const {
  if (uses_wide_vectors_) assembler_.emit(Opcode::Vzeroupper);
}

}  // namespace lanewise::jit
