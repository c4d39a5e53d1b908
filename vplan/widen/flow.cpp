// The members of `StepWriter` that copy guards and inner loops, whose branches all lanes take together.

#include "vplan/copier.h"
#include "vplan/widen/step.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Values;

Values StepWriter::inputs_from(BlockId from, BlockId to) {
  const auto& predecessors = function_[to].predecessors;
  const auto side = std::ranges::find(predecessors, from) - predecessors.begin();
  Values inputs;
  for (ValueId phi : phis_of(function_, to)) {
    if (recipes_.recipe[phi] == Recipe::OnDemand) continue;
    const ValueId input = function_.args(phi)[side];
    if (recipes_.varies(phi))
      inputs.append(lanes_.pieces(input, lanes_.lanes_of(phi)));
    else
      inputs.push_back(lanes_.scalar(input));
  }
  return inputs;
}

void StepWriter::bind_phis(BlockId block, const Values& values) {
  std::size_t next = 0;
  for (ValueId phi : phis_of(function_, block)) {
    if (recipes_.recipe[phi] == Recipe::OnDemand) continue;
    const std::size_t count = recipes_.varies(phi) ? lanes_.total() / lanes_.lanes_of(phi) : 1;
    if (recipes_.varies(phi))
      lanes_.set_pieces(phi, std::span(values).subspan(next, count));
    else
      lanes_.set_scalar(phi, values[next]);
    next += count;
  }
}

void StepWriter::emit_terminator(BlockId id, std::vector<Arrivals>& arrivals) {
  const ir::Block& block = function_[id];
  std::array<BlockId, 2> targets{};
  for (std::size_t side = 0; side < block.successors().size(); ++side) {
    const BlockId target = block.targets[side];
    Arrivals& arrived = arrivals[ir::index_of(target)];
    if (arrived.block == BlockId::none) arrived.block = builder_.new_block(function_[target].cold);
    arrived.inputs.append(inputs_from(id, target));
    targets[side] = arrived.block;
  }
  if (block.terminator == ir::Terminator::Jump)
    builder_.jump(targets[0]);
  else
    builder_.branch(lanes_.scalar(block.condition), targets[0], targets[1]);
}

void StepWriter::emit_flow(const Step& flow) {
  std::vector<Arrivals> arrivals(function_.blocks.size());
  const auto meet = [&](BlockId block) {
    const Arrivals arrived = std::exchange(arrivals[ir::index_of(block)], {});
    const std::size_t rows = builder_.function()[arrived.block].predecessors.size();
    const std::size_t columns = arrived.inputs.size() / rows;
    builder_.start_or_resume(arrived.block);
    Values merged;
    for (std::size_t column = 0; column < columns; ++column) {
      Values inputs;
      for (std::size_t row = 0; row < rows; ++row) inputs.push_back(arrived.inputs[row * columns + column]);
      merged.push_back(rows == 1 ? inputs[0] : builder_.phi(builder_.type_of(inputs[0]), inputs));
    }
    return merged;
  };

  const analysis::Loops& loops = recipes_.analyses->loops;
  std::vector<Values> open_loops;
  emit_terminator(function_.order[flow.first], arrivals);
  for (std::uint32_t position = flow.first + 1;; ++position) {
    const BlockId block = function_.order[position];
    const analysis::Loop& loop = loops[loops.innermost(block)];
    Values values = meet(block);
    if (block == loop.header) {
      builder_.begin_loop(function_[block].source_loop);
      for (ValueId& value : values) value = builder_.loop_phi(value);
      open_loops.push_back(values);
    }
    bind_phis(block, values);
    if (position == flow.last) return;

    for (ValueId value : function_.insts_of(block)) {
      if (function_[value].op != Op::Phi) emit_value(value);
    }
    emit_terminator(block, arrivals);
    if (block != loop.latch) continue;
    const Values next = meet(loop.header);
    for (std::size_t k = 0; k < next.size(); ++k) builder_.set_next(open_loops.back()[k], next[k]);
    open_loops.pop_back();
    builder_.end_loop();
  }
}

}  // namespace lanewise::vplan
