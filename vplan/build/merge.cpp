#include "vplan/build/merge.h"

#include <tuple>

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr std::size_t kMostCompared = 16;

/// What `sum` adds to `base`, or none if it is not `base` and some additions.
ValueId increment(ir::Builder& builder, ValueId sum, ValueId base, int depth) {
  const ir::Inst inst = builder[sum];
  if (sum == base) return builder.constant(inst.type, 0);
  if (depth == 0 || (inst.op != Op::Add && inst.op != Op::Sub)) return ValueId::none;
  for (int side = 0; side < (inst.op == Op::Add ? 2 : 1); ++side) {
    const ValueId rest = increment(builder, inst.args[side], base, depth - 1);
    if (rest != ValueId::none) return builder.binary(inst.op, rest, inst.args[1 - side]);
  }
  return ValueId::none;
}

/// `condition` without those of its terms that are among the `facts`.
ValueId given(ir::Builder& builder, const Values& facts, ValueId condition, int depth) {
  if (facts.contains(condition)) return builder.boolean(true);
  const ir::Inst inst = builder[condition];
  if (inst.op != Op::And || depth == 0) return condition;
  const ValueId left = given(builder, facts, inst.args[0], depth - 1);
  return builder.binary(Op::And, left, given(builder, facts, inst.args[1], depth - 1));
}

/// As in a chain of `else if`, a condition need not say that the earlier ones failed.
ValueId first_that_holds(ir::Builder& builder, const Values& conditions, const Values& inputs) {
  constexpr int kDeepest = 5;
  Values tests;
  Values failed;
  for (ValueId condition : conditions) {
    tests.push_back(given(builder, failed, condition, kDeepest));
    failed.push_back(builder.unary(Op::Not, tests.back()));
  }
  ValueId value = inputs.back();
  for (std::size_t k = inputs.size() - 1; k-- > 0;) value = blend(builder, tests[k], inputs[k], value);
  return value;
}

}  // namespace

ValueId blend(ir::Builder& builder, ValueId condition, ValueId chosen, ValueId other) {
  constexpr int kLongestChain = 3;
  const ir::Type type = builder.type_of(chosen);
  ValueId base = chosen;
  for (int step = 0; step < kLongestChain && type.is_integer() && builder[base].op != Op::Const; ++step) {
    const ValueId otherwise = increment(builder, other, base, kLongestChain);
    if (otherwise != ValueId::none && chosen != other && builder.loop_depth_of(base) > 0) {
      const ValueId amount = increment(builder, chosen, base, kLongestChain);
      return builder.binary(Op::Add, base, builder.select(condition, amount, otherwise));
    }
    if (builder[base].op != Op::Add && builder[base].op != Op::Sub) break;
    base = builder[base].args[0];
  }
  return builder.select(condition, chosen, other);
}

ValueId merge(ir::Builder& builder, const Values& conditions, const Values& inputs) {
  if (inputs.empty()) return ValueId::none;
  // The input that most edges bring needs no condition; of equals, the oldest, which is what a branch left alone.
  const auto rank = [&](ValueId input) {
    const bool is_constant = builder[input].op == Op::Const;
    return std::tuple(std::ranges::count(inputs, input), !is_constant, ~ir::index_of(input));
  };
  const bool are_few = inputs.size() <= kMostCompared;
  const ValueId common = are_few ? *std::ranges::max_element(inputs, {}, rank) : inputs.back();
  // A carried value stays innermost, where the patterns of reductions look for it.
  if (are_few && inputs.size() > 2 && std::ranges::count(inputs, common) == 1 && builder[common].op != Op::Phi)
    return first_that_holds(builder, conditions, inputs);

  ValueId value = common;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (inputs[k] != common) value = blend(builder, conditions[k], inputs[k], value);
  }
  return value;
}

}  // namespace lanewise::vplan
