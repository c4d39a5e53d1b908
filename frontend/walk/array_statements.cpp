// Assigning and naming arrays: where an expression is stored, and where it stays fused.

#include <utility>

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

}  // namespace

[[gnu::noinline]] void Lowerer::write(const View& target, const Shape& shape, const ArrayValue& value, bool backwards) {
  Sweep sweep(*this, value);
  sweep.open(shape, &target, backwards);
  const ValueId element = sweep.element();
  memory_.store(sweep.address_in(target), element);
  sweep.close();
}

const ArrayValue& Lowerer::copy_of(const ArrayValue& value, const Shape& shape, std::string_view name) {
  const dsl::Position where = value.expr != nullptr ? value.expr->position : position();
  const ArrayValue& copy = whole(memory_.allocate(value.type, shape, /*zeroed=*/false, name, where));
  write(copy.view, shape, value);
  return copy;
}

const ArrayValue& Lowerer::stored(const ArrayValue& value, std::string_view name) {
  return value.kind == Kind::Stored ? value : copy_of(value, value.shape(), name);
}

[[gnu::noinline]] void Lowerer::assign_array(const Stmt& stmt) {
  const std::size_t held = memory_.held();
  const Expr& source = *stmt.values[0];
  const ArrayValue& place = array(*stmt.places[0]);
  const Binding outer = std::exchange(current_, {.array = &place});
  const ArrayValue& value = source.rank == 0 ? broadcast(source) : array(source);
  current_ = outer;

  Shape shape = place.shape();
  unify_shapes(shape, value.shape(), stmt.position);
  const PendingWrite pending{&stmt, &place, &value};
  const bool waits = can_wait(pending);
  if (!active_->pending.empty() && (!waits || active_->pending[0].place->shape() != place.shape())) write_pending();
  if (waits) {
    active_->pending.push_back(pending);
    return;
  }

  const SafeOrders orders = orders_for(emit_, place.view, value);
  if (orders.forwards || orders.backwards) {
    write(place.view, shape, value, /*backwards=*/!orders.forwards);
  } else {
    write(place.view, shape, copy_of(value, shape));
  }
  memory_.release(held);
}

/// Whether an assignment touches each array only at the element that it is writing.
[[gnu::noinline]] bool Lowerer::can_wait(const PendingWrite& write) {
  constexpr std::size_t kMostInOneLoop = 16;
  const auto is_plain = [&](const ArrayValue* part) {
    if (part->kind != Kind::Stored) return part->kind == Kind::Mapped || part->kind == Kind::Broadcast;
    return part->view.is_whole && !emit_.info().arrays[part->view.array].overlaps &&
           part->shape() == write.place->shape();
  };
  return active_->pending.size() < kMostInOneLoop && is_elementwise(*write.statement) &&
         !facts_.array_usage(active_->function).writes_within_expressions && is_plain(write.place) &&
         std::ranges::all_of(parts_of(*write.value), is_plain);
}

[[gnu::noinline]] void Lowerer::write_pending() {
  const std::vector<PendingWrite> writes = std::exchange(active_->pending, {});
  if (!emit_.reachable()) return;
  const Stmt* current = active_->statement;
  const auto is_flat = [&](const PendingWrite& write) {
    return Sweep::can_flatten(memory_, *write.value, &write.place->view);
  };

  enter(*writes[0].statement);
  Sweep sweep(*this, *writes[0].value);
  sweep.open_as(writes[0].place->shape(), std::ranges::all_of(writes, is_flat));
  for (const PendingWrite& write : writes) {
    enter(*write.statement);
    if (&write != writes.data()) sweep.go_on_with(*write.value);
    const ValueId element = sweep.element();
    memory_.store(sweep.address_in(write.place->view), element);
  }
  sweep.close();
  enter(*current);
}

[[gnu::noinline]] void Lowerer::name_array(const Stmt& stmt) {
  const dsl::Symbol& symbol = *stmt.symbols[0];
  const ArrayValue& value = array(*stmt.values[0]);
  const bool is_put_off = value.kind != Kind::Stored && can_put_off(symbol, value);
  if (is_put_off) put_off_.emplace(&value, emit_.source_loop(stmt.position, true));
  if (!is_put_off && value.kind != Kind::Stored && !active_->pending.empty()) write_pending();
  const ArrayValue& named = is_put_off ? value : stored(value, symbol.name);
  slot(symbol).array = &named;
}

/// Whether the loops that read a named array had better compute its elements themselves, and would get the same.
[[gnu::noinline]] bool Lowerer::can_put_off(const dsl::Symbol& symbol, const ArrayValue& value) {
  constexpr std::uint32_t kCheaperThanMemory = 4;
  constexpr std::uint32_t kCostliestPutOff = 1024;  // Keeps a chain of names from taking quadratic time.
  constexpr std::ptrdiff_t kMostWritesExamined = 64;
  const ArrayUsage& usage = facts_.array_usage(active_->function);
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
    const ArrayValue* written = slot(*write.root).array;  // Null if it is declared later.
    return written != nullptr && std::ranges::any_of(parts, [&](const ArrayValue* part) {
             return part->kind == Kind::Stored &&
                    memory_.storage_of(part->view.array) == memory_.storage_of(written->view.array);
           });
  });
}

}  // namespace lanewise::frontend
