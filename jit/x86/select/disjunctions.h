#pragma once

#include <unordered_map>

#include "ir/function.h"
#include "jit/x86/select/arithmetic.h"

namespace lanewise::jit {

/// Selects the `or` of masks, merging integer comparisons that share a bound:
///
///     a < t | b < t    is  min(a, b) < t
///     a == 0 | b == 0  is  umin(a, b) == 0
///
/// Each mask is remembered as a few terms, so the merge repeats up a tree of `or`s. An unrolled search for
/// `x < low || x > high` ends with two comparisons, however many vectors it reads. `combine` removes the others.
class Disjunctions {
 public:
  struct Operand {
    ir::ValueId id;
    Mask mask;
    bool is_private;  // Nothing but this `or` needs it, so merging saves its instructions.
  };

  explicit Disjunctions(Builder& builder) : builder_(builder) {}

  /// Selects the comparison `id` of two vectors of `type`.
  Mask compare(ir::ValueId id, Op op, Type type, Value x, Value y);
  /// Selects `id`, the `or` of two masks.
  Mask either(ir::ValueId id, const Operand& a, const Operand& b);

 private:
  struct Term {
    Mask mask;
    Op op = Op::Poison;  // A comparison of `operands`, or else any mask.
    Type type;
    std::array<Value, 2> operands{};
  };
  using Terms = ir::SmallVector<Term, 2>;

  Terms terms_of(const Operand& operand) const;
  bool merge(Term& term, const Term& other);

  Builder& builder_;
  std::unordered_map<ir::ValueId, Terms> terms_;
};

}  // namespace lanewise::jit
