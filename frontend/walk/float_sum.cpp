// The float `sum` of a strict kernel, in the order that docs/arrays.md defines: the elements in row-major order, cut
// into blocks, each of which is added through a ring of partial sums. Many long rows are first summed each by itself,
// which is quick in every layout, since the lanes can come from the rows as well as from one row.
//
// Dense arrays are simply read as one row. The rows of any other view start anywhere in the ring, where vectors cannot
// follow, so its elements are first laid end to end in a small buffer:
//
//     for each block
//       for each batch of the block
//         copy its short rows whole to the buffer, or else each run: the part of a row that lies in the batch
//         add the buffer to the partial sums
//
// A short sum along axes is a plain loop instead. It is one of many, which give the lanes, and the ring would cost each
// more than its terms do.

#include "frontend/walk/float_sum.h"

#include <bit>
#include <tuple>
#include <utility>

#include "frontend/emit/operations.h"
#include "frontend/walk/selection.h"
#include "frontend/walk/sweep.h"
#include "frontend/walk/windows.h"

namespace lanewise::frontend {
namespace {

using ir::Op;

constexpr std::int64_t kBlockElements = 16384;
constexpr std::int64_t kShortestRowAlone = 256;
constexpr std::int64_t kFewestRowsAlone = 64;
constexpr std::int64_t kLongestPlainF32 = 512;
constexpr std::int64_t kLongestPlainF64 = 1024;
/// A multiple of the number of partial sums, so that each batch starts at the first.
constexpr std::int64_t kBatchElements = 2048;

/// A sum of few elements is a plain tree. That beats vectors on a short row, and the buffer on a small view. In a
/// window it leaves the lanes to the loop around it.
constexpr std::int64_t kLongestRowAsTree = 16;
constexpr std::uint32_t kCostliestInTree = 16;
/// In a whole kernel, since each takes some microseconds to compile.
constexpr std::int64_t kMostWindowTerms = 1024;

ValueId divide_up(Emitter& emit, ValueId count, ValueId size) {
  return emit.binary(Op::UDiv, emit.binary(Op::Add, count, emit.binary(Op::Sub, size, 1)), size);
}

struct Piece {
  ValueId first;
  ValueId count;
};

/// Opens a loop over `count` elements in pieces of `size`, unless one piece is known to do.
Piece open_pieces(Emitter& emit, LoopNest& nest, ValueId count, std::int64_t size) {
  const ValueId pieces = divide_up(emit, count, emit.i64(size));
  const ValueId first = emit.known(pieces) == 1 ? emit.i64(0) : emit.binary(Op::Mul, nest.open_hidden(pieces), size);
  return {first, emit.binary(Op::SMin, emit.binary(Op::Sub, count, first), size)};
}

/// The indices of the element at a row-major position.
Shape indices_at(Emitter& emit, const Shape& shape, ValueId position) {
  Shape indices(shape.size(), ValueId::none);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    indices[axis] = emit.binary(Op::URem, position, shape[axis]);
    position = emit.binary(Op::UDiv, position, shape[axis]);
  }
  indices[0] = position;
  return indices;
}

/// Moves `indices` on by `count` elements, which reach at most to the end of their row.
void advance(Emitter& emit, const Shape& shape, std::span<ValueId> indices, ValueId count) {
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    const ValueId moved = emit.binary(Op::Add, indices[axis], count);
    const ValueId wraps = emit.binary(Op::Eq, moved, shape[axis]);
    indices[axis] = emit.select(wraps, emit.i64(0), moved);
    count = emit.convert(Op::ZExt, ir::kI64, wraps);
  }
  indices[0] = emit.binary(Op::Add, indices[0], count);
}

/// Stores a batch of the elements of `sweep` at the start of `buffer`.
void fill_with_runs(Emitter& emit, Memory& memory, Sweep& sweep, const Shape& shape, Piece batch, ArrayId buffer,
                    dsl::Position position) {
  const std::size_t last = shape.size() - 1;
  LoopNest nest(emit, position);
  nest.carried.append(indices_at(emit, shape, batch.first));
  nest.carried.push_back(emit.i64(0));
  nest.open_hidden(divide_up(emit, emit.binary(Op::Add, nest.carried[last], batch.count), shape[last]));
  const std::span<ValueId> start = std::span(nest.carried).first(shape.size());
  ValueId& filled = nest.carried.back();
  const ValueId run =
      emit.binary(Op::SMin, emit.binary(Op::Sub, shape[last], start[last]), emit.binary(Op::Sub, batch.count, filled));
  emit.spell(run, "a part of one row");

  LoopNest along_run(emit, position);
  const ValueId step = along_run.open(run);
  Shape indices(start);
  indices[last] = emit.binary(Op::Add, start[last], step);
  sweep.move_to(indices);
  const ValueId element = sweep.element();
  memory.store(memory.address(buffer, std::array{emit.binary(Op::Add, filled, step)}), element);
  along_run.close();

  advance(emit, shape, start, run);
  filled = emit.binary(Op::Add, filled, run);
  nest.close();
}

/// Stores all the rows of a matrix that a batch touches at the start of `buffer`, and gives where the batch begins
/// there. The rows are short. This is a plain nest, so it can follow the strides of any layout.
ValueId fill_with_rows(Emitter& emit, Memory& memory, Sweep& sweep, ValueId columns, Piece batch, ArrayId buffer,
                       dsl::Position position) {
  const ValueId first_row = emit.binary(Op::UDiv, batch.first, columns);
  const ValueId skipped = emit.binary(Op::URem, batch.first, columns);
  const ValueId rows =
      emit.binary(Op::UMin, divide_up(emit, emit.binary(Op::Add, skipped, batch.count), columns), kBatchElements + 1);
  LoopNest nest(emit, position);
  const ValueId row = nest.open(rows);
  const ValueId column = nest.open(columns);
  sweep.move_to(std::array{emit.binary(Op::Add, first_row, row), column});
  const ValueId element = sweep.element();
  const ValueId start = emit.op(Op::Subscript, ir::kI64, {emit.i64(0), row, columns, rows});
  memory.store({buffer, emit.op(Op::Subscript, ir::kI64, {start, column, emit.i64(1), columns})}, element);
  nest.close_all();
  return skipped;
}

/// One block of a constant number of elements, as straight code.
class TreeSum {
 public:
  TreeSum(Emitter& emit, Sweep& sweep, const ArrayValue& value, std::int64_t count)
      : emit_(emit),
        sweep_(sweep),
        shape_(value.shape()),
        count_(count),
        partial_sums_(ir::kPartialSumBytes / dsl::size_of(value.type)) {
    // Otherwise each is computed where it is added, which keeps few in registers.
    if (!value.may_fail && !value.is_sequential) return;
    for (std::int64_t position = 0; position < count; ++position) in_order_.push_back(compute(position));
  }

  /// The zeros that the partial sums start from show only in the sign of a zero result.
  ValueId total() { return emit_.binary(Op::FAdd, add_up(0, 1), 0); }

 private:
  ValueId compute(std::int64_t position) {
    sweep_.move_to(indices_at(emit_, shape_, emit_.i64(position)));
    return sweep_.element();
  }

  ValueId term(std::int64_t position) { return in_order_.empty() ? compute(position) : in_order_[position]; }

  /// The elements from `first` on, `stride` apart.
  ValueId add_up(std::int64_t first, std::int64_t stride) {
    if (stride < partial_sums_ && first + stride < count_) {
      const ValueId left = add_up(first, 2 * stride);
      return emit_add(emit_, left, add_up(first + stride, 2 * stride));
    }
    ValueId sum = term(first);
    for (std::int64_t next = first + stride; next < count_; next += stride) sum = emit_add(emit_, sum, term(next));
    return sum;
  }

  Emitter& emit_;
  Sweep& sweep_;
  const Shape& shape_;
  std::int64_t count_;
  std::int64_t partial_sums_;
  Values in_order_;
};

/// Opens the loop over blocks, and clears the partial sums.
class BlockSum {
 public:
  BlockSum(Context& context, const Expr& expr, LoopNest& nest, ValueId count)
      : emit_(context.emit), nest_(nest), type_(type_in_registers(expr.type)) {
    nest.carry(emit_.constant(type_, 0), "sum");
    block = open_pieces(emit_, nest, count, kBlockElements);
    emit_.spell(block.count, "one block of the sum");
    std::tie(partials_, base_) = context.memory.allocate_partials(expr.type, expr.position);
    emit_.access(Op::ClearPartials, ir::kVoid, partials_, {base_});
  }

  /// Adds the block's elements, of which `element_at` takes the position.
  template <class ElementAt>
  void add_all(ElementAt element_at) {
    const ValueId step = nest_.open(block.count);
    add(step, element_at(emit_.binary(Op::Add, block.first, step)));
    nest_.close();
  }

  void add(ValueId step, ValueId element) {
    emit_.access(Op::AddPartial, ir::kVoid, partials_, {base_, step, element});
  }

  ValueId finish() {
    ValueId& total = nest_.carried.back();
    total = emit_.binary(Op::FAdd, total, emit_.access(Op::SumPartials, type_, partials_, {base_}));
    nest_.close_all();
    return total;
  }

  Piece block{};

 private:
  Emitter& emit_;
  LoopNest& nest_;
  ir::Type type_;
  ArrayId partials_ = ArrayId::none;
  ValueId base_ = ValueId::none;
};

/// Notes a window that would suit if its size were a constant.
bool suits_tree(Context& context, const ArrayValue& value, ValueId count, bool is_one_row) {
  if (value.cost > kCostliestInTree) return false;
  const std::optional<std::int64_t> known = context.emit.known(count);
  if (!known) {
    if (is_window(context, value)) note_window_size(context, count);
    return false;
  }
  const std::int64_t largest = is_one_row ? kLongestRowAsTree : ir::kPartialSumBytes / dsl::size_of(value.type);
  if (*known <= largest) return *known > 0;
  const std::int64_t longest_window = std::min(kLongestWindow, kMostWindowTerms - context.window_terms);
  if (*known > longest_window || !is_window(context, value)) return false;
  context.window_terms += *known;
  return true;
}

ValueId sum_in_order(Context& context, const Expr& expr, const ArrayValue& value) {
  Emitter& emit = context.emit;
  const Shape& shape = value.shape();
  const ValueId count = context.memory.plainest(context.memory.element_count(shape));
  const bool is_one_row = shape.size() == 1 || Sweep::can_flatten(context, value);
  Sweep sweep(context, value);
  if (suits_tree(context, value, count, is_one_row)) return TreeSum(emit, sweep, value, *emit.known(count)).total();

  BlockSum sum(context, expr, sweep.nest(), count);
  if (is_one_row) {
    sum.add_all([&](ValueId position) {
      sweep.move_to_position(position);
      return sweep.element();
    });
    return sum.finish();
  }
  LoopNest nest(emit, context.position());
  Piece batch = open_pieces(emit, nest, sum.block.count, kBatchElements);
  batch.first = emit.binary(Op::Add, sum.block.first, batch.first);
  const ArrayId buffer =
      context.memory.allocate_on_stack(expr.type, kBatchElements + 2 * kShortestRowAlone, "sum", expr.position);
  ir::Join by_runs(emit);
  ir::Join filled(emit);
  by_runs.arrive_if(
      shape.size() == 2 ? emit.binary(Op::SLe, emit.i64(kShortestRowAlone), shape[1]) : emit.boolean(true), {});
  if (emit.reachable())
    filled.arrive(std::array{fill_with_rows(emit, context.memory, sweep, shape[1], batch, buffer, context.position())});
  by_runs.start();
  if (emit.reachable()) fill_with_runs(emit, context.memory, sweep, shape, batch, buffer, context.position());
  filled.arrive(std::array{emit.i64(0)});
  const Values skipped = filled.start();
  const ValueId step = nest.open_hidden(batch.count);
  const ValueId place = skipped.empty() ? step : emit.binary(Op::Add, skipped[0], step);
  sum.add(step, context.memory.load(context.memory.address(buffer, std::array{place})));
  nest.close_all();
  return sum.finish();
}

ValueId sum_by_rows(Context& context, const Expr& expr, const ArrayValue& value) {
  Emitter& emit = context.emit;
  Memory& memory = context.memory;
  const std::size_t held = memory.held();
  const Shape leading(std::span(value.shape()).first(value.shape().size() - 1));
  const ArrayId of_rows = memory.allocate(expr.type, leading, /*zeroed=*/false, "sum", expr.position);

  Sweep sweep(context, value);
  LoopNest rows(emit, context.position());
  Shape indices;
  for (ValueId size : leading) indices.push_back(rows.open(size));
  BlockSum row(context, expr, sweep.nest(), value.shape().back());
  row.add_all([&](ValueId column) {
    Shape element = indices;
    element.push_back(column);
    sweep.move_to(element);
    return sweep.element();
  });
  const ValueId of_row = row.finish();
  memory.store(memory.address(of_rows, indices), of_row);
  rows.close_all();

  LoopNest nest(emit, context.position());
  BlockSum all(context, expr, nest, memory.element_count(leading));
  all.add_all([&](ValueId position) { return memory.load(memory.flat_address(of_rows, position)); });
  const ValueId total = all.finish();
  memory.release(held);
  return total;
}

ValueId sum_one_by_one(Context& context, const Expr& expr, const ArrayValue& value) {
  Emitter& emit = context.emit;
  Sweep sweep(context, value, {{emit.constant(type_in_registers(expr.type), 0), "sum"}});
  sweep.open(value.shape(), Sweep::Order::RowMajor);
  const ValueId element = sweep.element();
  sweep.accumulator(0) = emit_add(emit, sweep.accumulator(0), element);
  sweep.close();
  return sweep.accumulator(0);
}

using Sum = ValueId (*)(Context& context, const Expr& expr, const ArrayValue& value);

/// Writes only what the condition leaves possible.
ValueId choose_sum(Context& context, ValueId condition, Sum if_true, Sum if_false, const Expr& expr,
                   const ArrayValue& value) {
  Emitter& emit = context.emit;
  if (emit.known(condition)) return (emit.known(condition) != 0 ? if_true : if_false)(context, expr, value);
  ir::Join holds(emit);
  ir::Join done(emit);
  holds.arrive_if(condition, {});
  if (emit.reachable()) done.arrive(std::array{if_false(context, expr, value)});
  holds.start();
  if (emit.reachable()) done.arrive(std::array{if_true(context, expr, value)});
  const Values total = done.start();
  return total.empty() ? emit.poison(type_in_registers(expr.type)) : total[0];
}

/// Of the last `rank` axes that `expr` reduces, how many at the front are neighbours in its operand.
std::size_t leading_neighbours(const Expr& expr, std::size_t rank) {
  if (rank == 1) return 1;
  unsigned axes = expr.along.axes;
  while (std::cmp_greater(std::popcount(axes), rank)) axes &= axes - 1;
  return std::countr_one(axes >> std::countr_zero(axes));
}

}  // namespace

ValueId sum_along_axes(Context& context, const Expr& expr, const ArrayValue& part) {
  const ArrayValue* terms = &part;
  if (const std::size_t rank = leading_neighbours(expr, part.shape().size()); rank < part.shape().size()) {
    ArrayValue& sums = context.arrays.reduced(ArrayValue::Kind::Summed, expr, part, rank);
    // However many sums of nothing there are, they must take no time.
    ValueId& rows = sums.view.shape[0];
    rows = context.emit.select(context.sizes.is_zero(context.memory.element_count(part.shape())), context.emit.i64(0),
                               rows);
    terms = &sums;
  }
  terms = &with_axes_merged(context, *terms, 0);
  const std::int64_t longest = expr.type == dsl::Type::F32 ? kLongestPlainF32 : kLongestPlainF64;
  const ValueId is_short = context.sizes.is_at_most(context.memory.element_count(terms->shape()), longest);
  return choose_sum(context, is_short, sum_one_by_one, sum_in_order, expr, *terms);
}

ValueId float_sum(Context& context, const Expr& expr, const ArrayValue& value) {
  Emitter& emit = context.emit;
  const Shape& shape = value.shape();
  if (shape.size() == 1) return sum_in_order(context, expr, value);
  const ValueId rows = context.memory.element_count(Shape(std::span(shape).first(shape.size() - 1)));
  const ValueId has_long_rows = emit.binary(Op::SLe, emit.i64(kShortestRowAlone), shape.back());
  const ValueId goes_by_rows =
      emit.binary(Op::And, has_long_rows, emit.binary(Op::SLe, emit.i64(kFewestRowsAlone), rows));
  return choose_sum(context, goes_by_rows, sum_by_rows, sum_in_order, expr, value);
}

}  // namespace lanewise::frontend
