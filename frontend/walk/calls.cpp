#include <utility>

#include "frontend/walk/lowerer.h"

namespace lanewise::frontend {

void Lowerer::push_values(std::span<const Expr* const> values) {
  for (const Expr* value : values) {
    if (value->rank != 0) {
      const ArrayValue& argument = stored(array(*value));
      stack_.push_back({.array = &argument});
    } else if (value->kind == dsl::ExprKind::Call && !value->is_link) {
      call(*value);
    } else {
      const ValueId result = scalar(*value);
      stack_.push_back({result});
    }
  }
}

ValueId Lowerer::pop() {
  const ValueId value = stack_.back().value;
  stack_.pop_back();
  return value;
}

void Lowerer::call(const Expr& expr) {
  const std::size_t held = memory_.held();
  push_values(expr.args);
  invoke(*expr.callee);
  memory_.release(held);
}

void Lowerer::invoke(const dsl::Function& callee) {
  if (callee.kind == dsl::FunctionKind::Extern) {
    call_extern(callee);
  } else if (callee.in_prelude) {
    call_prelude(callee);
  } else {
    inline_call(callee);
  }
}

void Lowerer::inline_call(const dsl::Function& callee) {
  Activation activation{.function = callee,
                        .first_slot = slots_.size(),
                        .held = memory_.held(),
                        .exit = Merge(emit_),
                        .statement = active_->statement};
  Activation* const caller = std::exchange(active_, &activation);
  slots_.resize(slots_.size() + callee.symbol_count);
  for (std::size_t k = callee.parameters.size(); k-- > 0;) {
    slot(*callee.parameters[k].symbol) = stack_.back();
    stack_.pop_back();
  }
  for (const dsl::Parameter& parameter : callee.parameters) {
    if (parameter.symbol->rank != 0) bind_array_argument(parameter);
  }
  run_body();

  for (ValueId result : activation.results) stack_.push_back({result});
  slots_.resize(activation.first_slot);
  active_ = caller;
  if (caller->statement != nullptr) enter(*caller->statement);
}

/// Leaves the results in the activation.
void Lowerer::run_body() {
  Activation& activation = *active_;
  for (dsl::Type type : activation.function.results)
    activation.results.push_back(emit_.poison(type_in_registers(type)));
  lower(activation.function.body);
  if (!activation.exit.is_used()) return;
  activation.exit.arrive(activation.results);
  activation.exit.start(activation.results);
}

[[gnu::noinline]] void Lowerer::lower_return(const Stmt& stmt) {
  Activation& activation = *active_;
  push_values(stmt.values);
  for (std::size_t k = activation.results.size(); k-- > 0;) activation.results[k] = pop();
  if (&stmt == &activation.function.body.back()) return;
  memory_.release_on_this_path(activation.held);
  activation.exit.arrive(activation.results);
}

/// Value numbering cannot merge two copies of code that branches, so equal calls are merged before they are inlined.
[[gnu::noinline]] void Lowerer::call_prelude(const dsl::Function& callee) {
  constexpr std::size_t kMostRemembered = 256;
  const std::size_t first = stack_.size() - callee.parameters.size();
  Values args;
  for (const Binding& argument : std::span(stack_).subspan(first)) args.push_back(argument.value);
  const bool takes_arrays = args.contains(ValueId::none);

  for (const PureCall& earlier : pure_calls_) {
    if (earlier.callee != &callee || earlier.args != args) continue;
    if (!emit_.reachable() || !emit_.dominates(earlier.block, emit_.current())) continue;
    stack_.resize(first);
    for (ValueId result : earlier.results) stack_.push_back({result});
    return;
  }

  const ir::BlockId before = emit_.current();
  emit_.set_fast(false);
  inline_call(callee);
  emit_.set_fast(kernel_.fast && !active_->function.in_prelude);
  if (takes_arrays || !emit_.reachable() || emit_.current() == before) return;

  if (pure_calls_.size() == kMostRemembered) pure_calls_.clear();
  PureCall& finished = pure_calls_.emplace_back(PureCall{&callee, args, {}, emit_.current()});
  for (const Binding& result : std::span(stack_).subspan(first)) finished.results.push_back(result.value);
}

[[gnu::noinline]] void Lowerer::call_extern(const dsl::Function& callee) {
  Values args(callee.parameters.size(), ValueId::none);
  for (std::size_t k = args.size(); k-- > 0;) {
    const dsl::Type type = callee.parameters[k].symbol->type;
    args[k] = dsl::width_of(type) < 32 ? emit_.resize(ir::kI32, pop(), dsl::is_signed(type)) : pop();
  }
  const dsl::Type type = callee.results.empty() ? dsl::Type::Void : callee.results[0];
  const int frame_slot = externs_slot_ + static_cast<int>(callee.extern_index);
  const ValueId result = emit_.call_slot(frame_slot, type_in_memory(type), args, ir::kPureCall);
  if (type == dsl::Type::Void) return;
  stack_.push_back({type == dsl::Type::Bool ? emit_.binary(ir::Op::Ne, result, 0) : result});
}

}  // namespace lanewise::frontend
