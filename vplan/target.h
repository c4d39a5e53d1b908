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

/// How a CPU runs instructions side by side, and what it costs in cycles when it cannot.
struct Pipeline {
  float issue_width = 4;         // Instructions per cycle.
  float scheduler_entries = 64;  // Instructions that can wait for their operands at once.
  float misprediction = 16;
  float forwarding = 10;         // From a vector store to the result of a load of the same bytes.
  float failed_forwarding = 20;  // The same, where the load spans several stores and must wait for them.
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
  std::int64_t cache_bytes = 0;  // Of the last level, past which stores should stream.
  std::int64_t l1_bytes = 32 << 10;
  std::int64_t l2_bytes = 512 << 10;
  Pipeline pipeline;
};

}  // namespace lanewise::vplan
