#include "frontend/walk/filters.h"

#include <bit>

#include "frontend/walk/arrays.h"
#include "frontend/walk/broadcast.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {
namespace {

using ir::Op;

ValueId count_kept(Context& context, const ArrayValue& mask) {
  Emitter& emit = context.emit;
  Sweep sweep(context, mask, {{emit.i64(0), "count"}});
  sweep.open(mask.shape(), Sweep::Order::AsInMemory);
  const ValueId kept = emit.convert(Op::ZExt, ir::kI64, sweep.element());
  sweep.accumulator(0) = emit.binary(Op::Add, sweep.accumulator(0), kept);
  sweep.close();
  return sweep.accumulator(0);
}

/// The mask covers the axes of `array` from `first` on.
void copy_kept(Context& context, const ArrayValue& array, const ArrayValue& mask, std::size_t first, ValueId count,
               const View& target, dsl::Position position) {
  Emitter& emit = context.emit;
  const std::span<const ValueId> shape = array.shape();
  // Another thread may change the mask after it is counted.
  const dsl::FailureSite changed{FailureKind::AssertFailed, position, "the mask changed while it was read"};
  ir::Join done(emit);
  for (ValueId size : target.shape) done.arrive_if(emit.binary(Op::Eq, size, 0), {});

  LoopNest outer(emit, context.position());
  Shape from;
  for (ValueId size : shape.first(first)) from.push_back(outer.open(size));
  Shape to = from;
  LoopNest masked(emit, context.position());
  masked.carry(emit.i64(0), "count");
  for (ValueId size : mask.shape()) from.push_back(masked.open(size));
  const ValueId filled = masked.carried[0];
  to.push_back(filled);

  Sweep test(context, mask);
  test.move_to(std::span(from).subspan(first));
  const ValueId is_kept = test.element();
  ir::Join next(emit);
  next.arrive_if(emit.unary(Op::Not, is_kept), std::array{filled});
  emit.require(emit.binary(Op::ULt, filled, count), changed);
  Sweep sweep(context, array);
  for (ValueId size : shape.subspan(from.size())) {
    from.push_back(sweep.nest().open(size));
    to.push_back(from.back());
  }
  sweep.move_to(from);
  const ValueId element = sweep.element();
  context.memory.store(address_in(emit, context.memory, target, to), element);
  sweep.close();
  next.arrive(std::array{emit.binary(Op::Add, filled, 1)});
  if (const Values merged = next.start(); !merged.empty()) masked.carried[0] = merged[0];
  masked.close_all();
  emit.require(emit.binary(Op::Eq, masked.carried[0], count), changed);
  outer.close_all();
  done.arrive({});
  done.start();
}

[[gnu::noinline]] const ArrayValue& filtered(Context& context, const Expr& filter, const ArrayValue& array,
                                             const ArrayValue& mask, const ArrayValue* place) {
  const auto first = static_cast<std::size_t>(std::countr_zero(filter.along.axes));
  const Mismatch mismatch{filter.position, dsl::mismatch::kMask, array.shape(), mask.shape()};
  for (std::size_t axis = 0; axis < mask.shape().size(); ++axis) {
    context.sizes.require_equal(array.shape()[first + axis], mask.shape()[axis], mismatch);
  }
  const ValueId count = count_kept(context, mask);
  Shape shape(std::span(array.shape()).first(first));
  shape.push_back(count);
  shape.append(std::span(array.shape()).subspan(first + mask.shape().size()));

  Memory& memory = context.memory;
  const bool must_fit = place != nullptr && place->shape().size() == shape.size();
  const bool is_direct =
      must_fit && !reads_storage(memory, array, place->view.array) && !reads_storage(memory, mask, place->view.array);
  for (std::size_t axis = 0; must_fit && axis < shape.size(); ++axis) {
    context.sizes.require_equal(place->shape()[axis], shape[axis],
                                {filter.position, dsl::mismatch::kAssignment, place->shape(), shape});
  }
  const ArrayValue& target =
      is_direct ? *place : context.arrays.whole(memory.allocate(filter.type, shape, false, {}, filter.position));
  copy_kept(context, array, mask, first, target.shape()[first], target.view, filter.position);
  return target;
}

}  // namespace

[[gnu::noinline]] const ArrayValue& lower_filter(Context& context, const Expr& filter, const ArrayValue* place) {
  const ArrayValue& array = ready_for_picking(context, lower_array(context, filter.arg(0)));
  // It is read twice, and once more for each index of the axes before it.
  const ArrayValue& mask = ready_for_reuse(context, lower_array(context, filter.arg(1)));
  return filtered(context, filter, array, mask, place);
}

}  // namespace lanewise::frontend
