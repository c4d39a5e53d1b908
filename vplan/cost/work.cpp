#include "vplan/cost/work.h"

#include <algorithm>

namespace lanewise::vplan {

using ir::Op;

void Work::add(Op op, Cost cost, float count) {
  const float busy = cost.throughput * count;
  switch (op) {
    case Op::FDiv:
    case Op::Sqrt: division += busy; break;
    case Op::Load:
    case Op::Gather: reads += busy; break;
    case Op::Store:
    case Op::Scatter: writes += busy; break;
    default: arithmetic += busy; break;
  }
  instructions += op == Op::Gather || op == Op::Scatter ? 2 * busy : count;
}

void Work::add(const Work& other, float count) {
  arithmetic += count * other.arithmetic;
  division += count * other.division;
  reads += count * other.reads;
  writes += count * other.writes;
  instructions += count * other.instructions;
  stalls += count * other.stalls;
}

/// The busiest unit sets the pace. The rest of the work adds a little, since no scheduler overlaps it perfectly.
float Work::cycles(const Target& target) const {
  constexpr float kArithmeticOnOneUnit = 0.65F;  // Different kinds of arithmetic share only some of their units.
  constexpr float kInterference = 0.1F;
  constexpr float kCyclesPerInstruction = 0.04F;
  const float busiest = std::max(
      {kArithmeticOnOneUnit * arithmetic, division, reads, writes, instructions / target.pipeline.issue_width});
  return busiest + kInterference * (arithmetic + reads + writes) + kCyclesPerInstruction * instructions + stalls;
}

}  // namespace lanewise::vplan
