#pragma once

#include <functional>

#include "analysis/analyses.h"
#include "vplan/target.h"

namespace lanewise::vplan {

inline constexpr float kMispredictionCycles = 16;

/// The work of one iteration, by what it keeps busy.
struct Work {
  float arithmetic = 0;
  float division = 0;
  float reads = 0;
  float writes = 0;
  float instructions = 0;
  float serial = 0;  // Cycles that nothing overlaps.

  void add(ir::Op op, Cost cost, float count);
  float cycles(const Target& target) const;
};

Cost cost_of(const ir::Function& function, const ir::Inst& inst, int lanes, const Target& target);

/// The part of its loop's iterations in which a block is assumed to run.
float share_of(const analysis::Analyses& analyses, ir::BlockId block);

/// The longest way from one of `phis` round to the next iteration.
float carried_latency(const analysis::Analyses& analyses, analysis::LoopId loop, const ir::Values& phis,
                      const std::function<float(ir::ValueId)>& latency);

/// The cycles of one scalar iteration, without those of its inner loops.
float scalar_cycles(const analysis::Analyses& analyses, analysis::LoopId loop, const Target& target);

}  // namespace lanewise::vplan
