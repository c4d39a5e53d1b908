#include "runtime/call/outputs.h"

#include <algorithm>

#include "dsl/text.h"
#include "runtime/call/arguments.h"
#include "runtime/call/call.h"
#include "runtime/call/float_mode.h"
#include "runtime/call/footprint.h"
#include "runtime/call/interpreted.h"

namespace lanewise::runtime {
namespace {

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

OutputLayout output_layout(const Kernel& kernel, std::span<const lw_value> args, std::size_t index) {
  const dsl::Function& function = kernel.function;
  if (index >= function.parameters.size() || function.parameters[index].access != dsl::Access::Out) {
    throw Error(LW_ERROR_USAGE, dsl::concat(dsl::quoted(function.name), " has no `out` parameter at index ", index));
  }
  check_unsized_arguments(kernel, args);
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
  check_unsized_arguments(kernel, args);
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
  check_unsized_arguments(kernel, args);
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
