#include "frontend/walk/array_statements.h"

#include "frontend/walk/arrays.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {
namespace {

using Kind = ArrayValue::Kind;

/// The orders in which `value` may be written straight to `target`.
[[gnu::noinline]] SafeOrders orders_for(const Emitter& emit, const View& target, const ArrayValue& value) {
  const auto& arrays = emit.info().arrays;
  SafeOrders orders{.forwards = true, .backwards = !value.is_sequential};
  for (const ArrayValue* part : parts_of(value)) {
    if (part->kind == Kind::Gathered && arrays[part->view.array].storage == arrays[target.array].storage) {
      return {false, false};
    }
    if (part->kind != Kind::Stored) continue;
    const SafeOrders safe = safe_orders(emit, target, part->view);
    orders.forwards &= safe.forwards;
    orders.backwards &= safe.backwards;
  }
  return orders;
}

[[gnu::noinline]] void write(Context& context, const View& target, const Shape& shape, const ArrayValue& value,
                             Sweep::Order order = Sweep::Order::AsInMemory) {
  Sweep sweep(context, value);
  sweep.open(shape, order, &target);
  const ValueId element = sweep.element();
  context.memory.store(sweep.address_in(target), element);
  sweep.close();
}

const ArrayValue& copy_of(Context& context, const ArrayValue& value, const Shape& shape, std::string_view name = {}) {
  const dsl::Position where = value.expr != nullptr ? value.expr->position : context.position();
  const ArrayValue& copy =
      context.arrays.whole(context.memory.allocate(value.type, shape, /*zeroed=*/false, name, where));
  write(context, copy.view, shape, value);
  return copy;
}

/// Whether the loops that read a named array had better compute its elements themselves, and would get the same.
[[gnu::noinline]] bool can_put_off(Context& context, const dsl::Symbol& symbol, const ArrayValue& value) {
  constexpr std::uint32_t kCheaperThanMemory = 4;
  constexpr std::uint32_t kCostliestPutOff = 1024;  // Keeps a chain of names from taking quadratic time.
  constexpr std::ptrdiff_t kMostWritesExamined = 64;
  const ArrayUsage& usage = context.facts.array_usage(context.active->function);
  const ArrayUsage::Named& named = usage.symbols[symbol.index];
  if (value.may_fail || named.needs_storage) return false;
  if (value.cost > (named.passes > 1 ? kCheaperThanMemory : kCostliestPutOff)) return false;

  const auto first = std::ranges::lower_bound(usage.writes, named.defined_at, {}, &ArrayUsage::Write::time);
  const auto last =
      std::ranges::lower_bound(first, usage.writes.end(), named.last_read_at, {}, &ArrayUsage::Write::time);
  if (first == last) return true;
  if (last - first > kMostWritesExamined) return false;

  const ArrayValues parts = parts_of(value);
  return std::none_of(first, last, [&](const ArrayUsage::Write& write) {
    const ArrayValue* written = context.slot(*write.root).array;  // Null if it is declared later.
    return written != nullptr && std::ranges::any_of(parts, [&](const ArrayValue* part) {
             return part->kind == Kind::Stored &&
                    context.memory.storage_of(part->view.array) == context.memory.storage_of(written->view.array);
           });
  });
}

}  // namespace

void assign_array(Context& context, const Stmt& stmt) {
  Emitter& emit = context.emit;
  const std::size_t held = context.memory.held();
  const Expr& source = *stmt.values[0];
  const ArrayValue& place = lower_array(context, *stmt.places[0]);
  const Binding outer = std::exchange(context.current, {.array = &place});
  const ArrayValue& value = lower_operand(context, source);
  context.current = outer;

  Shape shape = place.shape();
  unify_shapes(emit, shape, value.shape(), stmt.position);
  const SafeOrders orders = orders_for(emit, place.view, value);
  if (orders.forwards && orders.backwards) {
    write(context, place.view, shape, value);
  } else if (orders.forwards || orders.backwards) {
    write(context, place.view, shape, value, orders.forwards ? Sweep::Order::RowMajor : Sweep::Order::Backwards);
  } else {
    write(context, place.view, shape, copy_of(context, value, shape));
  }
  context.memory.release(held);
}

void name_array(Context& context, const Stmt& stmt) {
  const dsl::Symbol& symbol = *stmt.symbols[0];
  const ArrayValue& value = lower_array(context, *stmt.values[0]);
  const bool is_put_off = value.kind != Kind::Stored && can_put_off(context, symbol, value);
  if (is_put_off) {
    const std::int32_t source_loop = context.emit.source_loop(stmt.position, true);
    context.put_off.emplace(&value, source_loop);
  }
  if (value.kind == Kind::Stored) {
    context.slot(symbol).array = &context.arrays.renamed(value, symbol.name);
  } else {
    context.slot(symbol).array = is_put_off ? &value : &stored(context, value, symbol.name);
  }
}

const ArrayValue& stored(Context& context, const ArrayValue& value, std::string_view name) {
  return value.kind == Kind::Stored ? value : copy_of(context, value, value.shape(), name);
}

}  // namespace lanewise::frontend
