#include "runtime/interpreter/subscripts.h"

#include "runtime/interpreter/arrays.h"
#include "runtime/interpreter/scalars.h"

namespace lanewise::runtime::interpreter {
namespace {

using dsl::ExprKind;

std::int64_t written_value(State& state, const Expr& subscript) {
  return subscript.kind == ExprKind::FromEnd ? static_cast<std::int64_t>(subscript.bits) : integer(state, subscript);
}

Address offset_for(State& state, const Array& array, int axis, const Expr& subscript, const Expr& access) {
  const bool counts_from_end = access.like_numpy || subscript.kind == ExprKind::FromEnd;
  return offset_of(array, axis, written_value(state, subscript), counts_from_end, access);
}

/// Narrows the last axis of `result`.
void slice(State& state, const Expr& view, const Expr& range, Array& result) {
  const auto given = [&](int part) { return range.arg(part).kind != ExprKind::Omitted; };
  const std::int64_t written_start = given(0) ? written_value(state, range.arg(0)) : 0;
  const std::int64_t written_stop = given(1) ? written_value(state, range.arg(1)) : 0;
  const std::int64_t step = given(2) ? integer(state, range.arg(2)) : 1;
  if (step == 0) fail(FailureKind::ZeroStep, range.arg(2).position);

  const int axis = result.rank - 1;
  const std::int64_t length = result.shape[axis];
  const bool forwards = step > 0;
  const std::int64_t lowest = forwards ? 0 : -1;
  const std::int64_t highest = lowest + length;
  const auto bound = [&](int part, std::int64_t written) {
    if (view.like_numpy) return std::clamp(written < 0 ? written + length : written, lowest, highest);
    const bool is_before_first = part == 1 && !forwards && written == -1;
    return range.arg(part).kind == ExprKind::FromEnd && !is_before_first ? written + length : written;
  };
  const std::int64_t start = given(0) ? bound(0, written_start) : forwards ? lowest : highest;
  std::int64_t stop = given(1) ? bound(1, written_stop) : forwards ? highest : lowest;
  if (view.like_numpy) stop = forwards ? std::max(start, stop) : std::min(start, stop);
  const std::int64_t low = forwards ? start : stop;
  const std::int64_t high = forwards ? stop : start;
  if (low < lowest || low > high || high > highest) {
    fail(FailureKind::SliceOutOfRange, view.position, dsl::name_of(view), start, stop, length);
  }

  result.shape[axis] = start == stop ? 0 : (stop - start + (forwards ? -1 : 1)) / step + 1;
  result.data += static_cast<Address>(start) * result.strides[axis];
  result.strides[axis] *= static_cast<Address>(step);
}

Cell cell_in(State& state, const Array& array, const Expr& index) {
  Address address = array.data;
  for (int axis = 0; axis < array.rank; ++axis) address += offset_for(state, array, axis, index.arg(axis + 1), index);
  return {array.type, address};
}

}  // namespace

ArrayRef subview(State& state, const Expr& index, const Array& whole) {
  auto result = std::make_shared<Array>(whole);
  result->rank = 0;
  int axis = 0;
  for (const Expr* subscript : index.args.subspan(1)) {
    if (subscript->kind == ExprKind::NewAxis) {
      result->add_axis(1, 0);
      continue;
    }
    if (subscript->kind == ExprKind::Slice || subscript->kind == ExprKind::Omitted) {
      result->add_axis(whole.shape[axis], whole.strides[axis]);
      if (subscript->kind == ExprKind::Slice) slice(state, index, *subscript, *result);
    } else {
      result->data += offset_for(state, whole, axis, *subscript, index);
    }
    ++axis;
  }
  for (; axis < whole.rank; ++axis) result->add_axis(whole.shape[axis], whole.strides[axis]);
  return result;
}

ArrayRef transposed(const Array& array) {
  auto result = std::make_shared<Array>(array.origin());
  for (int axis = array.rank; axis-- > 0;) result->add_axis(array.shape[axis], array.strides[axis]);
  return result;
}

Cell element(State& state, const Expr& place) {
  const Expr& view = place.arg(0);
  // A named array outlives the expression, so the commonest case needs no reference of its own.
  if (view.kind == ExprKind::Variable) return cell_in(state, *state.slot(*view.symbol).array, place);
  return cell_in(state, *array_of(state, view), place);
}

Bits read_element(State& state, const Expr& index) {
  if (index.arg(0).kind == ExprKind::Variable) return element(state, index).get();
  const ArrayRef array = array_of(state, index.arg(0));
  return cell_in(state, *array, index).get();
}

Address offset_of(const Array& array, int axis, std::int64_t index, bool counts_from_end, const Expr& access) {
  const std::int64_t length = array.shape[axis];
  if (index < (counts_from_end ? -length : 0) || index >= length) {
    const Expr& named = access.kind == ExprKind::Gather ? access.arg(0) : access;
    fail(FailureKind::IndexOutOfRange, named.position, dsl::name_of(named), index, length);
  }
  return static_cast<Address>(index < 0 ? index + length : index) * array.strides[axis];
}

}  // namespace lanewise::runtime::interpreter
