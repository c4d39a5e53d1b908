#include "frontend/walk/windows.h"

#include "analysis/scalar_evolution.h"

namespace lanewise::frontend {
namespace {

// Looking no further keeps lowering linear.
constexpr int kDeepest = 8;
constexpr std::size_t kMostWrites = 64;

/// In elements for each iteration. Further apart, neighbouring windows cost more in shuffles than their lanes gain.
constexpr std::int64_t kLongestSlide = 2;

/// Values are numbered as they are emitted, so below the counter lie only the loop's other phis and what came before.
bool is_invariant(const ir::Function& function, ValueId value, const CountedLoop& loop, int depth = kDeepest) {
  const ir::Inst& inst = function[value];
  if (value < loop.counter) return inst.op != ir::Op::Phi || inst.block != function[loop.counter].block;
  if (depth == 0 || !ir::has(inst.op, ir::kPure)) return false;
  return std::ranges::all_of(function.args(inst),
                             [&](ValueId operand) { return is_invariant(function, operand, loop, depth - 1); });
}

bool slides(const ir::Function& function, ValueId subscript, const CountedLoop& loop) {
  const auto is_short = [](std::int64_t distance) { return -kLongestSlide <= distance && distance <= kLongestSlide; };
  const std::int64_t scale = analysis::polynomial_of(function, subscript).coefficient_of(loop.counter);
  return scale != 0 && is_short(scale) && is_short(loop.step) && is_short(scale * loop.step);
}

/// False if `value` also comes from something else.
bool collect_slots(const ir::Function& function, ValueId value, ir::SmallVector<int>& slots, int depth = kDeepest) {
  const ir::Inst& inst = function[value];
  if (depth == 0 || !ir::has(inst.op, ir::kPure)) return false;
  if (const auto slot = static_cast<int>(inst.imm); inst.op == ir::Op::Argument && !slots.contains(slot)) {
    slots.push_back(slot);
  }
  return std::ranges::all_of(function.args(inst),
                             [&](ValueId operand) { return collect_slots(function, operand, slots, depth - 1); });
}

bool may_be_written(Context& context, const ArrayValue& value, const CountedLoop& loop) {
  const ArrayUsage& usage = context.facts.array_usage(loop.activation.function);
  const std::span<const ArrayUsage::Write> writes = usage.writes_in(loop.statement);
  if (writes.size() > kMostWrites) return true;
  return std::ranges::any_of(writes, [&](const ArrayUsage::Write& write) {
    const ArrayValue* written = loop.activation.slots[write.root->index].array;
    return written != nullptr && reads_storage(context.memory, value, written->view.array);
  });
}

}  // namespace

bool is_window(Context& context, const ArrayValue& value) {
  if (context.counted_loop == nullptr || context.is_stretching || value.reduces()) return false;
  const CountedLoop& loop = *context.counted_loop;
  const ir::Function& function = context.emit.function();
  bool some_slide = false;
  for (const ArrayValue* part : parts_of(value)) {
    if (part->kind != ArrayValue::Kind::Stored) continue;
    const Buffer& buffer = context.memory[part->view.array];
    const std::size_t packed_axis = buffer.order[part->view.axes.size() - 1];
    for (std::size_t axis = 0; axis < part->view.axes.size(); ++axis) {
      const View::Axis along = part->view.axes[axis];
      if (along.start == ValueId::none || is_invariant(function, along.start, loop)) continue;
      // A column is left to the tiles of opt/nests, since its elements lie in too many cache lines.
      if (axis != packed_axis || !along.moves() || context.emit.known(buffer.strides[axis]) != 1) return false;
      if (!slides(function, along.start, loop)) return false;
      some_slide = true;
    }
  }
  return some_slide && !may_be_written(context, value, loop);
}

void note_window_size(Context& context, ValueId size) {
  ir::SmallVector<int> slots = context.window_slots;
  if (collect_slots(context.emit.function(), size, slots)) context.window_slots = slots;
}

}  // namespace lanewise::frontend
