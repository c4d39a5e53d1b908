#include "jit/relays.h"

#include "jit/machine/constraints.h"
#include "jit/x86/emit/assembler.h"

namespace lanewise::jit {

Relays::Relays(std::size_t count, std::uintptr_t handler) {
  if (count == 0) return;
  const Register frame = frame_register({.has_calls = true});
  const Operand target = Operand::of(kRax, 8);
  Assembler assembler(false, false, nullptr);
  for (std::size_t number = 0; number < count; ++number) {
    assembler.align(kBytesEach);
    assembler.emit(Opcode::Push, {target});  // Only to align the stack.
    assembler.emit(Opcode::Push, {Operand::imm(static_cast<std::int64_t>(number))});
    assembler.emit(Opcode::Push, {Operand::of(frame, 8)});
    assembler.emit(Opcode::Mov, {target, Operand::imm(static_cast<std::int64_t>(handler))});
    assembler.emit(Opcode::CallRegister, {target});
    assembler.emit(Opcode::Add, {Operand::of(kRsp, 8), Operand::imm(24)});
    assembler.emit(Opcode::Ret);
  }
  code_ = Code(assembler.finish({}));
}

}  // namespace lanewise::jit
