#pragma once

#include "vplan/target.h"

namespace lanewise::vplan {

/// The work of one iteration or step, by what it keeps busy, in cycles.
struct Work {
  float arithmetic = 0;
  float division = 0;
  float reads = 0;
  float writes = 0;
  float instructions = 0;  // A count.
  float stalls = 0;        // In which nothing else runs, as after a mispredicted branch.

  void add(ir::Op op, Cost cost, float count);
  void add(const Work& other, float count);
  /// How long it takes if no instruction waits for another.
  float cycles(const Target& target) const;
};

}  // namespace lanewise::vplan
