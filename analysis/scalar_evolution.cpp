#include "analysis/scalar_evolution.h"

namespace lanewise::analysis {

using ir::Op;
using ir::ValueId;

namespace {

// Past this many operations the rest of an expression stays an atom, which bounds both time and stack.
constexpr int kExpansionBudget = 40;

std::int64_t wrapping_product(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

class Expansion {
 public:
  explicit Expansion(const ir::Function& function) : function_(function) {}

  void expand(ValueId value, std::int64_t scale, Polynomial& sum) {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::Const) {
      sum.add(wrapping_product(inst.imm, scale));
      return;
    }
    switch (--budget_ < 0 ? Op::Poison : inst.op) {
      case Op::Add:
      case Op::Sub:
        expand(inst.args[0], scale, sum);
        expand(inst.args[1], inst.op == Op::Add ? scale : wrapping_product(scale, -1), sum);
        return;
      case Op::Narrow: expand(inst.args[0], scale, sum); return;
      case Op::Mul:
        if (expand_product(inst.args[0], inst.args[1], scale, sum)) return;
        break;
      case Op::Shl:
        if (const auto count = function_.constant(inst.args[1])) {
          expand(inst.args[0], wrapping_product(scale, std::int64_t{1} << (*count & (inst.type.bits() - 1))), sum);
          return;
        }
        break;
      case Op::Subscript:
        if (!expand_product(inst.args[1], inst.args[2], scale, sum)) break;
        expand(inst.args[0], scale, sum);
        return;
      default: break;
    }
    sum.add(Polynomial::atom(value), scale);
  }

 private:
  bool expand_product(ValueId a, ValueId b, std::int64_t scale, Polynomial& sum) {
    if (const auto factor = function_.constant(b)) {
      expand(a, wrapping_product(scale, *factor), sum);
      return true;
    }
    Polynomial left;
    Polynomial right;
    expand(a, 1, left);
    expand(b, 1, right);
    const auto product = multiply(left, right);
    if (product) sum.add(*product, scale);
    return product.has_value();
  }

  const ir::Function& function_;
  int budget_ = kExpansionBudget;
};

}  // namespace

Polynomial polynomial_of(const ir::Function& function, ValueId value) {
  Polynomial sum;
  Expansion(function).expand(value, 1, sum);
  sum.wrapped = false;  // Whatever its coefficients went through, the sum is right modulo 2^64.
  return sum;
}

bool ScalarEvolution::is_invariant(const Polynomial& polynomial, LoopId loop) const {
  for (const Term& term : polynomial.terms) {
    for (ValueId factor : term.factors) {
      if (factor != ValueId::none && !is_invariant(factor, loop)) return false;
    }
  }
  return true;
}

LoopId ScalarEvolution::carrier(ValueId value) const {
  const ir::Inst& inst = function_[value];
  const LoopId loop = inst.op == Op::Phi ? loops_.innermost(inst.block) : LoopId::none;
  return loop != LoopId::none && loops_[loop].header == inst.block ? loop : LoopId::none;
}

std::optional<Induction> ScalarEvolution::induction(ValueId value) const {
  const ir::Inst& phi = function_[value];
  const LoopId loop = carrier(value);
  if (loop == LoopId::none || !phi.type.is_integer()) return std::nullopt;

  const ir::Inst& next = function_[phi.args[1]];
  if (next.op == Op::Add && next.args[0] == value && function_.constant(next.args[1])) {
    return Induction{phi.args[0], {function_[next.args[1]].imm}};
  }
  Polynomial step = polynomial(phi.args[1]) - Polynomial::atom(value);
  step.constant = ir::canonical(phi.type, step.constant);
  if (!is_invariant(step, loop)) return std::nullopt;
  return Induction{phi.args[0], std::move(step)};
}

std::optional<Guard> ScalarEvolution::guard(LoopId loop) const {
  const ir::Block& header = function_[loops_[loop].header];
  if (header.terminator != ir::Terminator::Branch) return std::nullopt;
  const bool stays_if_true = loops_.contains(loop, header.targets[0]);
  const ir::Inst& test = function_[header.condition];
  const bool is_signed = test.op == Op::SLt || test.op == Op::SLe;
  if (stays_if_true == loops_.contains(loop, header.targets[1])) return std::nullopt;
  if (!is_signed && test.op != Op::ULt && test.op != Op::ULe) return std::nullopt;

  const ValueId lower = test.args[stays_if_true ? 0 : 1];
  const ValueId upper = test.args[stays_if_true ? 1 : 0];
  const bool inclusive = (test.op == Op::SLe || test.op == Op::ULe) == stays_if_true;
  const bool ascends = is_invariant(upper, loop);
  const ValueId counter = ascends ? lower : upper;
  const ValueId bound = ascends ? upper : lower;
  if (carrier(counter) != loop || !is_invariant(bound, loop)) return std::nullopt;

  const auto evolution = induction(counter);
  const std::int64_t step = evolution ? evolution->step.as_constant().value_or(0) : 0;
  if (step == 0 || step == INT64_MIN || (step > 0) != ascends) return std::nullopt;
  return Guard{counter, evolution->start, bound, step, is_signed, inclusive};
}

}  // namespace lanewise::analysis
