#pragma once

#include <span>
#include <vector>

#include "runtime/call/failures.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/kernel.h"

namespace lanewise::runtime {

/// Gives `action` a call with checked arguments as the interpreter takes it, and turns a failure into an `Error`.
template <class Action>
auto interpret(const Kernel& kernel, std::span<const lw_value> args, const StopFlag& stop, Action action) {
  std::vector<interpreter::FixedDimension> fixed;
  fixed.reserve(kernel.known.size());
  for (const frontend::KnownValue& known : kernel.known) {
    fixed.push_back({known.symbol, static_cast<std::int64_t>(known.bits)});
  }
  ScratchBudget budget(kernel.unit.options.scratch_limit);
  Scratch scratch(budget);
  try {
    return action(interpreter::Call{kernel.function, args, fixed, kernel.unit, scratch, stop});
  } catch (const interpreter::Failure& failure) {
    report(kernel, failure.site, failure.values, stop.reason(), failure.shapes);
  }
}

}  // namespace lanewise::runtime
