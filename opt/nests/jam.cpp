#include "opt/nests/jam.h"

#include <map>

#include "analysis/shapes.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;
using ir::Values;

using Blocks = std::span<const BlockId>;

/// The blocks of an iteration after its header, in order. An inner loop appears as its header alone.
std::vector<BlockId> body_of(const analysis::Analyses& analyses, LoopId level) {
  std::vector<BlockId> body;
  for (BlockId block : Blocks(analyses.loops[level].blocks).subspan(1)) {
    const LoopId loop = analyses.loops.innermost(block);
    const bool is_child_header = analyses.loops[loop].parent == level && analyses.loops[loop].header == block;
    if (loop == level || is_child_header) body.push_back(block);
  }
  return body;
}

/// The first of `blocks` runs in every iteration. Gives it with those that follow it, up to the next that does.
Blocks first_section(const analysis::Analyses& analyses, LoopId level, Blocks blocks) {
  const auto always_runs = [&](BlockId block) {
    return analyses.dominators.dominates(block, analyses.loops[level].latch);
  };
  return {blocks.begin(), std::ranges::find_if(blocks.subspan(1), always_runs)};
}

bool holds_loop(const analysis::Analyses& analyses, LoopId level, Blocks section) {
  return std::ranges::any_of(section, [&](BlockId block) { return analyses.loops.innermost(block) != level; });
}

/// Which target of a check fails, or nothing for any other block.
std::optional<int> failing_side(const ir::Function& function, BlockId block) {
  if (function[block].terminator != ir::Terminator::Branch) return std::nullopt;
  for (int side = 0; side < 2; ++side) {
    if (fails_at_once(function, function[block].targets[side])) return side;
  }
  return std::nullopt;
}

class Jammer {
 public:
  Jammer(const analysis::Analyses& analyses, LoopId loop, int copies, ir::Builder& builder,
         const std::function<ValueId(ValueId)>& mapped)
      : analyses_(analyses),
        function_(analyses.function),
        loop_(loop),
        shapes_(analyses, loop),
        builder_(builder),
        outside_(mapped),
        all_{0, copies} {}

  void run(ValueId first) {
    const ir::Block& header = function_[analyses_.loops[loop_].header];
    for (int copy = 0; copy < all_.end; ++copy) {
      copies_[{header.first, copy}] = builder_.binary(Op::Add, first, copy);
    }
    copies_[{header.condition, 0}] = builder_.boolean(true);
    emit_body(loop_);
  }

 private:
  /// The iterations that are being emitted together: all, or one.
  struct Group {
    int begin;
    int end;
  };
  using Joins = std::map<BlockId, ir::Join>;

  /// Those of the group that need their own copy of `value`.
  Group distinct(ValueId value, Group group) const {
    return shapes_[value].is_uniform() ? Group{group.begin, group.begin + 1} : group;
  }

  ValueId mapped(ValueId value, int copy) {
    for (int owner : {copy, 0}) {
      if (const auto found = copies_.find({value, owner}); found != copies_.end()) return found->second;
    }
    return outside_(value);
  }

  Values mapped_args(ValueId value, int copy) {
    Values args;
    for (ValueId arg : function_.args(value)) args.push_back(mapped(arg, copy));
    return args;
  }

  void emit(ValueId value, int copy) {
    ir::Inst inst = function_[value];
    builder_.function().set_args(inst, mapped_args(value, copy));
    builder_.set_line(inst.line);
    copies_[{value, copy}] = builder_.emit(inst);
  }

  void emit_body(LoopId level) {
    const std::vector<BlockId> body = body_of(analyses_, level);
    for (Blocks rest = body; !rest.empty() && builder_.reachable();) {
      const Blocks section = first_section(analyses_, level, rest);
      rest = rest.subspan(section.size());
      emit_block(section[0], level, all_);
      if (section.size() == 1) continue;
      if (holds_loop(analyses_, level, section)) {
        emit_conditional(section, rest[0], level, all_);
      } else {
        for (int copy = 0; copy < all_.end; ++copy) emit_conditional(section, rest[0], level, {copy, copy + 1});
      }
    }
  }

  /// All of a block but its phis and the choice of a successor: an inner loop, or instructions and perhaps a check.
  void emit_block(BlockId block, LoopId level, Group group) {
    if (const LoopId loop = analyses_.loops.innermost(block); loop != level) {
      emit_loop(loop);
      return;
    }
    for (ValueId value : function_.insts_of(block)) {
      if (function_[value].op == Op::Phi) continue;
      const Group owners = distinct(value, group);
      for (int copy = owners.begin; copy < owners.end; ++copy) emit(value, copy);
    }
    if (const std::optional<int> side = failing_side(function_, block)) emit_check(function_[block], *side, group);
  }

  /// From the branch that ends the section's first block to the phis of `end`, where all its paths meet.
  void emit_conditional(Blocks section, BlockId end, LoopId level, Group group) {
    Joins joins;
    leave(section[0], level, group, joins);
    for (BlockId block : section.subspan(1)) {
      if (!enter(block, group, joins)) continue;
      emit_block(block, level, group);
      leave(block, level, group, joins);
    }
    enter(end, group, joins);
  }

  void leave(BlockId id, LoopId level, Group group, Joins& joins) {
    if (!builder_.reachable()) return;
    const ir::Block& block = function_[id];
    const auto join_at = [&](BlockId target) -> ir::Join& { return joins.try_emplace(target, builder_).first->second; };
    BlockId next = block.targets[0];
    if (const std::optional<int> side = failing_side(function_, id)) {
      next = block.targets[1 - *side];
    } else if (block.terminator == ir::Terminator::Branch) {
      const bool is_finished_loop = analyses_.loops.innermost(id) != level;
      if (!is_finished_loop) join_at(next).arrive_if(mapped(block.condition, group.begin), phi_inputs(id, next, group));
      next = block.targets[1];
    }
    if (builder_.reachable()) join_at(next).arrive(phi_inputs(id, next, group));
  }

  /// An inner loop makes its own phis.
  Values merging_phis(BlockId block) const {
    const bool is_header = analyses_.loops[analyses_.loops.innermost(block)].header == block;
    return is_header ? Values{} : phis_of(function_, block);
  }

  Values phi_inputs(BlockId from, BlockId to, Group group) {
    const auto& predecessors = function_[to].predecessors;
    const auto side = std::ranges::find(predecessors, from) - predecessors.begin();
    Values inputs;
    for (ValueId phi : merging_phis(to)) {
      for (int copy = group.begin; copy < group.end; ++copy) inputs.push_back(mapped(function_.args(phi)[side], copy));
    }
    return inputs;
  }

  /// Says whether any path leads to the block.
  bool enter(BlockId block, Group group, Joins& joins) {
    const auto join = joins.find(block);
    if (join == joins.end()) return false;
    const Values merged = join->second.start();
    if (!builder_.reachable()) return false;
    builder_.function()[builder_.current()].cold |= function_[block].cold;
    const ValueId* next = merged.begin();
    for (ValueId phi : merging_phis(block)) {
      for (int copy = group.begin; copy < group.end; ++copy) copies_[{phi, copy}] = *next++;
    }
    return true;
  }

  void emit_check(const ir::Block& block, int failing, Group group) {
    const Group owners = distinct(block.condition, group);
    for (int copy = owners.begin; copy < owners.end && builder_.reachable(); ++copy) {
      const ValueId condition = mapped(block.condition, copy);
      ir::Join passed(builder_);
      passed.arrive_if(failing == 1 ? condition : builder_.unary(Op::Not, condition), {}, /*rest_is_cold=*/true);
      for (ValueId value : function_.insts_of(block.targets[failing])) {
        if (function_[value].op == Op::Fail) {
          builder_.fail(function_[value].imm, mapped_args(value, copy));
        } else {
          emit(value, copy);
        }
      }
      passed.start();
    }
  }

  void emit_loop(LoopId loop) {
    const ir::Block& header = function_[analyses_.loops[loop].header];
    const Values phis = phis_of(function_, analyses_.loops[loop].header);
    builder_.begin_loop(header.source_loop);
    for (ValueId phi : phis) {
      for (int copy = 0; copy < distinct(phi, all_).end; ++copy) {
        copies_[{phi, copy}] = builder_.loop_phi(mapped(function_[phi].args[0], copy), function_[phi].imm);
      }
    }
    emit(header.condition, 0);
    const BlockId body = builder_.new_block();
    const BlockId exit = builder_.new_block();
    builder_.branch(mapped(header.condition, 0), body, exit);
    builder_.start(body);
    emit_body(loop);
    for (ValueId phi : phis) {
      for (int copy = 0; copy < distinct(phi, all_).end && builder_.reachable(); ++copy) {
        builder_.set_next(mapped(phi, copy), mapped(function_[phi].args[1], copy));
      }
    }
    builder_.end_loop();
    builder_.start(exit);
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId loop_;
  analysis::Shapes shapes_;
  ir::Builder& builder_;
  const std::function<ValueId(ValueId)>& outside_;
  Group all_;
  std::map<std::pair<ValueId, int>, ValueId> copies_;  // By value and iteration. Iteration 0 holds the shared ones.
};

bool has_jammable_flow(const analysis::Analyses& analyses, const analysis::Shapes& shapes, LoopId level) {
  const ir::Function& function = analyses.function;
  if (!analyses.loops.contains(level, function[analyses.loops[level].header].targets[0])) return false;
  const auto splits_iterations = [&](BlockId block) {
    const bool branches = function[block].terminator == ir::Terminator::Branch && !failing_side(function, block);
    return branches && !shapes.at(function[block].condition, block).is_uniform();
  };
  const std::vector<BlockId> body = body_of(analyses, level);
  for (Blocks rest = body; !rest.empty();) {
    const Blocks section = first_section(analyses, level, rest);
    rest = rest.subspan(section.size());
    if (section.size() > 1 && holds_loop(analyses, level, section) && std::ranges::any_of(section, splits_iterations)) {
      return false;
    }
    // What is left of a loop that never goes round.
    const bool has_lone_phi = function[section[0]].predecessors.size() == 1 && !phis_of(function, section[0]).empty();
    if (has_lone_phi) return false;
  }
  return std::ranges::all_of(analyses.loops[level].children,
                             [&](LoopId child) { return has_jammable_flow(analyses, shapes, child); });
}

}  // namespace

bool has_jammable_flow(const analysis::Analyses& analyses, LoopId loop) {
  return has_jammable_flow(analyses, analysis::Shapes(analyses, loop), loop);
}

void emit_jammed(const analysis::Analyses& analyses, LoopId loop, int copies, ValueId first, ir::Builder& builder,
                 const std::function<ValueId(ValueId)>& mapped) {
  Jammer(analyses, loop, copies, builder, mapped).run(first);
}

}  // namespace lanewise::opt
