#include "runtime/interpreter/parameters.h"

#include "runtime/interpreter/scalars.h"
#include "runtime/scalar.h"

namespace lanewise::runtime::interpreter {
namespace {

ArrayRef view_of(const lw_value& arg) {
  auto array = std::make_shared<Array>();
  array->type = static_cast<dsl::Type>(arg.type);
  array->rank = arg.rank;
  array->data = address_of(array->type, arg.data);
  std::copy_n(arg.shape, arg.rank, array->shape.begin());
  array->make_dense();
  for (int axis = 0; arg.strides != nullptr && axis < arg.rank; ++axis) {
    array->strides[axis] = static_cast<Address>(arg.strides[axis]) * dsl::size_of(array->type);
  }
  return array;
}

/// In `(y: out f32[n], x: f32[n])` the missing array binds the name, but a later one can tell its value.
std::int64_t infer_binding(State& state, const dsl::Parameter& parameter, const dsl::Dimension& dimension) {
  const auto fixed = std::ranges::find(state.call.fixed, dimension.binds, &FixedDimension::symbol);
  if (fixed != state.call.fixed.end()) return fixed->value;
  for (std::size_t i = 0; i < state.call.args.size(); ++i) {
    const auto others = state.call.kernel.parameters[i].dimensions;
    for (std::size_t axis = 0; state.call.args[i].shape != nullptr && axis < others.size(); ++axis) {
      const Expr* value = others[axis].binds == nullptr ? others[axis].value : nullptr;
      if (value != nullptr && value->kind == dsl::ExprKind::Variable && value->symbol == dimension.binds) {
        return state.call.args[i].shape[axis];
      }
    }
  }
  throw UnknownDimension{&parameter, &dimension};
}

void infer_dimensions(State& state, const dsl::Parameter& parameter) {
  auto array = std::make_shared<Array>();
  array->rank = parameter.symbol->rank;
  for (int axis = 0; axis < array->rank; ++axis) {
    const dsl::Dimension& dimension = parameter.dimensions[axis];
    Bits size = dimension.value != nullptr ? scalar(state, *dimension.value) : 0;
    if (dimension.binds != nullptr) {
      state.slot(*dimension.binds).bits = infer_binding(state, parameter, dimension);
      size += state.slot(*dimension.binds).bits;
    }
    array->shape[axis] = static_cast<std::int64_t>(size);
    if (array->shape[axis] < 0) {
      fail(FailureKind::NegativeDimension, dimension.position, parameter.symbol->name, array->shape[axis]);
    }
  }
  state.slot(*parameter.symbol).array = std::move(array);
}

}  // namespace

void bind_kernel_parameters(State& state, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const dsl::Parameter& parameter = state.call.kernel.parameters[i];
    const lw_value& arg = state.call.args[i];
    if (parameter.symbol->rank == 0) {
      state.slot(*parameter.symbol).bits = load(parameter.symbol->type, arg.data);
    } else if (arg.shape == nullptr) {
      infer_dimensions(state, parameter);
    } else {
      state.slot(*parameter.symbol).array = view_of(arg);
      bind_dimensions(state, parameter);
    }
  }
}

void bind_dimensions(State& state, const dsl::Parameter& parameter) {
  const ArrayRef array = state.slot(*parameter.symbol).array;
  for (int axis = 0; axis < array->rank; ++axis) {
    const dsl::Dimension& dimension = parameter.dimensions[axis];
    const std::int64_t size = array->shape[axis];
    Bits expected = dimension.value != nullptr ? scalar(state, *dimension.value) : 0;
    if (dimension.binds != nullptr) {
      auto bound = static_cast<std::int64_t>(size - expected);
      if (bound < 0) fail(FailureKind::NegativeDimension, dimension.position, dimension.binds->name, bound);
      const auto fixed = std::ranges::find(state.call.fixed, dimension.binds, &FixedDimension::symbol);
      if (fixed != state.call.fixed.end()) bound = fixed->value;
      state.slot(*dimension.binds).bits = bound;
      expected += bound;
    }
    if (expected != static_cast<Bits>(size)) {
      throw Failure{{FailureKind::WrongDimension, dimension.position, parameter.symbol->name, dimension.text},
                    {size, static_cast<std::int64_t>(expected), axis}};
    }
  }
}

}  // namespace lanewise::runtime::interpreter
