#pragma once

#include <vector>

#include "analysis/shapes.h"

namespace lanewise::analysis {

/// Two accesses in a loop, one of them a write, that may touch the same element. They may be one and the same.
struct Dependence {
  enum class Kind : std::uint8_t {
    Distance,  // `second` in iteration k + distance meets `first` in iteration k, and in no other way.
    Testable,  // They meet only where the two affine `positions` are equal, which is known when the loop starts.
    Rows,      // They meet only in the same iteration, or at least |positions[0]| iterations apart.
    Unknown,
  };

  ir::ValueId first;  // In program order.
  ir::ValueId second;
  Kind kind = Kind::Unknown;
  std::int64_t distance = 0;
  std::array<ir::ValueId, 2> positions{ir::ValueId::none, ir::ValueId::none};

  bool within_iteration() const { return kind == Kind::Distance && distance == 0; }
};

/// The dependences of the loop that `shapes` describes, inner loops included. Subscripts are tested dimension by
/// dimension (Goff, Kennedy and Tseng, PLDI 1991). A `scratch` declared in the loop is private to its iteration.
/// The result holds under `Shapes::assumed_not_to_wrap`. Nothing if there are too many accesses to compare.
std::optional<std::vector<Dependence>> find_dependences(const Analyses& analyses, LoopId loop, const Shapes& shapes);

}  // namespace lanewise::analysis
