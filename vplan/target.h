#pragma once

#include <string_view>

#include "ir/ops.h"
#include "ir/type.h"

namespace lanewise::vplan {

/// In cycles.
struct Cost {
  float throughput = 0;  // The share of its busiest unit, when many run at once.
  float latency = 0;
};

/// An operation as the planner asks about it.
struct Operation {
  ir::Op op;
  ir::Type type;          // Of the result; of the value for a store or scatter; of the mask for `any` and `mask_bits`.
  ir::Type operand = {};  // Of the source for conversions and comparisons; of the indices for gathers and scatters.
  bool masked = false;
};

/// All that the planner knows of a CPU.
///
/// Every scalar operation is supported. On vectors of up to `vector_bytes`, so is every operation but these, which
/// the planner must ask about: integer division and remainder, masked accesses, gathers, scatters, `lookup`,
/// `compress`, `expand`, `rough_rsqrt` and `dot_bytes`.
class Target {
 public:
  virtual ~Target() = default;
  virtual bool supports(const Operation& operation) const = 0;
  virtual Cost cost(const Operation& operation) const = 0;

  std::string_view name;
  bool vectorizes = true;
  int vector_bytes = 0;
  int vector_registers = 0;
  int mask_registers = 0;        // 0 where masks take vector registers.
  float issue_width = 0;         // Instructions per cycle.
  std::int64_t cache_bytes = 0;  // Of the last level, past which stores should stream.
};

}  // namespace lanewise::vplan
