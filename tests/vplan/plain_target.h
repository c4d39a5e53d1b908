#pragma once

#include "vplan/target.h"

namespace lanewise::vplan {

/// A CPU that does everything in one cycle, so that tests of the planner do not change with a table of costs.
class PlainTarget final : public Target {
 public:
  PlainTarget() {
    name = "plain";
    vector_bytes = 32;
    vector_registers = 32;
    mask_registers = 8;
    cache_bytes = std::int64_t{1} << 30;
  }

  bool supports(const Operation& /*operation*/) const override { return true; }
  Cost cost(const Operation& /*operation*/) const override { return {1, 1}; }
};

}  // namespace lanewise::vplan
