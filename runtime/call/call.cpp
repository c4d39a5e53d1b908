#include "runtime/call/call.h"

#include <optional>

#include "dsl/text.h"
#include "runtime/call/arguments.h"
#include "runtime/call/execute.h"
#include "runtime/interpreter/interpreter.h"

namespace lanewise::runtime {
namespace {

constinit const StopFlag kNeverStops{StopReason::None};

/// Gives `action` the call as the interpreter takes it.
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
    return action(interpreter::Call{kernel.function, args, fixed, kernel.unit.externs, scratch, stop});
  } catch (const interpreter::Failure& failure) {
    report(kernel, failure.site, failure.values, stop);
  }
}

const Compiled& choose_variant(const Kernel& kernel, VariantKey key) {
  if (const Compiled* found = kernel.find_variant(key)) return *found;
  if (key.arrays.empty() || !kernel.has_many_variants()) return kernel.variant(key);
  const ArrayVariants general = most_general(kernel);
  key.arrays = general;
  return kernel.variant(key);
}

}  // namespace

void call(const Kernel& kernel, std::span<const lw_value> args, std::span<const lw_value> results,
          const StopFlag* cancel) {
  check_arguments(kernel, args);
  check_results(kernel, results);
  const std::chrono::milliseconds timeout = kernel.unit.options.timeout;
  ir::SmallVector<std::uint64_t, 128> frame(kernel.frame_slots, 0);
  const ArrayVariants arrays = place_arguments(kernel, args, frame.data());
  const Compiled& compiled = choose_variant(kernel, {arrays, cancel != nullptr || timeout.count() != 0});

  std::optional<Deadline> deadline;
  if (timeout.count() != 0) deadline.emplace(timeout, cancel);
  const StopFlag& stop = deadline ? deadline->flag() : cancel != nullptr ? *cancel : kNeverStops;
  // Code that has no loop would not look.
  if (stop != StopReason::None) report(kernel, {dsl::FailureKind::Stopped, kernel.function.position}, {}, stop);

  if (compiled.code.entry() == nullptr) {
    const std::vector<dsl::Bits> values = interpret(kernel, args, stop, interpreter::run);
    for (std::size_t i = 0; i < values.size(); ++i) frame[kernel.results[i].slot] = values[i];
  } else {
    frame[ir::frame::kStopFlag] = reinterpret_cast<std::uintptr_t>(&stop);
    const std::uint32_t status = execute(kernel, compiled, frame.data());
    if (status != 0) report(kernel, compiled, status, frame.data(), stop);
  }
  deliver_results(kernel, frame.data(), results.data());
}

std::vector<std::int64_t> output_shape(const Kernel& kernel, std::span<const lw_value> args, std::size_t index) {
  const dsl::Function& function = kernel.function;
  if (index >= function.parameters.size() || function.parameters[index].access != dsl::Access::Out) {
    throw Error(LW_ERROR_USAGE, dsl::concat(dsl::quoted(function.name), " has no `out` parameter at index ", index));
  }
  check_arguments(kernel, args, true);
  try {
    return interpret(kernel, args, kNeverStops, [&](const interpreter::Call& call) {
      // An expression's result comes last, and its shape may follow from slices rather than from the signature.
      if (kernel.unit.is_expression()) return interpreter::shape_of(call, index, *function.body[0].values[0]);
      return interpreter::declared_shape(call, index);
    });
  } catch (const interpreter::UnknownDimension& unknown) {
    const std::string array = dsl::quoted(unknown.parameter->symbol->name);
    const std::string name = dsl::quoted(unknown.dimension->binds->name);
    const dsl::Diagnostic diagnostic{
        .position = unknown.dimension->position,
        .message = dsl::concat("no argument gives ", name, ", the size of ", array),
        .hint = dsl::concat("pass ", array, ", or make ", name, " an earlier `i64` parameter")};
    throw Error(LW_ERROR_ARGUMENT, diagnostic, kernel.unit.source);
  }
}

}  // namespace lanewise::runtime
