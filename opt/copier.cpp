#include "opt/copier.h"

namespace lanewise::opt {

using ir::Op;
using ir::Terminator;
using ir::Values;

Copier::Copier(const analysis::Analyses& source, ir::Builder& builder)
    : analyses_(source),
      source_(source.function),
      builder_(builder),
      copies_(source_.insts.size(), ValueId::none),
      pending_(source_.blocks.size()),
      return_block_(builder.new_block()) {}

void Copier::copy_function() {
  copy_block(BlockId::entry, {});
  copy_blocks(std::span(source_.order).subspan(1), LoopId::none);
  builder_.start_or_resume(return_block_);
  builder_.finish();
}

void Copier::copy_nest_alone(LoopId nest) {
  constexpr int kUnusedSlots = 1 << 20;  // Past the frame of any kernel.
  receive(outer_values_of(analyses_, nest), kUnusedSlots);
  const Values phis = phis_of(source_, analyses_.loops[nest].header);
  Values initial;
  for (ValueId phi : phis) initial.push_back(mapped(source_[phi].args[0]));
  copy_loop(nest, initial);
  meet(*sole_exit(analyses_, nest));
  int slot = 2 * kUnusedSlots;
  for (ValueId phi : phis) builder_.op(Op::Result, ir::kVoid, {mapped(phi)}, slot++);
  builder_.finish();
}

void Copier::receive(const OuterValues& outer, int first_slot) {
  int slot = first_slot;
  for (ValueId input : outer.inputs) {
    const ir::Type type = source_[input].type;
    const bool is_extent = type == ir::kI64 && analyses_.ranges[input].within({0, ir::kMaxExtent});
    set_copy(input, builder_.argument(type, slot++, is_extent ? ir::kExtent : 0));
  }
  for (ValueId value : outer.computed) {
    builder_.set_line(source_[value].line);
    builder_.set_fast((source_[value].flags & ir::kFast) != 0);
    set_copy(value, builder_.emit(with_mapped_args(value)));
  }
  builder_.set_fast(false);
}

ValueId Copier::mapped(ValueId value) {
  if (copies_[value] == ValueId::none) copies_[value] = builder_.emit(source_[value]);  // A constant.
  return copies_[value];
}

ir::Inst Copier::with_mapped_args(ValueId value) {
  ir::Inst inst = source_[value];
  Values args;
  for (ValueId arg : source_.args(value)) args.push_back(mapped(arg));
  builder_.function().set_args(inst, args);
  return inst;
}

void Copier::add_variable(ValueId initial, std::int32_t name) {
  variable_names_.resize(variables_.size());
  variable_names_.push_back(name);
  variables_.push_back(initial);
}

void Copier::copy_blocks(std::span<const BlockId> blocks, LoopId level) {
  for (BlockId block : blocks) {
    if (pending_[block].target == BlockId::none) continue;
    const LoopId loop = analyses_.loops.innermost(block);
    const Values values = meet(block);
    if (!builder_.reachable()) continue;
    if (loop == level) {
      copy_block(block, values);
    } else {
      copy_loop(loop, values);
    }
  }
}

void Copier::copy_run(std::span<const BlockId> blocks, LoopId level, BlockId end) {
  Values lone_inputs;
  for (ValueId phi : phis_of(source_, blocks[0])) lone_inputs.push_back(mapped(source_[phi].args[0]));
  copy_block(blocks[0], lone_inputs);
  copy_blocks(blocks.subspan(1), level);
  meet(end);
}

void Copier::copy_loop(LoopId loop, Values initial) {
  const Values phis = open_loop(loop, initial);
  close_loop(phis, copy_iteration(loop, phis));
}

Values Copier::open_loop(LoopId loop, const Values& initial) {
  const BlockId header = analyses_.loops[loop].header;
  builder_.begin_loop(source_[header].source_loop, source_[header].hints);
  Values phis;
  for (ValueId phi : phis_of(source_, header)) {
    const ValueId first = initial[phis.size()];
    builder_.set_line(source_[phi].line);
    phis.push_back(source_[phi].args[1] == phi ? first : builder_.loop_phi(first, source_[phi].imm));
  }
  for (std::size_t k = 0; k < variables_.size(); ++k) {
    variables_[k] = builder_.loop_phi(variables_[k], variable_names_[k]);
    phis.push_back(variables_[k]);
  }
  return phis;
}

Values Copier::copy_iteration(LoopId id, const Values& values, Test test) {
  const analysis::Loop& loop = analyses_.loops[id];
  std::optional<BlockId> only_target;
  for (BlockId target : source_[loop.header].successors()) {
    if (test != Test::Copy && analyses_.loops.contains(id, target) == (test == Test::Stay)) only_target = target;
  }
  copy_block(loop.header, values, only_target);
  copy_blocks(std::span(loop.blocks).subspan(1), id);
  return meet(loop.header);
}

void Copier::close_loop(const Values& phis, const Values& next) {
  for (std::size_t k = 0; k < phis.size() && builder_.reachable(); ++k) {
    const ValueId value = k < next.size() ? next[k] : variables_[k - next.size()];
    // A phi that never changes was replaced by its first value.
    if (builder_.loop_depth_of(phis[k]) == builder_.loop_depth()) builder_.set_next(phis[k], value);
  }
  builder_.end_loop();
}

Values Copier::run_iterations(LoopId loop, const Values& initial, ValueId iterations, Test test) {
  const Values phis = open_loop(loop, initial);
  const ValueId countdown = builder_.loop_phi(iterations);
  const Values next = copy_iteration(loop, phis, test);
  ir::Join paused(builder_);
  if (builder_.reachable()) {
    const ValueId left = builder_.binary(Op::Add, countdown, -1);
    builder_.set_next(countdown, left);
    paused.arrive_if(builder_.binary(Op::Eq, left, 0), next);
  }
  close_loop(phis, next);
  return paused.start();
}

Values Copier::meet(BlockId block) {
  const Pending pending = std::exchange(pending_[block], {});
  if (pending.target == BlockId::none) return {};
  const std::size_t rows = builder_.function()[pending.target].predecessors.size();
  if (!builder_.start_or_resume(pending.target)) return {};

  const Values phis = phis_of(source_, block);
  const std::size_t columns = pending.inputs.size() / rows;
  Values values;
  variables_.clear();
  for (std::size_t column = 0; column < columns; ++column) {
    Values inputs;
    for (std::size_t row = 0; row < rows; ++row) inputs.push_back(pending.inputs[row * columns + column]);
    const bool is_phi = column < phis.size();
    if (is_phi) builder_.set_line(source_[phis[column]].line);
    const std::int64_t name = is_phi ? source_[phis[column]].imm : variable_names_[variables_.size()];
    const ValueId first = pending.inputs[column];
    const ValueId value = rows == 1 ? first : builder_.phi(builder_.type_of(first), inputs, name);
    (is_phi ? values : variables_).push_back(value);
  }
  return values;
}

void Copier::set_aside(std::span<const Edge> edges) {
  edges_set_aside_.append(edges);
  set_aside_.resize(source_.blocks.size());
}

Values Copier::finish_set_aside(LoopId id) {
  const analysis::Loop& loop = analyses_.loops[id];
  for (const Edge& edge : std::exchange(edges_set_aside_, {})) {
    if (set_aside_[edge.to].target != BlockId::none) pending_[edge.to] = std::exchange(set_aside_[edge.to], {});
  }
  copy_blocks(std::span(loop.blocks).subspan(1), id);
  return meet(loop.header);
}

Copier::Pending& Copier::pending_along(BlockId from, BlockId to) {
  return edges_set_aside_.contains({from, to}) ? set_aside_[to] : pending_[to];
}

BlockId Copier::target_for(Pending& pending, BlockId block) {
  if (pending.target == BlockId::none) pending.target = builder_.new_block(source_[block].cold);
  return pending.target;
}

void Copier::go_to(BlockId block, const Values& phi_inputs) {
  if (!builder_.reachable()) return;
  pending_[block].inputs.append(phi_inputs);
  pending_[block].inputs.append(variables_);
  builder_.jump(target_for(pending_[block], block));
}

void Copier::record_edge(BlockId from, BlockId to) {
  const Values phis = phis_of(source_, to);
  const std::size_t side = phis.empty() ? 0 : edges_.of(from, to);
  Values& inputs = pending_along(from, to).inputs;
  for (ValueId phi : phis) inputs.push_back(phi_input(phi, source_.args(phi)[side], side));
  inputs.append(variables_);
}

void Copier::copy_instructions(BlockId id, const Values& phi_values) {
  std::size_t phi_count = 0;
  for (ValueId value : source_.insts_of(id)) {
    const ir::Inst& inst = source_[value];
    builder_.set_line(inst.line);
    builder_.set_fast((inst.flags & ir::kFast) != 0);
    if (inst.op == Op::Phi) {
      copies_[value] = phi_output(value, phi_values[phi_count++]);
    } else if (inst.op == Op::Fail) {
      const ir::Inst failure = with_mapped_args(value);
      builder_.fail(failure.imm, builder_.function().args(failure));
    } else {
      copies_[value] = translate(value);
    }
  }
  builder_.set_fast(false);
}

void Copier::copy_block(BlockId id, const Values& phi_values, std::optional<BlockId> only_target) {
  copy_instructions(id, phi_values);
  const ir::Block& block = source_[id];
  if (block.terminator == Terminator::Return) builder_.jump(return_block_);
  if (block.terminator == Terminator::Jump) only_target = block.targets[0];
  if (block.terminator == Terminator::Branch && !only_target) only_target = settle_branch(id);
  if (only_target) {
    record_edge(id, *only_target);
    builder_.jump(target_for(pending_along(id, *only_target), *only_target));
  } else if (block.terminator == Terminator::Branch) {
    copy_branch(id);
  }
}

void Copier::copy_branch(BlockId id) {
  const ir::Block& block = source_[id];
  const BlockId from = builder_.current();
  const std::array pending{&pending_along(id, block.targets[0]), &pending_along(id, block.targets[1])};
  const std::array copies{target_for(*pending[0], block.targets[0]), target_for(*pending[1], block.targets[1])};
  // The inputs of phis may take instructions, which must come before the branch.
  const std::array recorded{pending[0]->inputs.size(), pending[1]->inputs.size()};
  for (BlockId target : block.targets) record_edge(id, target);
  builder_.branch(mapped(block.condition), copies[0], copies[1]);

  for (int side = 0; side < 2; ++side) {
    const auto& arrived = builder_.function()[copies[side]].predecessors;
    if (arrived.empty() || arrived.back() != from) pending[side]->inputs.resize(recorded[side]);
  }
  // A failing block lies outside every loop, but each copy of its check needs its own.
  for (BlockId target : block.targets) {
    if (!fails_at_once(source_, target)) continue;
    const Values values = meet(target);
    if (builder_.reachable()) copy_block(target, values);
  }
}

std::optional<BlockId> sole_exit(const analysis::Analyses& analyses, LoopId id) {
  const analysis::Loop& loop = analyses.loops[id];
  std::optional<BlockId> exit;
  for (BlockId block : loop.blocks) {
    for (BlockId target : ir::live_successors(analyses.function, block)) {
      if (analyses.loops.contains(id, target) || fails_at_once(analyses.function, target)) continue;
      if (block != loop.header) return std::nullopt;
      exit = target;
    }
  }
  return exit;
}

std::optional<BlockId> dedicated_exit(const analysis::Analyses& analyses, LoopId loop) {
  const std::optional<BlockId> exit = sole_exit(analyses, loop);
  return exit && analyses.function[*exit].predecessors.size() == 1 ? exit : std::nullopt;
}

}  // namespace lanewise::opt
