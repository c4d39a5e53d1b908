#pragma once

#include "frontend/emit/emitter.h"

namespace lanewise::frontend {

/// The counter of a `for` loop, in the plainest form that cannot wrap around.
class RangeCounter {
 public:
  /// To be made before the loop.
  RangeCounter(Emitter& emit, ValueId start, ValueId stop, ValueId step);

  /// In the header: makes the phi, which takes the `name` if it is the variable itself.
  void begin(std::int32_t name);
  /// In the header: whether the body runs.
  ValueId continues();
  /// In the body.
  ValueId value();
  /// In the latch.
  void advance();

 private:
  Emitter& emit_;
  ValueId start_;
  ValueId stop_;
  ValueId step_;
  ValueId length_ = ValueId::none;  // If set, the phi counts iterations up to this.
  ValueId phi_ = ValueId::none;
};

}  // namespace lanewise::frontend
