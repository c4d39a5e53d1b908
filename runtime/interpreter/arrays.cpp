#include "runtime/interpreter/arrays.h"

#include <bit>
#include <stdexcept>
#include <utility>

#include "dsl/chain.h"
#include "ir/kernel_info.h"
#include "runtime/interpreter/calls.h"
#include "runtime/interpreter/reductions.h"
#include "runtime/interpreter/scalars.h"
#include "runtime/interpreter/shapes.h"
#include "runtime/interpreter/subscripts.h"

namespace lanewise::runtime::interpreter {
namespace {

using dsl::ExprKind;

ArrayRef view_of(const dsl::Table& table) {
  auto array = std::make_shared<Array>();
  array->type = table.type;
  array->rank = 1;
  array->shape[0] = table.length;
  array->data = address_of(table.type, table.bytes.data());
  array->make_dense();
  return array;
}

/// This and the next few have large frames, so they take their operands ready, outside the recursion. This one pops
/// them.
[[gnu::noinline]] ArrayRef elementwise(State& state, const Expr& expr) {
  const std::size_t count = expr.args.size();
  const std::size_t first = state.stack.size() - count;
  const auto model = std::make_unique<Array>();
  for (const Value& operand : std::span(state.stack).subspan(first)) {
    if (operand.array) broadcast_with(*model, *operand.array, expr.position);
  }
  for (Value& operand : std::span(state.stack).subspan(first)) {
    if (operand.array) operand.array = std::make_shared<Array>(broadcast_to(*operand.array, *model));
  }

  ArrayRef result = allocate_like(state, *model, expr);
  state.for_each_index(*result, expr.position, [&](const Extents& index) {
    const auto operand = [&](std::size_t i) {
      const Value& value = state.stack[first + i];
      return value.array ? value.array->at(index).get() : value.bits;
    };
    if (expr.kind == ExprKind::Call) {
      for (std::size_t i = 0; i < count; ++i) state.stack.push_back({operand(i)});
      invoke(state, *expr.callee);
      result->at(index).set(state.stack[first + count].bits);
      state.stack.resize(first + count);
    } else {
      std::array<Bits, 3> args{};
      for (std::size_t i = 0; i < count; ++i) args[i] = operand(i);
      result->at(index).set(apply(expr, args.data()));
    }
  });
  state.stack.resize(first);
  return result;
}

[[gnu::noinline]] ArrayRef gather(State& state, const Expr& expr, const Array& table, const Array& indices) {
  ArrayRef result = allocate_like(state, indices, expr);
  state.for_each_index(*result, expr.position, [&](const Extents& index) {
    const auto chosen = static_cast<std::int64_t>(indices.at(index).get());
    result->at(index).set(Cell{table.type, table.data + offset_of(table, 0, chosen, expr.like_numpy, expr)}.get());
  });
  return result;
}

[[gnu::noinline]] ArrayRef filter(State& state, const Expr& expr, const Array& array, const Array& mask) {
  std::int64_t count = 0;
  state.for_each_index(mask, expr.position, [&](const Extents& index) { count += mask.at(index).get() != 0 ? 1 : 0; });
  ArrayRef result = allocate_like(state, filtered_model(expr, array, mask, count), expr);
  if (result->empty()) return result;

  // The elements that are kept come in the result's own order.
  Extents next{};
  state.for_each_index(array, expr.position, [&](const Extents& index) {
    Extents in_mask{};
    std::copy_n(index.begin() + std::countr_zero(expr.along.axes), mask.rank, in_mask.begin());
    if (mask.at(in_mask).get() == 0) return;
    result->at(next).set(array.at(index).get());
    result->advance(next);
  });
  return result;
}

[[gnu::noinline]] ArrayRef of_two_arrays(State& state, const Expr& expr) {
  const ArrayRef first = array_of(state, expr.arg(0));
  const ArrayRef second = array_of(state, expr.arg(1));
  if (expr.kind == ExprKind::MatrixProduct) return matrix_product(state, expr, *first, *second);
  return (expr.kind == ExprKind::Gather ? gather : filter)(state, expr, *first, *second);
}

[[gnu::noinline]] ArrayRef array_chain(State& state, const Expr& outermost) {
  const dsl::Chain chain(outermost);
  ArrayRef result = array_of(state, chain.innermost());
  for (const Expr* link : chain.links()) {
    state.stack.push_back({0, std::move(result)});
    push_values(state, link->args.subspan(1));
    result = elementwise(state, *link);
  }
  return result;
}

void copy(State& state, const Array& from, const Array& to, dsl::Position position) {
  state.for_each_index(to, position, [&](const Extents& index) { to.at(index).set(from.at(index).get()); });
}

[[gnu::noinline]] void copy_to_place(State& state, const Array& source, const Array& place, bool may_stretch,
                                     dsl::Position position) {
  for (int axis = 0; axis < source.rank; ++axis) {
    const std::int64_t wanted = place.shape[place.rank - source.rank + axis];
    if (source.shape[axis] == wanted || (may_stretch && source.shape[axis] == 1)) continue;
    refuse_shapes(place, source, wanted, source.shape[axis], dsl::mismatch::kAssignment, position);
  }
  copy(state, broadcast_to(source, place), place, position);
}

}  // namespace

ArrayRef array_of(State& state, const Expr& expr) {
  if (expr.is_link) return array_chain(state, expr);
  switch (expr.kind) {
    case ExprKind::Variable: return state.slot(*expr.symbol).array;
    case ExprKind::Table: return view_of(*expr.table);
    case ExprKind::Current: return state.current.array;
    case ExprKind::Index: return subview(state, expr, *array_of(state, expr.arg(0)));
    case ExprKind::Operation:
    case ExprKind::Call: push_values(state, expr.args); return elementwise(state, expr);
    case ExprKind::Transpose: return transposed(*array_of(state, expr.arg(0)));
    case ExprKind::Gather:
    case ExprKind::Filter:
    case ExprKind::MatrixProduct: return of_two_arrays(state, expr);
    case ExprKind::Reduce: return reduce(state, expr, *array_of(state, expr.arg(0)));
    case ExprKind::RunningSum: return running_sum(state, expr, *array_of(state, expr.arg(0)));
    default: throw std::logic_error("the interpreter met an expression that is not an array");
  }
}

ArrayRef allocate(State& state, dsl::Type type, std::span<const std::int64_t> shape, dsl::Position position,
                  std::string_view name) {
  auto array = std::make_shared<Array>();
  array->type = type;
  array->rank = static_cast<int>(shape.size());
  std::ranges::copy(shape, array->shape.begin());
  array->make_dense();

  std::int64_t count = array->empty() ? 0 : 1;
  for (const std::int64_t extent : shape) {
    if (extent > ir::kMaxExtent || __builtin_mul_overflow(count, extent, &count) || count > ir::kMaxExtent) {
      fail(FailureKind::OutOfMemory, position, name);
    }
  }
  void* memory =
      state.call.scratch.allocate(type == dsl::Type::Bit ? (count + 7) / 8 : count * dsl::size_of(type), true);
  if (memory == nullptr) fail(FailureKind::OutOfMemory, position, name);
  array->storage =
      std::shared_ptr<void>(memory, [&scratch = state.call.scratch](void* block) { scratch.release(block); });
  array->data = address_of(type, memory);
  return array;
}

void assign_array(State& state, const Stmt& stmt) {
  const Expr& value = *stmt.values[0];
  const ArrayRef place = array_of(state, *stmt.places[0]);
  if (value.rank == 0) {
    const Bits bits = scalar(state, value);
    state.for_each_index(*place, stmt.position, [&](const Extents& index) { place->at(index).set(bits); });
    return;
  }

  ArrayRef outer = std::exchange(state.current.array, place);
  ArrayRef source = array_of(state, value);
  state.current.array = std::move(outer);
  if (value.is_view()) {
    ArrayRef snapshot = allocate_like(state, *source, value);
    copy(state, *source, *snapshot, stmt.position);
    source = std::move(snapshot);
  }
  const bool may_stretch = value.kind != ExprKind::Filter || source->rank != place->rank;
  copy_to_place(state, *source, *place, may_stretch, stmt.position);
}

}  // namespace lanewise::runtime::interpreter
