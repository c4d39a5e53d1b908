// Array expressions. Each operation stores its whole result, which is what "read before anything is written" means.

#include <stdexcept>
#include <utility>

#include "dsl/chain.h"
#include "ir/kernel_info.h"
#include "runtime/interpreter/machine.h"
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

}  // namespace

ArrayRef Machine::array(const Expr& expr) {
  if (expr.is_link) return array_chain(expr);
  switch (expr.kind) {
    case ExprKind::Variable: return slot(*expr.symbol).array;
    case ExprKind::Table: return view_of(*expr.table);
    case ExprKind::Current: return current_.array;
    case ExprKind::Index: return subview(expr);
    case ExprKind::Operation:
    case ExprKind::Call: push_values(expr.args); return elementwise(expr);
    case ExprKind::Gather: {
      const ArrayRef table = array(expr.arg(0));
      return gather(expr, *table, *array(expr.arg(1)));
    }
    case ExprKind::RunningSum: return running_sum(expr, *array(expr.arg(0)));
    default: throw std::logic_error("the interpreter met an expression that is not an array");
  }
}

[[gnu::noinline]] ArrayRef Machine::array_chain(const Expr& outermost) {
  const dsl::Chain chain(outermost);
  ArrayRef result = array(chain.innermost());
  for (const Expr* link : chain.links()) {
    stack_.push_back({0, std::move(result)});
    push_values(link->args.subspan(1));
    result = elementwise(*link);
  }
  return result;
}

ArrayRef Machine::shape_of(const Expr& expr) {
  const auto is_array = [](const Expr* arg) { return arg->rank != 0; };
  const Expr* model = &expr;
  while (!model->is_view()) {
    model = model->kind == ExprKind::Gather ? model->args[1] : *std::ranges::find_if(model->args, is_array);
  }
  return array(*model);
}

ArrayRef Machine::allocate(dsl::Type type, std::span<const std::int64_t> shape, dsl::Position position,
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
  void* memory = call_.scratch.allocate(count * dsl::size_of(type), true);
  if (memory == nullptr) fail(FailureKind::OutOfMemory, position, name);
  array->storage = std::shared_ptr<void>(memory, [&scratch = call_.scratch](void* block) { scratch.release(block); });
  array->data = reinterpret_cast<Address>(memory);
  return array;
}

ArrayRef Machine::allocate_like(const Array& model, const Expr& expr) {
  return allocate(expr.type, std::span(model.shape).first(model.rank), expr.position);
}

ArrayRef Machine::subview(const Expr& expr) {
  const ArrayRef whole = array(expr.arg(0));
  auto result = std::make_shared<Array>(*whole);
  result->rank = 0;
  for (int axis = 0; axis < whole->rank; ++axis) {
    const Expr* subscript = axis + 1 < std::ssize(expr.args) ? expr.args[axis + 1] : nullptr;
    if (subscript != nullptr && subscript->kind != ExprKind::Slice) {
      result->data += offset_of(*whole, axis, integer(*subscript), expr);
      continue;
    }
    result->shape[result->rank] = whole->shape[axis];
    result->strides[result->rank++] = whole->strides[axis];
    if (subscript != nullptr) slice(expr, *subscript, *result);
  }
  return result;
}

// Narrows the last axis of `result`.
void Machine::slice(const Expr& view, const Expr& range, Array& result) {
  const auto given = [&](int part) { return range.arg(part).kind != ExprKind::Omitted; };
  std::int64_t start = given(0) ? integer(range.arg(0)) : 0;
  std::int64_t stop = given(1) ? integer(range.arg(1)) : 0;
  const std::int64_t step = given(2) ? integer(range.arg(2)) : 1;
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

void Machine::require_same_shape(const Array& a, const Array& b, dsl::Position position) const {
  for (int axis = 0; axis < a.rank; ++axis) {
    if (a.shape[axis] != b.shape[axis])
      fail(FailureKind::ShapeMismatch, position, {}, a.shape[axis], b.shape[axis], axis);
  }
}

ArrayRef Machine::elementwise(const Expr& expr) {
  const std::size_t count = expr.args.size();
  const std::size_t first = stack_.size() - count;
  const Array* model = nullptr;
  for (const Value& operand : std::span(stack_).subspan(first)) {
    if (!operand.array) continue;
    if (model == nullptr) model = operand.array.get();
    require_same_shape(*model, *operand.array, expr.position);
  }

  ArrayRef result = allocate_like(*model, expr);
  for_each_index(*result, expr.position, [&](const Extents& index) {
    const auto operand = [&](std::size_t i) {
      const Value& value = stack_[first + i];
      return value.array ? load(value.array->type, value.array->at(index)) : value.bits;
    };
    if (expr.kind == ExprKind::Call) {
      for (std::size_t i = 0; i < count; ++i) stack_.push_back({operand(i)});
      invoke(*expr.callee);
      store(expr.type, result->at(index), stack_[first + count].bits);
      stack_.resize(first + count);
    } else {
      std::array<Bits, 3> args{};
      for (std::size_t i = 0; i < count; ++i) args[i] = operand(i);
      store(expr.type, result->at(index), apply(expr, args.data()));
    }
  });
  stack_.resize(first);
  return result;
}

ArrayRef Machine::gather(const Expr& expr, const Array& table, const Array& indices) {
  ArrayRef result = allocate_like(indices, expr);
  for_each_index(*result, expr.position, [&](const Extents& index) {
    const auto chosen = static_cast<std::int64_t>(load(indices.type, indices.at(index)));
    const Address address = table.data + offset_of(table, 0, chosen, expr.arg(0));
    store(expr.type, result->at(index), load(table.type, pointer_to(address)));
  });
  return result;
}

ArrayRef Machine::running_sum(const Expr& expr, const Array& terms) {
  ArrayRef result = allocate_like(terms, expr);
  Bits total = 0;
  for_each_index(*result, expr.position, [&](const Extents& index) {
    const Bits term = load(terms.type, terms.at(index));
    total = index[0] == 0 ? term : dsl::apply(dsl::Op::Add, expr.type, expr.type, std::array{total, term});
    store(expr.type, result->at(index), total);
  });
  return result;
}

void Machine::copy(const Array& from, const Array& to, dsl::Position position) {
  for_each_index(to, position,
                 [&](const Extents& index) { store(to.type, to.at(index), load(from.type, from.at(index))); });
}

void Machine::assign_array(const Stmt& stmt) {
  const Expr& value = *stmt.values[0];
  const ArrayRef place = array(*stmt.places[0]);
  if (value.rank == 0) {
    const Bits bits = scalar(value);
    for_each_index(*place, stmt.position, [&](const Extents& index) { store(place->type, place->at(index), bits); });
    return;
  }

  ArrayRef outer = std::exchange(current_.array, place);
  ArrayRef source = array(value);
  current_.array = std::move(outer);
  require_same_shape(*place, *source, stmt.position);
  if (value.is_view()) {
    ArrayRef snapshot = allocate_like(*source, value);
    copy(*source, *snapshot, stmt.position);
    source = std::move(snapshot);
  }
  copy(*source, *place, stmt.position);
}

}  // namespace lanewise::runtime::interpreter
