// The members of `StepWriter` that copy guards and inner loops, whose branches all lanes take together.

#include "vplan/widen/step.h"

namespace lanewise::vplan {

using ir::BlockId;
using ir::Op;
using ir::ValueId;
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

BlockId StepWriter::arrive(BlockId from, BlockId to, std::vector<Arrivals>& arrivals) {
  Arrivals& arrived = arrivals[ir::index_of(to)];
  if (arrived.block == BlockId::none) arrived.block = builder_.new_block(function_[to].cold);
  arrived.inputs.append(inputs_from(from, to));
  return arrived.block;
}

bool StepWriter::stop_before_cold_side(BlockId id, std::vector<Arrivals>& arrivals) {
  const ir::Block& block = function_[id];
  // Only a guard has its cold side first, and the other side is then its join.
  if (!stops_at_cold_code || has_had_effects_ || block.cold || !function_[block.targets[0]].cold) return false;
  stopped_->arrive_if(lanes_.scalar(block.condition), state_at_start_);
  builder_.jump(arrive(id, block.targets[1], arrivals));
  return true;
}

void StepWriter::emit_terminator(BlockId id, std::vector<Arrivals>& arrivals) {
  const ir::Block& block = function_[id];
  if (block.terminator == ir::Terminator::Jump) {
    builder_.jump(arrive(id, block.targets[0], arrivals));
  } else if (!stop_before_cold_side(id, arrivals)) {
    const BlockId if_true = arrive(id, block.targets[0], arrivals);
    builder_.branch(lanes_.scalar(block.condition), if_true, arrive(id, block.targets[1], arrivals));
  }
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
    if (arrivals[ir::index_of(block)].block == BlockId::none) continue;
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
