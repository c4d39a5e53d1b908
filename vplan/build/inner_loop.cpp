#include "vplan/build/inner_loop.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::ValueId;

/// The values of `inner` that the rest of the loop uses, failing blocks included.
ir::Values escaping_values(const SourceLoop& source, LoopId inner) {
  const ir::Function& function = source.function;
  ir::Values escaping;
  const auto note_use = [&](ValueId value) {
    const bool is_inside = !source.analyses.evolution.is_invariant(value, inner);
    if (is_inside && !escaping.contains(value)) escaping.push_back(value);
  };
  const auto note_uses_in = [&](ir::BlockId block) {
    for (ValueId value : function.insts_of(block)) std::ranges::for_each(function.args(value), note_use);
    if (function[block].terminator == ir::Terminator::Branch) note_use(function[block].condition);
  };
  for (ir::BlockId block : source.loop().blocks) {
    if (source.analyses.loops.contains(inner, block)) continue;
    note_uses_in(block);
    for (ir::BlockId target : function[block].successors()) {
      if (fails_at_once(function, target)) note_uses_in(target);
    }
  }
  return escaping;
}

}  // namespace

InnerLoop::InnerLoop(const SourceLoop& source, LoopId id, ir::Builder& builder)
    : shapes(source.shapes),
      id(id),
      is_divergent(shapes.is_divergent(id)),
      done(builder),
      escaping(escaping_values(source, id)) {
  for (ValueId value : escaping) latest.push_back(builder.poison(source.function[value].type));
  const analysis::Loops& loops = source.analyses.loops;
  for (ir::BlockId block : loops[id].blocks) {
    for (ir::BlockId target : source.function[block].successors()) {
      if (loops.contains(id, target) || !loops.contains(source.id, target)) continue;
      if (!leaves_together(block)) {
        implied_exit = exits.size();
        liveness_test = source.analyses.always_runs(block, id) ? block : ir::BlockId::none;
      }
      exits.push_back({block, target, loops[id].preheader, builder.boolean(false)});
    }
  }
}

ir::Values InnerLoop::outcome() const {
  ir::Values values = latest;
  for (const Edge& exit : exits) values.push_back(exit.condition);
  return values;
}

}  // namespace lanewise::vplan
