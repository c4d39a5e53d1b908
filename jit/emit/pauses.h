#pragma once

#include <optional>
#include <vector>

#include "jit/emit/assembler.h"

namespace lanewise::jit {

/// The cold paths on which code pauses for its host.
///
/// A poll compares the stop flag with 0. Above 0 the call must stop. Below 0 the code calls the routine whose address
/// lies `kRoutineOffset` bytes past the flag, and then carries on. The routine gets the flag's address in rax and keeps
/// every other register, so a loop that may pause is allocated as if it held no call.
class Pauses {
 public:
  static constexpr int kRoutineOffset = 8;

  Pauses(Assembler& assembler, Register frame) : assembler_(assembler), frame_(frame) {}

  /// For a poll that a branch follows: where to go unless the flag is 0. The usual path keeps its one branch.
  Label divert(Label stop, Label resume);
  /// For any other poll: pauses here if asked to.
  void insert();
  /// Writes the paths, after the function's blocks.
  void emit_paths();

 private:
  struct Path {
    Label start;
    std::optional<Label> stop;
    Label resume;
  };

  Assembler& assembler_;
  Register frame_;
  std::vector<Path> paths_;
};

}  // namespace lanewise::jit
