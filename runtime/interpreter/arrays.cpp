#include "runtime/interpreter/arrays.h"

#include <stdexcept>
#include <utility>

#include "dsl/chain.h"
#include "ir/kernel_info.h"
#include "runtime/interpreter/calls.h"
#include "runtime/interpreter/scalars.h"
#include "runtime/scalar.h"

namespace lanewise::runtime::interpreter {
namespace {

using dsl::ExprKind;

ArrayRef view_of(const dsl::Table& table) {
  auto array = std::make_shared<Array>();
  array->type = table.type;
  array->rank = 1;
  array->shape[0] = table.length;
  array->data = reinterpret_cast<Address>(table.bytes.data());
  array->make_dense();
  return array;
}

ArrayRef allocate_like(State& state, const Array& model, const Expr& expr) {
  return allocate(state, expr.type, std::span(model.shape).first(model.rank), expr.position);
}

/// Narrows the last axis of `result`.
void slice(State& state, const Expr& view, const Expr& range, Array& result) {
  const auto given = [&](int part) { return range.arg(part).kind != ExprKind::Omitted; };
  std::int64_t start = given(0) ? integer(state, range.arg(0)) : 0;
  std::int64_t stop = given(1) ? integer(state, range.arg(1)) : 0;
  const std::int64_t step = given(2) ? integer(state, range.arg(2)) : 1;
  if (step == 0) fail(FailureKind::ZeroStep, range.arg(2).position);

  const int axis = result.rank - 1;
  const std::int64_t length = result.shape[axis];
  const bool forwards = step > 0;
  if (!given(0)) start = forwards ? 0 : length - 1;
  if (!given(1)) stop = forwards ? length : -1;
  const bool fits =
      forwards ? 0 <= start && start <= stop && stop <= length : -1 <= stop && stop <= start && start < length;
  if (!fits) fail(FailureKind::SliceOutOfRange, view.position, dsl::name_of(view), start, stop, length);

  result.shape[axis] = start == stop ? 0 : (stop - start + (forwards ? -1 : 1)) / step + 1;
  result.data += static_cast<Address>(start) * result.strides[axis];
  result.strides[axis] *= static_cast<Address>(step);
}

[[gnu::noinline]] ArrayRef subview(State& state, const Expr& expr) {
  const ArrayRef whole = array_of(state, expr.arg(0));
  auto result = std::make_shared<Array>(*whole);
  result->rank = 0;
  for (int axis = 0; axis < whole->rank; ++axis) {
    const Expr* subscript = axis + 1 < std::ssize(expr.args) ? expr.args[axis + 1] : nullptr;
    if (subscript != nullptr && subscript->kind != ExprKind::Slice) {
      result->data += offset_of(*whole, axis, integer(state, *subscript), expr);
      continue;
    }
    result->shape[result->rank] = whole->shape[axis];
    result->strides[result->rank++] = whole->strides[axis];
    if (subscript != nullptr) slice(state, expr, *subscript, *result);
  }
  return result;
}

void require_same_shape(const Array& a, const Array& b, dsl::Position position) {
  for (int axis = 0; axis < a.rank; ++axis) {
    if (a.shape[axis] != b.shape[axis])
      fail(FailureKind::ShapeMismatch, position, {}, a.shape[axis], b.shape[axis], axis);
  }
}

/// This and the next two have large frames, so they take their operands ready, outside the recursion. This one pops
/// them.
[[gnu::noinline]] ArrayRef elementwise(State& state, const Expr& expr) {
  const std::size_t count = expr.args.size();
  const std::size_t first = state.stack.size() - count;
  const Array* model = nullptr;
  for (const Value& operand : std::span(state.stack).subspan(first)) {
    if (!operand.array) continue;
    if (model == nullptr) model = operand.array.get();
    require_same_shape(*model, *operand.array, expr.position);
  }

  ArrayRef result = allocate_like(state, *model, expr);
  state.for_each_index(*result, expr.position, [&](const Extents& index) {
    const auto operand = [&](std::size_t i) {
      const Value& value = state.stack[first + i];
      return value.array ? load(value.array->type, value.array->at(index)) : value.bits;
    };
    if (expr.kind == ExprKind::Call) {
      for (std::size_t i = 0; i < count; ++i) state.stack.push_back({operand(i)});
      invoke(state, *expr.callee);
      store(expr.type, result->at(index), state.stack[first + count].bits);
      state.stack.resize(first + count);
    } else {
      std::array<Bits, 3> args{};
      for (std::size_t i = 0; i < count; ++i) args[i] = operand(i);
      store(expr.type, result->at(index), apply(expr, args.data()));
    }
  });
  state.stack.resize(first);
  return result;
}

[[gnu::noinline]] ArrayRef gather(State& state, const Expr& expr, const Array& table, const Array& indices) {
  ArrayRef result = allocate_like(state, indices, expr);
  state.for_each_index(*result, expr.position, [&](const Extents& index) {
    const auto chosen = static_cast<std::int64_t>(load(indices.type, indices.at(index)));
    const Address address = table.data + offset_of(table, 0, chosen, expr.arg(0));
    store(expr.type, result->at(index), load(table.type, pointer_to(address)));
  });
  return result;
}

[[gnu::noinline]] ArrayRef running_sum(State& state, const Expr& expr, const Array& terms) {
  ArrayRef result = allocate_like(state, terms, expr);
  Bits total = 0;
  state.for_each_index(*result, expr.position, [&](const Extents& index) {
    const Bits term = load(terms.type, terms.at(index));
    total = index[0] == 0 ? term : dsl::apply(dsl::Op::Add, expr.type, expr.type, std::array{total, term});
    store(expr.type, result->at(index), total);
  });
  return result;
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
  state.for_each_index(to, position,
                       [&](const Extents& index) { store(to.type, to.at(index), load(from.type, from.at(index))); });
}

}  // namespace

ArrayRef array_of(State& state, const Expr& expr) {
  if (expr.is_link) return array_chain(state, expr);
  switch (expr.kind) {
    case ExprKind::Variable: return state.slot(*expr.symbol).array;
    case ExprKind::Table: return view_of(*expr.table);
    case ExprKind::Current: return state.current.array;
    case ExprKind::Index: return subview(state, expr);
    case ExprKind::Operation:
    case ExprKind::Call: push_values(state, expr.args); return elementwise(state, expr);
    case ExprKind::Gather: {
      const ArrayRef table = array_of(state, expr.arg(0));
      return gather(state, expr, *table, *array_of(state, expr.arg(1)));
    }
    case ExprKind::RunningSum: return running_sum(state, expr, *array_of(state, expr.arg(0)));
    default: throw std::logic_error("the interpreter met an expression that is not an array");
  }
}

ArrayRef model_of(State& state, const Expr& expr) {
  const auto is_array = [](const Expr* arg) { return arg->rank != 0; };
  const Expr* model = &expr;
  while (!model->is_view()) {
    model = model->kind == ExprKind::Gather ? model->args[1] : *std::ranges::find_if(model->args, is_array);
  }
  return array_of(state, *model);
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
  void* memory = state.call.scratch.allocate(count * dsl::size_of(type), true);
  if (memory == nullptr) fail(FailureKind::OutOfMemory, position, name);
  array->storage =
      std::shared_ptr<void>(memory, [&scratch = state.call.scratch](void* block) { scratch.release(block); });
  array->data = reinterpret_cast<Address>(memory);
  return array;
}

void assign_array(State& state, const Stmt& stmt) {
  const Expr& value = *stmt.values[0];
  const ArrayRef place = array_of(state, *stmt.places[0]);
  if (value.rank == 0) {
    const Bits bits = scalar(state, value);
    state.for_each_index(*place, stmt.position,
                         [&](const Extents& index) { store(place->type, place->at(index), bits); });
    return;
  }

  ArrayRef outer = std::exchange(state.current.array, place);
  ArrayRef source = array_of(state, value);
  state.current.array = std::move(outer);
  require_same_shape(*place, *source, stmt.position);
  if (value.is_view()) {
    ArrayRef snapshot = allocate_like(state, *source, value);
    copy(state, *source, *snapshot, stmt.position);
    source = std::move(snapshot);
  }
  copy(state, *source, *place, stmt.position);
}

}  // namespace lanewise::runtime::interpreter
