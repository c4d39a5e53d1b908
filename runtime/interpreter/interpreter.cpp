#include "runtime/interpreter/interpreter.h"

#include "runtime/interpreter/parameters.h"
#include "runtime/interpreter/shapes.h"
#include "runtime/interpreter/statements.h"

namespace lanewise::runtime::interpreter {
namespace {

Outline outline_of(const Array& array) {
  return {{array.sizes().begin(), array.sizes().end()}, {array.strides.begin(), array.strides.begin() + array.rank}};
}

}  // namespace

std::vector<Bits> run(const Call& call) {
  State state(call);
  bind_kernel_parameters(state, call.args.size());
  execute(state, call.kernel.body);
  std::vector<Bits> results;
  results.reserve(state.stack.size());
  for (const Value& value : state.stack) results.push_back(value.bits);
  return results;
}

Outline declared_shape(const Call& call, std::size_t parameter_count, std::size_t parameter) {
  State state(call);
  bind_kernel_parameters(state, parameter_count);
  return outline_of(*state.slot(*call.kernel.parameters[parameter].symbol).array);
}

Outline shape_of(const Call& call, std::size_t parameter_count, const dsl::Expr& array, const MaskCounter& count_of) {
  State state(call);
  bind_kernel_parameters(state, parameter_count);
  return outline_of(*model_of(state, array, count_of));
}

}  // namespace lanewise::runtime::interpreter
