#include "frontend/walk/array_statements.h"

#include "frontend/walk/arrays.h"
#include "frontend/walk/broadcast.h"
#include "frontend/walk/filters.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {
namespace {

using Kind = ArrayValue::Kind;

/// The orders in which `value` may be written straight to `target`.
[[gnu::noinline]] SafeOrders orders_for(const Context& context, const View& target, const ArrayValue& value) {
  constexpr SafeOrders kNeither{false, false};
  const Memory& memory = context.memory;
  if (!reads_storage(memory, value, target.array)) return {};
  if (context.is_stretching) return kNeither;
  SafeOrders orders;
  for (const ArrayValue* part : parts_of(value)) {
    if (part->kind == Kind::Reduced && reads_storage(memory, *part, target.array)) return kNeither;
    if (part->kind == Kind::Gathered && memory.storage_of(part->view.array) == memory.storage_of(target.array))
      return kNeither;
    if (part->kind != Kind::Stored) continue;
    const SafeOrders safe = safe_orders(context.emit, target, part->view);
    orders.forwards &= safe.forwards;
    orders.backwards &= safe.backwards;
  }
  if (!value.is_sequential || (orders.forwards && orders.backwards)) return orders;
  return {.forwards = orders.forwards && value.shape().size() == 1, .backwards = false};
}

[[gnu::noinline]] void write(Context& context, const View& target, const Shape& shape, const ArrayValue& value,
                             Sweep::Order order = Sweep::Order::AsInMemory) {
  Sweep sweep(context, value);
  sweep.open(shape, order, &target);
  const ValueId element = sweep.element();
  context.memory.store(sweep.address_in(target), element);
  sweep.close();
}

/// Scratch memory for `value`, laid out like its operands.
const ArrayValue& room_for(Context& context, const ArrayValue& value, const Shape& shape, std::string_view name = {}) {
  const dsl::Position where = value.expr != nullptr ? value.expr->position : context.position();
  const AxisOrder order = Sweep::order_in_memory(context.memory, value);
  return context.arrays.whole(context.memory.allocate(value.type, shape, /*zeroed=*/false, name, where, order));
}

[[gnu::noinline]] void write_safely(Context& context, const View& target, const Shape& shape, const ArrayValue& value) {
  const SafeOrders orders = orders_for(context, target, value);
  if (orders.forwards && orders.backwards) return write(context, target, shape, value);
  if (orders.forwards || orders.backwards) {
    return write(context, target, shape, value, orders.forwards ? Sweep::Order::RowMajor : Sweep::Order::Backwards);
  }
  const std::size_t held = context.memory.held();
  const ArrayValue& copy = room_for(context, value, shape);
  write(context, copy.view, shape, value);
  write(context, target, shape, copy);
  context.memory.release(held);
}

[[gnu::noinline]] void assign(Context& context, const ArrayValue& place, const ArrayValue& given,
                              dsl::Position position) {
  const JointShape joint = context.sizes.fit(place.shape(), given.shape(), position);
  const ArrayValue& value = broadcast_to(context, given, joint);
  for_both_cases(context, either(context.emit, joint.stretches, value.stretches), [&] {
    write_safely(context, place.view, joint.sizes, value);
    return context.emit.i64(0);
  });
}

/// Whether the loops that read a named array had better compute its elements themselves, and would get the same.
[[gnu::noinline]] bool can_put_off(Context& context, const dsl::Symbol& symbol, const ArrayValue& value) {
  constexpr std::uint32_t kCheaperThanMemory = 4;
  constexpr std::uint32_t kCostliestPutOff = 1024;  // Keeps a chain of names from taking quadratic time.
  constexpr std::ptrdiff_t kMostWritesExamined = 64;
  const ArrayUsage& usage = context.facts.array_usage(context.active->function);
  const ArrayUsage::Named& named = usage.symbols[symbol.index];
  if (value.may_fail || named.needs_storage || symbol.writable) return false;
  if (value.cost > (named.passes > 1 ? kCheaperThanMemory : kCostliestPutOff)) return false;

  const auto first = std::ranges::lower_bound(usage.writes, named.defined_at, {}, &ArrayUsage::Write::time);
  const auto last =
      std::ranges::lower_bound(first, usage.writes.end(), named.last_read_at, {}, &ArrayUsage::Write::time);
  if (first == last) return true;
  if (last - first > kMostWritesExamined) return false;

  return std::none_of(first, last, [&](const ArrayUsage::Write& write) {
    const ArrayValue* written = context.slot(*write.root).array;  // Null if it is declared later.
    return written != nullptr && written->kind == Kind::Stored &&
           reads_storage(context.memory, value, written->view.array);
  });
}

}  // namespace

void assign_array(Context& context, const Stmt& stmt) {
  const std::size_t held = context.memory.held();
  const Expr& source = *stmt.values[0];
  const ArrayValue& place = lower_array(context, *stmt.places[0]);
  const Binding outer = std::exchange(context.current, {.array = &place});
  const bool filters = source.kind == dsl::ExprKind::Filter;
  const ArrayValue& value = filters ? lower_filter(context, source, &place) : lower_operand(context, source);
  context.current = outer;
  if (!filters || &value != &place) assign(context, place, value, stmt.position);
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
  if (value.kind == Kind::Stored) return value;
  const ArrayValue& copy = room_for(context, value, value.shape(), name);
  for_both_cases(context, value.stretches, [&] {
    write(context, copy.view, value.shape(), value);
    return context.emit.i64(0);
  });
  return copy;
}

}  // namespace lanewise::frontend
