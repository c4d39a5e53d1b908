#pragma once

#include <optional>
#include <vector>

#include "jit/x86/emit/assembler.h"

namespace lanewise::jit {

/// The cold paths on which code calls the routine of jit/pauses.h, with the stop flag's address in rax.
class Pauses {
 public:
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
