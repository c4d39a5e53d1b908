#pragma once

#include <optional>

#include "analysis/graph/loops.h"
#include "analysis/polynomial.h"
#include "ir/function.h"

namespace lanewise::analysis {

/// A header phi that grows by the same amount in every iteration, wrapping if it must.
struct Induction {
  ir::ValueId start;
  Polynomial step;
};

/// The test in a loop's header, where it compares an induction of constant step with an invariant bound that the
/// induction moves towards.
struct Guard {
  ir::ValueId counter;
  ir::ValueId start;
  ir::ValueId bound;
  std::int64_t step;
  bool is_signed;
  bool inclusive;  // The loop also runs with the counter at the bound.
};

/// `function` may be unfinished, since a phi is an atom.
Polynomial polynomial_of(const ir::Function& function, ir::ValueId value);

/// Integer values as polynomials, and how they change from one iteration to the next.
class ScalarEvolution {
 public:
  ScalarEvolution(const ir::Function& function, const Loops& loops) : function_(function), loops_(loops) {}

  const Loops& loops() const { return loops_; }
  Polynomial polynomial(ir::ValueId value) const { return polynomial_of(function_, value); }
  /// The builder hoists whatever it can, so a value is invariant when it is defined outside.
  bool is_invariant(ir::ValueId value, LoopId loop) const { return !loops_.contains(loop, function_[value].block); }
  bool is_invariant(const Polynomial& polynomial, LoopId loop) const;
  /// The loop whose header holds the phi `value`, if there is one.
  LoopId carrier(ir::ValueId value) const;
  std::optional<Induction> induction(ir::ValueId value) const;
  std::optional<Guard> guard(LoopId loop) const;

 private:
  const ir::Function& function_;
  const Loops& loops_;
};

}  // namespace lanewise::analysis
