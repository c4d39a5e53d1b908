#pragma once

#include <functional>

#include "vplan/widen/lanes.h"

namespace lanewise::vplan {

/// What a body's limits come to, as unsigned numbers.
struct Bounds {
  ValueId iterations;
  ValueId step = ValueId::none;  // The most lanes that may run side by side, if that is known only now.
};

/// `at_start` gives the value that a source phi or invariant has as the vector code starts, and none for any other.
Bounds emit_bounds(const Widening& widening, const SourceLoop& source, const std::function<ValueId(ValueId)>& at_start);

}  // namespace lanewise::vplan
