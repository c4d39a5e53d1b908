#include "runtime/call/call.h"

#include <algorithm>
#include <optional>

#include "dsl/text.h"
#include "runtime/call/arguments.h"
#include "runtime/call/deadline.h"
#include "runtime/call/execute.h"
#include "runtime/call/float_mode.h"
#include "runtime/call/footprint.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/scalar.h"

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
    report(kernel, failure.site, failure.values, stop.reason(), failure.shapes);
  }
}

const Compiled& choose_variant(const Kernel& kernel, VariantKey key) {
  if (const Compiled* found = kernel.find_variant(key)) return kernel.sized_variant(*found, key);
  const bool is_first = key.arrays.empty() && kernel.find_variant({.interruptible = key.interruptible}) == nullptr;
  if (is_first || !kernel.has_many_variants()) return kernel.sized_variant(kernel.variant(key), key);
  const ArrayVariants general = most_general(kernel);
  key.arrays = general;
  key.suits_all_sizes = true;
  return kernel.variant(key);
}

std::int64_t count_true(const Kernel& formula, const dsl::Expr& mask, std::span<const lw_value> operands) {
  std::int64_t count = 0;
  call(formula.counter_of(mask), operands, std::array{lw_value{&count, LW_I64}}, nullptr);
  return count;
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
  const Compiled& compiled = choose_variant(
      kernel, {.arrays = arrays, .interruptible = cancel != nullptr || timeout.count() != 0, .frame = frame.data()});

  std::optional<Deadline> deadline;
  if (timeout.count() != 0) deadline.emplace(timeout, cancel);
  const StopFlag& stop = deadline ? deadline->flag() : cancel != nullptr ? *cancel : kNeverStops;
  // Code that has no loop would not look.
  if (stop.must_stop()) report(kernel, {dsl::FailureKind::Stopped, kernel.function.position}, {}, stop.reason());

  const DefaultFloatMode mode;
  if (compiled.code.entry() == nullptr) {
    const std::vector<dsl::Bits> values = interpret(kernel, args, stop, interpreter::run);
    for (std::size_t i = 0; i < values.size(); ++i)
      frame[kernel.results[i].slot] = pack(kernel.function.results[i], values[i]);
  } else {
    frame[ir::frame::kStopFlag] = reinterpret_cast<std::uintptr_t>(&stop);
    const std::uint32_t status = execute(kernel, compiled, frame.data());
    if (status != 0) report(kernel, compiled, status, frame.data(), stop.reason());
  }
  deliver_results(kernel, frame.data(), results.data());
}

OutputLayout output_layout(const Kernel& kernel, std::span<const lw_value> args, std::size_t index) {
  const dsl::Function& function = kernel.function;
  if (index >= function.parameters.size() || function.parameters[index].access != dsl::Access::Out) {
    throw Error(LW_ERROR_USAGE, dsl::concat(dsl::quoted(function.name), " has no `out` parameter at index ", index));
  }
  check_arguments(kernel, args, true);
  const DefaultFloatMode mode;
  try {
    const interpreter::Outline outline = interpret(kernel, args, kNeverStops, [&](const interpreter::Call& call) {
      // An expression's result comes last, and its shape may follow from slices rather than from the signature.
      if (!kernel.unit.is_formula) return interpreter::declared_shape(call, args.size(), index);
      const auto count_of = [&](const dsl::Expr& mask) { return count_true(kernel, mask, args.first(index)); };
      return interpreter::shape_of(call, index, *function.body[0].values[0], count_of);
    });
    return {outline.shape, order_of_axes({nullptr, LW_U8, kernel.parameters[index].rank, outline.shape.data(),
                                          outline.strides.data()})};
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

std::int64_t bit_length(const Kernel& kernel, std::span<const lw_value> args, std::size_t index, std::int64_t bytes) {
  if (index >= kernel.parameters.size() || kernel.parameters[index].type != LW_BIT || bytes < 0 ||
      bytes > ir::kMaxExtent) {
    throw Error(LW_ERROR_USAGE,
                dsl::concat(dsl::quoted(kernel.function.name), " takes no ", bytes, " bytes of bits at index ", index));
  }
  check_arguments(kernel, args, true);
  const DefaultFloatMode mode;
  std::int64_t length = 8 * bytes;
  try {
    length = interpret(kernel, args, kNeverStops, [&](const interpreter::Call& call) {
      return interpreter::declared_shape(call, index + 1, index).shape[0];
    });
  } catch (const interpreter::UnknownDimension&) {
    return length;
  }
  if (length <= 8 * bytes) return length;
  const dsl::Parameter& parameter = kernel.function.parameters[index];
  const dsl::Diagnostic diagnostic{
      .position = parameter.symbol->position,
      .message = dsl::concat("the argument for ", dsl::quoted(declaration_of(kernel.function, parameter)), " has ",
                             dsl::counted(bytes, "byte"), ", too few for ", length, " bits")};
  throw Error(LW_ERROR_ARGUMENT, diagnostic, kernel.unit.source);
}

void check_output_memory(const Kernel& kernel, std::span<const lw_value> args) {
  const std::int64_t limit = kernel.unit.options.scratch_limit;
  if (limit == 0) return;
  check_arguments(kernel, args, true);
  std::int64_t left = limit;
  for (std::size_t index = 0; index < args.size(); ++index) {
    const dsl::Parameter& parameter = kernel.function.parameters[index];
    if (parameter.access != dsl::Access::Out || args[index].shape != nullptr) continue;
    std::vector<std::int64_t> shape = output_layout(kernel, args, index).shape;
    if (parameter.symbol->type == dsl::Type::Bit) shape[0] = shape[0] / 8 + (shape[0] % 8 != 0 ? 1 : 0);
    if (std::ranges::count(shape, 0) != 0) continue;
    std::int64_t bytes = kernel.parameters[index].size;
    bool overflows = false;
    for (const std::int64_t size : shape) overflows |= __builtin_mul_overflow(bytes, size, &bytes);
    if (overflows || bytes > left) refuse_output(kernel, *parameter.symbol);
    left -= bytes;
  }
}

}  // namespace lanewise::runtime
