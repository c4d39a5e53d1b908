#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <vector>

#include "dsl/program.h"
#include "jit/target.h"
#include "runtime/error.h"
#include "runtime/options.h"

namespace lanewise::runtime {

/// The text of a program. For an expression it is generated, and the user wrote only a part of its first lines.
struct ProgramText {
  std::string_view text;
  std::size_t user_start = 0;
  std::size_t user_length = std::string_view::npos;
};

/// Throws the program's errors, if it has any.
dsl::Program check_program(const ProgramText& text, const Options& options);

/// A checked program and how to compile it. A module shares it with those that are specialised from it.
struct Unit : std::enable_shared_from_this<Unit> {
  Unit(const ProgramText& text, Options given);

  /// Throws unless this CPU runs the target, and the host has provided every `extern fn`.
  void require_runnable() const;
  jit::Target machine() const;
  bool is_expression() const { return source.hidden_columns != 0; }

  Options options;  // `threads` is a count.
  dsl::Program program;
  Source source;
  std::vector<lw_function> externs;  // Null where one is missing.
  /// Never `Auto`, which becomes `Interp` if the system turns out to forbid executable memory.
  mutable std::atomic<TargetName> target;
};

}  // namespace lanewise::runtime
