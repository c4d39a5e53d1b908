// Entering kernels and functions: arguments, dimensions and results.

#include <bit>

#include "runtime/call/host_caller.h"
#include "runtime/interpreter/machine.h"
#include "runtime/scalar.h"

namespace lanewise::runtime::interpreter {
namespace {

ArrayRef view_of(const lw_value& arg) {
  auto array = std::make_shared<Array>();
  array->type = static_cast<dsl::Type>(arg.type);
  array->rank = arg.rank;
  array->data = reinterpret_cast<Address>(arg.data);
  std::copy_n(arg.shape, arg.rank, array->shape.begin());
  array->make_dense();
  for (int axis = 0; arg.strides != nullptr && axis < arg.rank; ++axis) {
    array->strides[axis] = static_cast<Address>(arg.strides[axis]) * dsl::size_of(array->type);
  }
  return array;
}

std::vector<std::int64_t> extents_of(const Array& array) {
  return {array.shape.begin(), array.shape.begin() + array.rank};
}

}  // namespace

Machine::Machine(const Call& call, std::size_t parameter_count)
    : call_(call), slots_(call.kernel.symbol_count), frame_end_(slots_.size()) {
  for (std::size_t i = 0; i < parameter_count; ++i) {
    const dsl::Parameter& parameter = call.kernel.parameters[i];
    const lw_value& arg = call.args[i];
    if (parameter.symbol->rank == 0) {
      slot(*parameter.symbol).bits = load(parameter.symbol->type, arg.data);
    } else if (arg.shape == nullptr) {
      infer_dimensions(parameter);
    } else {
      slot(*parameter.symbol).array = view_of(arg);
      bind_dimensions(parameter);
    }
  }
}

void Machine::fail(FailureKind kind, dsl::Position position, std::string_view text, std::int64_t a, std::int64_t b,
                   std::int64_t c) const {
  throw Failure{{kind, position, text}, {a, b, c}};
}

std::vector<Bits> Machine::run() {
  execute(call_.kernel.body);
  std::vector<Bits> results;
  results.reserve(stack_.size());
  for (const Value& value : stack_) results.push_back(value.bits);
  return results;
}

void Machine::bind_dimensions(const dsl::Parameter& parameter) {
  const ArrayRef array = slot(*parameter.symbol).array;
  for (int axis = 0; axis < array->rank; ++axis) {
    const dsl::Dimension& dimension = parameter.dimensions[axis];
    const std::int64_t size = array->shape[axis];
    Bits expected = dimension.value != nullptr ? scalar(*dimension.value) : 0;
    if (dimension.binds != nullptr) {
      auto bound = static_cast<std::int64_t>(size - expected);
      if (bound < 0) fail(FailureKind::NegativeDimension, dimension.position, dimension.binds->name, bound);
      const auto fixed = std::ranges::find(call_.fixed, dimension.binds, &FixedDimension::symbol);
      if (fixed != call_.fixed.end()) bound = fixed->value;
      slot(*dimension.binds).bits = bound;
      expected += bound;
    }
    if (expected != static_cast<Bits>(size)) {
      throw Failure{{FailureKind::WrongDimension, dimension.position, parameter.symbol->name, dimension.text},
                    {size, static_cast<std::int64_t>(expected), axis}};
    }
  }
}

void Machine::infer_dimensions(const dsl::Parameter& parameter) {
  auto array = std::make_shared<Array>();
  array->rank = parameter.symbol->rank;
  for (int axis = 0; axis < array->rank; ++axis) {
    const dsl::Dimension& dimension = parameter.dimensions[axis];
    Bits size = dimension.value != nullptr ? scalar(*dimension.value) : 0;
    if (dimension.binds != nullptr) {
      slot(*dimension.binds).bits = infer_binding(parameter, dimension);
      size += slot(*dimension.binds).bits;
    }
    array->shape[axis] = static_cast<std::int64_t>(size);
    if (array->shape[axis] < 0) {
      fail(FailureKind::NegativeDimension, dimension.position, parameter.symbol->name, array->shape[axis]);
    }
  }
  slot(*parameter.symbol).array = std::move(array);
}

// In `(y: out f32[n], x: f32[n])` the missing array binds the name, but a later one can tell its value.
std::int64_t Machine::infer_binding(const dsl::Parameter& parameter, const dsl::Dimension& dimension) {
  const auto fixed = std::ranges::find(call_.fixed, dimension.binds, &FixedDimension::symbol);
  if (fixed != call_.fixed.end()) return fixed->value;
  for (std::size_t i = 0; i < call_.args.size(); ++i) {
    const auto others = call_.kernel.parameters[i].dimensions;
    for (std::size_t axis = 0; call_.args[i].shape != nullptr && axis < others.size(); ++axis) {
      const Expr* value = others[axis].binds == nullptr ? others[axis].value : nullptr;
      if (value != nullptr && value->kind == dsl::ExprKind::Variable && value->symbol == dimension.binds) {
        return call_.args[i].shape[axis];
      }
    }
  }
  throw UnknownDimension{&parameter, &dimension};
}

void Machine::call(const Expr& expr) {
  push_values(expr.args);
  invoke(*expr.callee);
}

void Machine::invoke(const dsl::Function& callee) {
  const std::size_t first = stack_.size() - callee.parameters.size();
  if (callee.kind == dsl::FunctionKind::Extern) {
    const Bits result = call_extern(callee, std::span(stack_).subspan(first));
    stack_.resize(first);
    if (!callee.results.empty()) stack_.push_back({result});
    return;
  }

  const std::size_t caller = frame_;
  frame_ = frame_end_;
  frame_end_ += callee.symbol_count;
  if (slots_.size() < frame_end_) slots_.resize(frame_end_);
  for (std::size_t i = 0; i < callee.parameters.size(); ++i) {
    slot(*callee.parameters[i].symbol) = std::move(stack_[first + i]);
  }
  stack_.resize(first);
  for (const dsl::Parameter& parameter : callee.parameters) {
    if (parameter.symbol->rank != 0) bind_dimensions(parameter);
  }
  execute(callee.body);
  for (const dsl::Parameter& parameter : callee.parameters) slot(*parameter.symbol).array.reset();
  frame_end_ = frame_;
  frame_ = caller;
}

Bits Machine::call_extern(const dsl::Function& callee, std::span<const Value> args) const {
  std::array<Bits, dsl::kMaxExternIntegers> n{};
  std::array<double, dsl::kMaxExternFloats> x{};
  std::size_t integers = 0;
  std::size_t floats = 0;
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (dsl::is_float(callee.parameters[i].symbol->type)) {
      x[floats++] = std::bit_cast<double>(args[i].bits);
    } else {
      n[integers++] = args[i].bits;
    }
  }
  HostCaller caller(call_.unit);
  const ResultRegisters result = caller.call(callee.extern_index, n[0], n[1], n[2], n[3], n[4], n[5], x[0], x[1], x[2],
                                             x[3], x[4], x[5], x[6], x[7]);
  if (caller.failure()) std::rethrow_exception(caller.failure());
  if (callee.results.empty()) return 0;
  const dsl::Type type = callee.results[0];
  return dsl::wrap(type, dsl::is_float(type) ? std::bit_cast<Bits>(result.floating) : result.integer);
}

std::vector<Bits> run(const Call& call) { return Machine(call, call.args.size()).run(); }

std::vector<std::int64_t> declared_shape(const Call& call, std::size_t parameter) {
  return extents_of(Machine(call, call.args.size()).parameter(parameter));
}

std::vector<std::int64_t> shape_of(const Call& call, std::size_t parameter_count, const dsl::Expr& array) {
  return extents_of(*Machine(call, parameter_count).shape_of(array));
}

}  // namespace lanewise::runtime::interpreter
