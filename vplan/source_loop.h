#pragma once

#include "analysis/shapes.h"
#include "opt/kernel.h"

namespace lanewise::vplan {

/// The scalar loop that a plan is made for, and what is known of it.
struct SourceLoop {
  SourceLoop(opt::Kernel& kernel, analysis::LoopId id)
      : kernel(kernel), analyses(kernel.analyses()), function(analyses.function), id(id), shapes(analyses, id) {}

  const analysis::Loop& loop() const { return analyses.loops[id]; }
  bool is_invariant(ir::ValueId value) const { return analyses.evolution.is_invariant(value, id); }
  ir::Values phis() const { return phis_of(function, loop().header); }

  opt::Kernel& kernel;
  const analysis::Analyses& analyses;
  const ir::Function& function;
  analysis::LoopId id;
  analysis::Shapes shapes;  // Across this loop's iterations.
};

}  // namespace lanewise::vplan
