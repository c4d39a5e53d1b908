#include "frontend/walk/calls.h"

#include "frontend/emit/storage.h"
#include "frontend/walk/array_statements.h"
#include "frontend/walk/arrays.h"
#include "frontend/walk/parameters.h"
#include "frontend/walk/scalars.h"
#include "frontend/walk/statements.h"

namespace lanewise::frontend {
namespace {

using Arguments = std::span<const Binding>;

void append_values(Context& context, std::span<const Expr* const> values, Bindings& list) {
  for (const Expr* value : values) {
    if (value->rank != 0) {
      list.push_back({.array = &stored(context, lower_array(context, *value))});
    } else if (value->kind == dsl::ExprKind::Call && !value->is_link) {
      for (ValueId result : lower_call(context, *value)) list.push_back({result});
    } else {
      list.push_back({lower_scalar(context, *value)});
    }
  }
}

Values run_callee(Context& context, const dsl::Function& callee, Arguments args) {
  Activation activation(context, callee);
  bind_arguments(context, args);
  lower_body(context);
  return std::move(activation.results);
}

[[gnu::noinline]] Values inline_call(Context& context, const dsl::Function& callee, Arguments args) {
  Values results = run_callee(context, callee, args);
  if (context.active->statement != nullptr) context.enter(*context.active->statement);
  return results;
}

[[gnu::noinline]] Values call_prelude(Context& context, const dsl::Function& callee, Arguments args) {
  Emitter& emit = context.emit;
  Values scalars;
  for (const Binding& argument : args) scalars.push_back(argument.value);
  if (const Values* earlier = context.pure_calls.find(emit, callee, scalars)) return *earlier;

  const ir::BlockId before = emit.current();
  emit.set_fast(false);
  Values results = inline_call(context, callee, args);
  emit.set_fast(context.kernel.fast && !context.in_prelude());
  const bool takes_arrays = scalars.contains(ValueId::none);
  const bool has_branched = emit.reachable() && emit.current() != before;
  if (has_branched && !takes_arrays) context.pure_calls.add(emit, callee, scalars, results);
  return results;
}

[[gnu::noinline]] Values call_extern(Context& context, const dsl::Function& callee, Arguments args) {
  Emitter& emit = context.emit;
  Values passed(args.size(), ValueId::none);
  for (std::size_t k = args.size(); k-- > 0;) {
    const dsl::Type type = callee.parameters[k].symbol->type;
    passed[k] = dsl::width_of(type) < 32 ? emit.resize(ir::kI32, args[k].value, dsl::is_signed(type)) : args[k].value;
  }
  const dsl::Type type = callee.results[0];
  const int frame_slot = context.externs_slot + static_cast<int>(callee.extern_index);
  const ValueId result = emit.call_slot(frame_slot, type_in_memory(type), passed, ir::kPureCall);
  return {from_storage(emit, type, result)};
}

}  // namespace

Bindings lower_values(Context& context, std::span<const Expr* const> values) {
  Bindings list;
  append_values(context, values, list);
  return list;
}

Values lower_call(Context& context, const Expr& call, ValueId first_argument) {
  const std::size_t held = context.memory.held();
  Bindings args;
  if (first_argument != ValueId::none) args.push_back({first_argument});
  append_values(context, call.args.subspan(args.size()), args);
  Values results = invoke(context, *call.callee, args);
  context.memory.release(held);
  return results;
}

Values invoke(Context& context, const dsl::Function& callee, Arguments args) {
  if (callee.kind == dsl::FunctionKind::Extern) return call_extern(context, callee, args);
  return callee.in_prelude ? call_prelude(context, callee, args) : inline_call(context, callee, args);
}

void lower_body(Context& context) {
  Activation& activation = *context.active;
  for (dsl::Type type : activation.function.results) {
    activation.results.push_back(context.emit.poison(type_in_registers(type)));
  }
  // This walk would otherwise start from the bottom of an expression, and so take its stack twice.
  constexpr std::uint32_t kShallow = 64;
  if (activation.function.depth > kShallow) context.facts.array_usage(activation.function);
  lower_block(context, activation.function.body);
  if (!activation.exit.is_used()) return;
  activation.exit.arrive(activation.results);
  activation.exit.start(activation.results);
}

void lower_return(Context& context, const Stmt& stmt) {
  Activation& activation = *context.active;
  const Bindings values = lower_values(context, stmt.values);
  for (std::size_t k = 0; k < values.size(); ++k) activation.results[k] = values[k].value;
  if (&stmt == &activation.function.body.back()) return;
  if (!activation.is_kernel()) context.memory.release_on_this_path(activation.held);
  activation.exit.arrive(activation.results);
}

}  // namespace lanewise::frontend
