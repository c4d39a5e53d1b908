#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "dsl/program.h"
#include "ir/time_limit.h"
#include "jit/target.h"
#include "runtime/error.h"
#include "runtime/options.h"

namespace lanewise::runtime {

/// The text of a program, or of a formula if it has operands.
struct ProgramText {
  std::string_view text;
  std::optional<std::vector<dsl::formula::Operand>> operands;
  std::string_view generic_kernel;  // If there is one, the program is only its instance for `types`.
  std::span<const dsl::Type> types;
};

/// A checked program and how to compile it. A module shares it with those that are specialised from it.
struct Unit : std::enable_shared_from_this<Unit> {
  Unit(const ProgramText& text, Options given);

  /// Throws unless this CPU runs the target, and the host has provided every `extern fn`.
  void require_runnable() const;
  jit::Target machine() const;
  /// Whether its options say that calls will need to be stopped.
  bool is_interruptible() const { return options.cancellable || options.timeout.count() != 0; }
  /// When a compile that began at `start` must fail, if there is a timeout.
  std::optional<ir::TimeLimit::Clock::time_point> end_of_compiling(ir::TimeLimit::Clock::time_point start) const;

  Options options;  // `threads` is a count.
  bool is_formula;
  dsl::Program program;
  Source source;
  std::vector<lw_function> externs;  // Null where one is missing.
  /// Never `Auto`, which becomes `Interp` if the system turns out to forbid executable memory.
  mutable std::atomic<TargetName> target;
};

}  // namespace lanewise::runtime
