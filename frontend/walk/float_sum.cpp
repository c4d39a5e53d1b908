// The float `sum` of a strict kernel, in the order that docs/language.md defines: the elements in row-major order, cut
// into blocks, each of which is added through a ring of partial sums. The shape plays no part in it.
//
// Dense arrays are simply read as one row. The rows of any other view start anywhere in the ring, where vectors cannot
// follow, so its elements are first laid end to end in a small buffer:
//
//     for each block
//       for each batch of the block
//         for each run, the part of a row that lies in the batch:  buffer[...] = the run's elements
//         add the buffer to the partial sums

#include "frontend/walk/float_sum.h"

#include <bit>

#include "frontend/emit/operations.h"
#include "frontend/walk/sweep.h"

namespace lanewise::frontend {
namespace {

using ir::Op;

constexpr std::int64_t kBlockElements = 16384;
/// A multiple of the number of partial sums, so that each batch starts at the first.
constexpr std::int64_t kBatchElements = 512;

/// While each partial sum takes at most one element, the sum is a plain tree. That beats vectors on a short row, and
/// beats the buffer on any view that is small enough.
constexpr std::int64_t kLongestRowAsTree = 16;
constexpr std::uint32_t kCostliestInTree = 16;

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
void fill_buffer(Emitter& emit, Memory& memory, Sweep& sweep, const Shape& shape, Piece batch, ArrayId buffer,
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

ValueId sum_as_tree(Emitter& emit, Sweep& sweep, const Shape& shape, std::int64_t count) {
  Values terms;
  for (std::int64_t position = 0; position < count; ++position) {
    sweep.move_to(indices_at(emit, shape, emit.i64(position)));
    terms.push_back(sweep.element());
  }
  for (std::size_t width = std::bit_ceil(terms.size()) / 2; width > 0; width /= 2) {
    for (std::size_t k = width; k < terms.size(); ++k) terms[k - width] = emit_add(emit, terms[k - width], terms[k]);
    terms.resize(width);
  }
  // The zeros that the partial sums start from show only in the sign of a zero result.
  return emit.binary(Op::FAdd, terms[0], 0);
}

}  // namespace

ValueId float_sum(Context& context, const Expr& expr, const ArrayValue& value) {
  Emitter& emit = context.emit;
  const Shape& shape = value.shape();
  const ValueId count = context.memory.element_count(shape);
  const std::int64_t known_count = emit.known(count).value_or(0);
  const bool is_one_row = shape.size() == 1 || Sweep::can_flatten(context.memory, value);
  const std::int64_t largest_tree = is_one_row ? kLongestRowAsTree : ir::kPartialSumBytes / dsl::size_of(expr.type);
  if (known_count > 0 && known_count <= largest_tree && value.cost <= kCostliestInTree) {
    Sweep sweep(context, value);
    return sum_as_tree(emit, sweep, shape, known_count);
  }

  const ir::Type type = type_in_registers(expr.type);
  Sweep sweep(context, value, {{emit.constant(type, 0), "sum"}});
  const Piece block = open_pieces(emit, sweep.nest(), count, kBlockElements);
  emit.spell(block.count, "one block of the sum");
  const auto [partials, base] = context.memory.allocate_partials(expr.type, expr.position);
  emit.access(Op::ClearPartials, ir::kVoid, partials, {base});

  if (is_one_row) {
    const ValueId step = sweep.nest().open(block.count);
    sweep.move_to_position(emit.binary(Op::Add, block.first, step));
    const ValueId element = sweep.element();
    emit.access(Op::AddPartial, ir::kVoid, partials, {base, step, element});
    sweep.nest().close();
  } else {
    LoopNest nest(emit, context.position());
    Piece batch = open_pieces(emit, nest, block.count, kBatchElements);
    batch.first = emit.binary(Op::Add, block.first, batch.first);
    const ArrayId buffer = context.memory.allocate_on_stack(expr.type, kBatchElements, "sum", expr.position);
    fill_buffer(emit, context.memory, sweep, shape, batch, buffer, context.position());
    const ValueId step = nest.open_hidden(batch.count);
    const ValueId element = context.memory.load(context.memory.address(buffer, std::array{step}));
    emit.access(Op::AddPartial, ir::kVoid, partials, {base, step, element});
    nest.close_all();
  }

  ValueId& total = sweep.accumulator(0);
  total = emit.binary(Op::FAdd, total, emit.access(Op::SumPartials, type, partials, {base}));
  sweep.close();
  return total;
}

}  // namespace lanewise::frontend
