#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "dsl/diagnostic.h"
#include "dsl/formula/operand.h"
#include "dsl/tree.h"

namespace lanewise::dsl {

class Arena;

/// A checked source file. It owns its tree and a copy of the source; moving it leaves them in place.
struct Program {
  std::string_view source;
  std::vector<Diagnostic> diagnostics;   // Errors and warnings, in source order.
  bool ok = false;                       // No errors. Otherwise there are no kernels or externs.
  std::vector<const Function*> kernels;  // In source order.
  std::vector<const Function*> externs;
  std::shared_ptr<Arena> arena;
};

/// Parses and checks `source`, within the limits of limits.h. Thread-safe. The thread must be in the default
/// floating-point mode.
Program check(std::string_view source, Severity traps = Severity::Error);

/// The same for the generic `kernel` of a source without errors, which becomes a program of that one kernel.
Program check_instance(std::string_view source, Severity traps, std::string_view kernel, std::span<const Type> types);

/// The same for a formula, which becomes a program of one kernel: see formula/formula.h.
Program check_formula(std::string_view source, std::span<const formula::Operand> operands);

}  // namespace lanewise::dsl
