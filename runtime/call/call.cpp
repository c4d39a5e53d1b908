#include "runtime/call/call.h"

#include <algorithm>
#include <optional>

#include "dsl/text.h"
#include "runtime/call/arguments.h"
#include "runtime/call/deadline.h"
#include "runtime/call/execute.h"
#include "runtime/call/float_mode.h"
#include "runtime/interpreter/interpreter.h"

namespace lanewise::runtime {
namespace {

constinit const StopFlag kNeverStops;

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
    return action(interpreter::Call{kernel.function, args, fixed, kernel.unit, scratch, stop});
  } catch (const interpreter::Failure& failure) {
    report(kernel, failure.site, failure.values, stop.reason());
  }
}

const Compiled& choose_variant(const Kernel& kernel, VariantKey key, const std::uint64_t* frame) {
  if (const Compiled* found = kernel.find_variant(key)) return kernel.sized_variant(*found, key, frame);
  if (key.arrays.empty() || !kernel.has_many_variants()) return kernel.sized_variant(kernel.variant(key), key, frame);
  const ArrayVariants general = most_general(kernel);
  key.arrays = general;
  return kernel.variant(key);
}

[[noreturn]] void refuse_output(const Kernel& kernel, const dsl::Symbol& array) {
  const std::string name = kernel.unit.is_formula ? "the result" : "the `out` array " + dsl::quoted(array.name);
  const dsl::Diagnostic diagnostic{
      .position = kernel.unit.is_formula ? dsl::Position{} : array.position,
      .message = name + " needs more memory than is allowed",
      .hint = dsl::concat("`scratch-limit` is ", kernel.unit.options.scratch_limit, " bytes")};
  throw Error(LW_ERROR_MEMORY, diagnostic, kernel.unit.source);
}

}  // namespace

void call(const Kernel& kernel, std::span<const lw_value> args, std::span<const lw_value> results,
          const StopFlag* cancel) {
  check_arguments(kernel, args);
  check_results(kernel, results);
  const std::chrono::milliseconds timeout = kernel.unit.options.timeout;
  ir::SmallVector<std::uint64_t, 128> frame(kernel.frame_slots, 0);
  const ArrayVariants arrays = place_arguments(kernel, args, frame.data());
  const Compiled& compiled = choose_variant(kernel, {arrays, cancel != nullptr || timeout.count() != 0}, frame.data());

  std::optional<Deadline> deadline;
  if (timeout.count() != 0) deadline.emplace(timeout, cancel);
  const StopFlag& stop = deadline ? deadline->flag() : cancel != nullptr ? *cancel : kNeverStops;
  // Code that has no loop would not look.
  if (stop.must_stop()) report(kernel, {dsl::FailureKind::Stopped, kernel.function.position}, {}, stop.reason());

  const DefaultFloatMode mode;
  if (compiled.code.entry() == nullptr) {
    const std::vector<dsl::Bits> values = interpret(kernel, args, stop, interpreter::run);
    for (std::size_t i = 0; i < values.size(); ++i) frame[kernel.results[i].slot] = values[i];
  } else {
    frame[ir::frame::kStopFlag] = reinterpret_cast<std::uintptr_t>(&stop);
    const std::uint32_t status = execute(kernel, compiled, frame.data());
    if (status != 0) report(kernel, compiled, status, frame.data(), stop.reason());
  }
  deliver_results(kernel, frame.data(), results.data());
}

std::vector<std::int64_t> output_shape(const Kernel& kernel, std::span<const lw_value> args, std::size_t index) {
  const dsl::Function& function = kernel.function;
  if (index >= function.parameters.size() || function.parameters[index].access != dsl::Access::Out) {
    throw Error(LW_ERROR_USAGE, dsl::concat(dsl::quoted(function.name), " has no `out` parameter at index ", index));
  }
  check_arguments(kernel, args, true);
  const DefaultFloatMode mode;
  try {
    return interpret(kernel, args, kNeverStops, [&](const interpreter::Call& call) {
      // An expression's result comes last, and its shape may follow from slices rather than from the signature.
      if (kernel.unit.is_formula) return interpreter::shape_of(call, index, *function.body[0].values[0]);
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

void check_output_memory(const Kernel& kernel, std::span<const lw_value> args) {
  const std::int64_t limit = kernel.unit.options.scratch_limit;
  if (limit == 0) return;
  check_arguments(kernel, args, true);
  std::int64_t left = limit;
  for (std::size_t index = 0; index < args.size(); ++index) {
    const dsl::Parameter& parameter = kernel.function.parameters[index];
    if (parameter.access != dsl::Access::Out || args[index].shape != nullptr) continue;
    const std::vector<std::int64_t> shape = output_shape(kernel, args, index);
    if (std::ranges::count(shape, 0) != 0) continue;
    std::int64_t bytes = kernel.parameters[index].size;
    bool overflows = false;
    for (const std::int64_t size : shape) overflows |= __builtin_mul_overflow(bytes, size, &bytes);
    if (overflows || bytes > left) refuse_output(kernel, *parameter.symbol);
    left -= bytes;
  }
}

}  // namespace lanewise::runtime
