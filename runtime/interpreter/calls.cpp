#include "runtime/interpreter/calls.h"

#include <bit>

#include "runtime/call/host_caller.h"
#include "runtime/interpreter/arrays.h"
#include "runtime/interpreter/parameters.h"
#include "runtime/interpreter/scalars.h"
#include "runtime/interpreter/statements.h"

namespace lanewise::runtime::interpreter {
namespace {

[[gnu::noinline]] Bits call_extern(State& state, const dsl::Function& callee, std::span<const Value> args) {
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
  HostCaller caller(state.call.unit);
  const ResultRegisters result = caller.call(callee.extern_index, n[0], n[1], n[2], n[3], n[4], n[5], x[0], x[1], x[2],
                                             x[3], x[4], x[5], x[6], x[7]);
  if (caller.failure()) std::rethrow_exception(caller.failure());
  if (callee.results.empty()) return 0;
  const dsl::Type type = callee.results[0];
  return dsl::wrap(type, dsl::is_float(type) ? std::bit_cast<Bits>(result.floating) : result.integer);
}

}  // namespace

void push_values(State& state, std::span<const Expr* const> values) {
  for (const Expr* value : values) {
    if (value->rank != 0) {
      state.stack.push_back({0, array_of(state, *value)});
    } else if (value->kind == dsl::ExprKind::Call && !value->is_link) {
      push_results(state, *value);
    } else {
      state.stack.push_back({scalar(state, *value)});
    }
  }
}

void push_results(State& state, const Expr& call) {
  push_values(state, call.args);
  invoke(state, *call.callee);
}

void invoke(State& state, const dsl::Function& callee) {
  const std::size_t first = state.stack.size() - callee.parameters.size();
  if (callee.kind == dsl::FunctionKind::Extern) {
    const Bits result = call_extern(state, callee, std::span(state.stack).subspan(first));
    state.stack.resize(first);
    if (!callee.results.empty()) state.stack.push_back({result});
    return;
  }

  const std::size_t caller = state.frame;
  state.frame = state.frame_end;
  state.frame_end += callee.symbol_count;
  if (state.slots.size() < state.frame_end) state.slots.resize(state.frame_end);
  for (std::size_t i = 0; i < callee.parameters.size(); ++i) {
    state.slot(*callee.parameters[i].symbol) = std::move(state.stack[first + i]);
  }
  state.stack.resize(first);
  for (const dsl::Parameter& parameter : callee.parameters) {
    if (parameter.symbol->rank != 0) bind_dimensions(state, parameter);
  }
  execute(state, callee.body);
  for (const dsl::Parameter& parameter : callee.parameters) state.slot(*parameter.symbol).array.reset();
  state.frame_end = state.frame;
  state.frame = caller;
}

}  // namespace lanewise::runtime::interpreter
