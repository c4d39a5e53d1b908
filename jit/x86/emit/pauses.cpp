#include "jit/x86/emit/pauses.h"

#include "ir/frame.h"
#include "jit/pauses.h"

namespace lanewise::jit {

Label Pauses::divert(Label stop, Label resume) {
  paths_.push_back({assembler_.new_label(), stop, resume});
  return paths_.back().start;
}

void Pauses::insert() {
  const Path path{assembler_.new_label(), std::nullopt, assembler_.new_label()};
  assembler_.jump_if(Condition::Less, path.start);
  assembler_.bind(path.resume);
  paths_.push_back(path);
}

void Pauses::emit_paths() {
  const Operand flag = Operand::of(kRax, 8);
  assembler_.set_line(0);
  for (const Path& path : paths_) {
    assembler_.bind(path.start);
    if (path.stop) assembler_.jump_if(Condition::Greater, *path.stop);
    assembler_.emit(Opcode::Push, {flag});
    assembler_.emit(Opcode::Mov, {flag, Operand::at(frame_, 8 * ir::frame::kStopFlag, 8)});
    assembler_.emit(Opcode::CallRegister, {Operand::at(kRax, kPauseRoutineOffset, 8)});
    assembler_.emit(Opcode::Pop, {flag});
    if (!path.stop) assembler_.emit(Opcode::Cmp, {flag, flag});  // To what follows, the flag reads as 0.
    assembler_.jump(path.resume);
  }
}

}  // namespace lanewise::jit
