#include "frontend/walk/context.h"

namespace lanewise::frontend {

Activation::Activation(Context& context, const dsl::Function& function)
    : context(context),
      caller(context.active),
      function(function),
      slots(function.symbol_count),
      held(context.memory.held()),
      exit(context.emit),
      statement(caller != nullptr ? caller->statement : nullptr) {
  context.active = this;
}

Activation::~Activation() { context.active = caller; }

Context::Context(LoweredKernel& result, const dsl::Function& kernel, const Variant& variant)
    : kernel(kernel),
      variant(variant),
      emit(result, kernel),
      memory(emit),
      sizes(emit, memory, result, variant),
      arrays(emit, memory) {}

void Context::enter(const Stmt& stmt) {
  if (in_prelude()) return;
  active->statement = &stmt;
  emit.set_line(stmt.position.line);
  emit.charge(stmt.position);
}

void Context::define(const dsl::Symbol& symbol, ValueId value) {
  slot(symbol).value = value;
  if (!symbol.writable && !symbol.name.empty() && !in_prelude()) emit.spell(value, symbol.name);
}

std::string_view Context::text_of(const Expr& access) const {
  if (!in_prelude()) return *access.text;
  const Activation* outermost = active;
  while (outermost->caller->function.in_prelude) outermost = outermost->caller;
  const std::string_view typed_name = outermost->function.name;  // Such as `exp_f32`.
  return typed_name.substr(0, typed_name.rfind('_'));
}

}  // namespace lanewise::frontend
