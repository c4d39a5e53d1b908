#include "frontend/walk/subscripts.h"

#include "analysis/aliasing.h"
#include "analysis/scalar_evolution.h"
#include "dsl/chain.h"
#include "frontend/walk/array_statements.h"
#include "frontend/walk/arrays.h"
#include "frontend/walk/broadcast.h"
#include "frontend/walk/scalars.h"
#include "frontend/walk/selection.h"
#include "frontend/walk/sweep.h"
#include "ir/evaluate.h"

namespace lanewise::frontend {
namespace {

using dsl::ExprKind;
using ir::Op;

struct Slice {
  ValueId start = ValueId::none;
  ValueId stop = ValueId::none;
  ValueId step = ValueId::none;
};

/// None if it is omitted.
ValueId lower_subscript(Context& context, const Expr& subscript) {
  if (subscript.kind == ExprKind::FromEnd) return context.emit.i64(static_cast<std::int64_t>(subscript.bits));
  return subscript.kind == ExprKind::Omitted ? ValueId::none : lower_scalar(context, subscript);
}

ValueId lower_index(Context& context, const Expr& access, const Expr& subscript, ValueId length) {
  const bool counts_from_end = access.like_numpy || subscript.kind == ExprKind::FromEnd;
  return checked_index(context.emit, lower_subscript(context, subscript), length, counts_from_end, access);
}

/// Counts the bounds from the start, and fills in those that are omitted.
void resolve_bounds(Emitter& emit, Slice& slice, ValueId length, const Expr& range, bool like_numpy) {
  const ValueId backwards = emit.binary(Op::SLt, slice.step, 0);
  const ValueId lowest = emit.select(backwards, emit.i64(-1), emit.i64(0));
  const ValueId highest = emit.select(backwards, emit.binary(Op::Sub, length, 1), length);
  const auto resolved = [&](ValueId bound, const Expr& written, bool is_stop) {
    if (bound == ValueId::none) return emit.select(backwards, is_stop ? lowest : highest, is_stop ? highest : lowest);
    if (!like_numpy && written.kind != ExprKind::FromEnd) return bound;
    const ValueId from_end = emit.binary(Op::Add, length, bound);
    if (!like_numpy) return is_stop && emit.known(bound) == -1 ? emit.select(backwards, bound, from_end) : from_end;
    const ValueId clipped_below = emit.binary(Op::SMax, from_end, lowest);
    const bool is_first = emit.known(bound) == 0 && emit.known(backwards) == 0;
    return is_first ? bound
                    : emit.select(emit.binary(Op::SLt, bound, 0), clipped_below, emit.binary(Op::SMin, bound, highest));
  };
  slice.start = resolved(slice.start, range.arg(0), false);
  slice.stop = resolved(slice.stop, range.arg(1), true);
}

/// For checked bounds that were computed in one narrow type. They are then in order, so they have not wrapped apart.
std::optional<std::int64_t> narrow_distance(const Emitter& emit, ValueId low, ValueId high) {
  const ir::Inst& from = emit[low];
  const ir::Inst& to = emit[high];
  if (from.op != to.op || (from.op != Op::SExt && from.op != Op::ZExt)) return std::nullopt;
  const ir::Type type = emit.type_of(from.args[0]);
  if (type != emit.type_of(to.args[0]) || type.is_bool()) return std::nullopt;
  const std::optional<std::int64_t> distance = analysis::constant_difference(emit.function(), to.args[0], from.args[0]);
  return distance >= 0 && ir::canonical(type, *distance) == distance ? distance : std::nullopt;
}

/// Without what the bounds have in common, so that `x[i - k + 1:i + 1]` is known to be as long as `w: f32[k]`.
ValueId difference(Emitter& emit, ValueId high, ValueId low) {
  const ir::Function& function = emit.function();
  const analysis::Polynomial left = analysis::polynomial_of(function, high) - analysis::polynomial_of(function, low);
  if (left.terms.empty()) return emit.i64(left.constant);
  const analysis::Term term = left.terms[0];
  if (left.terms.size() > 1 || !term.is_linear()) return emit.binary(Op::Sub, high, low);
  return emit.binary(Op::Add, emit.binary(Op::Mul, term.factors[0], term.coefficient), left.constant);
}

/// Checks the slice, and gives its length.
[[gnu::noinline]] ValueId resolve(Emitter& emit, Slice& slice, ValueId length, const Expr& range, const Expr& view) {
  emit.require(emit.binary(Op::Ne, slice.step, 0), {FailureKind::ZeroStep, range.arg(2).position});
  resolve_bounds(emit, slice, length, range, view.like_numpy);

  // Either way round, the elements lie in low..high, which must lie in 0..length.
  const ValueId backwards = emit.binary(Op::SLt, slice.step, 0);
  const ValueId low = emit.select(backwards, emit.binary(Op::Add, slice.stop, 1), slice.start);
  const ValueId high = emit.select(backwards, emit.binary(Op::Add, slice.start, 1), slice.stop);
  if (!view.like_numpy) {
    const dsl::FailureSite site{FailureKind::SliceOutOfRange, view.position, dsl::name_of(view)};
    emit.require(emit.binary(Op::ULe, high, length), site, {slice.start, slice.stop, length});
    emit.require(emit.binary(Op::ULe, low, high), site, {slice.start, slice.stop, length});
  }
  if (!emit.reachable()) return emit.i64(0);
  const std::optional<std::int64_t> distance = view.like_numpy ? std::nullopt : narrow_distance(emit, low, high);
  ValueId span = distance ? emit.i64(*distance) : difference(emit, high, low);
  const bool may_cross = range.arg(0).kind != ExprKind::Omitted && range.arg(1).kind != ExprKind::Omitted;
  if (view.like_numpy && may_cross) span = emit.binary(Op::SMax, span, 0);
  const ValueId stride = emit.unary(Op::Abs, slice.step);
  return emit.binary(Op::UDiv, emit.binary(Op::Add, span, emit.binary(Op::Sub, stride, 1)), stride);
}

bool may_branch_or_store(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Literal:
    case ExprKind::Variable:
    case ExprKind::Table:
    case ExprKind::Slice:
    case ExprKind::FromEnd:
    case ExprKind::Omitted: return false;
    case ExprKind::Operation:
    case ExprKind::Index: return expr.rank != 0;
    default: return true;
  }
}

/// The bounds share their loads, so that `x[at[i]:at[i] + 5]` has a known length.
Slice lower_slice(Context& context, const Expr& range) {
  std::optional<Memory::SharedLoads> shared;
  if (!dsl::any_node(range, may_branch_or_store)) shared.emplace(context.memory);
  return {lower_subscript(context, range.arg(0)), lower_subscript(context, range.arg(1)),
          lower_subscript(context, range.arg(2))};
}

void take_slice(Context& context, const Expr& view, const Expr& range, ValueId length, Selection& selection) {
  Emitter& emit = context.emit;
  Slice slice = lower_slice(context, range);
  if (slice.step == ValueId::none) slice.step = emit.i64(1);
  const std::uint8_t axis = selection.add_axis(resolve(emit, slice, length, range, view));
  selection.take_slice(slice.start, slice.step, axis);
}

bool is_whole_axis(const Expr* subscript) {
  const auto is_omitted = [](const Expr* part) { return part->kind == ExprKind::Omitted; };
  return is_omitted(subscript) ||
         (subscript->kind == ExprKind::Slice && std::ranges::all_of(subscript->args, is_omitted));
}

bool keeps_all_elements(const Expr& index) {
  return std::ranges::all_of(index.args.subspan(1), [](const Expr* subscript) {
    return subscript->kind == ExprKind::NewAxis || is_whole_axis(subscript);
  });
}

/// For a rearrangement that keeps all elements.
const ArrayValue& ready_for_reordering(Context& context, const ArrayValue& value) {
  return value.is_sequential ? stored(context, value) : value;
}

Shape lower_indices(Context& context, const Expr& index, const Shape& shape) {
  Shape indices;
  for (ValueId length : shape) indices.push_back(lower_index(context, index, index.arg(indices.size() + 1), length));
  return indices;
}

Address address_of(Context& context, const Expr& index, const View& view) {
  Address address = address_in(context.emit, context.memory, view, lower_indices(context, index, view.shape));
  address.text = context.text_of(index);
  return address;
}

[[gnu::noinline]] ValueId compute_element(Context& context, const Expr& index, const ArrayValue& value) {
  const Shape indices = lower_indices(context, index, value.shape());
  Sweep sweep(context, value);
  sweep.move_to(indices);
  return sweep.element();
}

}  // namespace

[[gnu::noinline]] const ArrayValue& lower_part(Context& context, const Expr& index) {
  const ArrayValue& given = lower_array(context, index.arg(0));
  const ArrayValue& whole = (keeps_all_elements(index) ? ready_for_reordering : ready_for_picking)(context, given);
  Selection selection(context.emit);
  const ValueId* length = whole.shape().begin();
  for (const Expr* subscript : index.args.subspan(1)) {
    if (subscript->kind == ExprKind::NewAxis) {
      selection.add_axis(context.emit.i64(1));
    } else if (is_whole_axis(subscript)) {
      selection.take_whole(selection.add_axis(*length++));
    } else if (subscript->kind == ExprKind::Slice) {
      take_slice(context, index, *subscript, *length++, selection);
    } else {
      selection.fix(lower_index(context, index, *subscript, *length++));
    }
  }
  while (length != whole.shape().end()) selection.take_whole(selection.add_axis(*length++));
  ArrayValue& part = selection.apply(context, whole);
  if (part.kind == ArrayValue::Kind::Stored) part.view.text = context.text_of(index);
  return part;
}

[[gnu::noinline]] const ArrayValue& lower_transpose(Context& context, const Expr& transpose) {
  const ArrayValue& value = ready_for_reordering(context, lower_array(context, transpose.arg(0)));
  Selection selection(context.emit);
  for (std::size_t axis = transpose.rank; axis-- > 0;) {
    selection.add_axis(value.shape()[axis]);
    selection.take_whole(static_cast<std::uint8_t>(axis));
  }
  return selection.apply(context, value);
}

[[gnu::noinline]] Address lower_element(Context& context, const Expr& index) {
  return address_of(context, index, lower_array(context, index.arg(0)).view);
}

[[gnu::noinline]] ValueId load_element(Context& context, const Expr& index) {
  const std::size_t held = context.memory.held();
  const ArrayValue& value = ready_for_picking(context, lower_array(context, index.arg(0)));
  const ValueId element = value.kind == ArrayValue::Kind::Stored
                              ? context.memory.load(address_of(context, index, value.view))
                              : compute_element(context, index, value);
  context.memory.release(held);
  return element;
}

[[gnu::noinline]] ValueId checked_index(Emitter& emit, ValueId index, ValueId length, bool counts_from_end,
                                        const Expr& access) {
  ValueId from_start = index;
  if (counts_from_end)
    from_start = emit.select(emit.binary(Op::SLt, index, 0), emit.binary(Op::Add, length, index), index);
  const Expr& named = access.kind == ExprKind::Gather ? access.arg(0) : access;
  emit.require(emit.binary(Op::ULt, from_start, length),
               {FailureKind::IndexOutOfRange, named.position, dsl::name_of(named)}, {index, length});
  return from_start;
}

}  // namespace lanewise::frontend
