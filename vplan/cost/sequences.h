#pragma once

#include <vector>

#include "vplan/cost/work.h"
#include "vplan/lower/lowering.h"

namespace lanewise::vplan {

/// The cost of the instructions that lowering makes of one operation.
struct Sequence {
  Work work;
  float latency = 0;
};

/// An integer division, with all that decides how it is lowered.
struct Division {
  enum class Divisor : std::uint8_t { Constant, Invariant, Varying };

  ir::Op op;
  ir::Type type;
  Divisor divisor;
  analysis::Interval dividends;
  analysis::Interval divisors;
};

/// The target's costs, extended to the operations that it does not have as they stand.
class Prices {
 public:
  explicit Prices(const Target& target) : target(target), rules(choose_lowering_rules(target)) {}

  /// Also for shuffles of masks.
  Cost cost(const Operation& operation) const;
  /// Lowers the division on trial, and adds up what that leaves inside a loop.
  Sequence of(const Division& division);

  const Target& target;
  const LoweringRules rules;

 private:
  std::vector<std::pair<Division, Sequence>> divisions_;
};

/// The operation as a target is asked about it. `operand` is the element type of its first operand.
Operation operation_of(ir::Op op, ir::Type type, ir::Type operand);

}  // namespace lanewise::vplan
