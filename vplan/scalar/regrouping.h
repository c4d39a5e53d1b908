#pragma once

#include <vector>

#include "vplan/execute/emitter.h"

/// Where each iteration waits for the last, a run of like operations is regrouped so that the late operand comes last.
///
///     left = max(max(left - gap, above), diagonal)    =>    left = max(left - gap, max(above, diagonal))
///     y = x - a1 * y1 - a2 * y2                       =>    y = (x - a2 * y2) - a1 * y1        only if `fast`
namespace lanewise::vplan {

/// An associative operation, or a subtraction, of which just one operand is late.
struct Regrouped {
  ir::ValueId value;
  int late_side;
  int inner = -1;  // The place in the list of that operand, if it belongs to the same run.
};

/// `late` lists, in order, all that depends on the header phi that comes first in it. Empty if no run can be shortened.
std::vector<Regrouped> find_runs(const ir::Function& function, std::span<const ir::ValueId> late);

class RunWriter {
 public:
  /// Writes `runs[place]`, of which `inst` is the copy.
  ir::ValueId write(Emitter& out, std::span<const Regrouped> runs, std::size_t place, const ir::Inst& inst);

 private:
  struct Term {
    ir::ValueId value;
    bool is_negated;
  };
  /// A value is these two combined.
  struct Halves {
    Term early;
    Term late;
  };

  static Term combine(Emitter& out, ir::Inst like, Term a, Term b);

  std::vector<Halves> halves_;  // By place.
};

}  // namespace lanewise::vplan
