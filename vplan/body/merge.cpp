#include "vplan/body/merge.h"

#include <tuple>

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr std::size_t kMostCompared = 16;

/// `condition` without those of its terms that are among the `facts`.
ValueId given(ir::Builder& builder, const Values& facts, ValueId condition, int depth) {
  if (facts.contains(condition)) return builder.boolean(true);
  const ir::Inst inst = builder[condition];
  if (inst.op != Op::And || depth == 0) return condition;
  const ValueId left = given(builder, facts, inst.args[0], depth - 1);
  return builder.binary(Op::And, left, given(builder, facts, inst.args[1], depth - 1));
}

/// As in a chain of `else if`, a condition need not say that the earlier ones failed.
ValueId first_that_holds(Translator& translator, ir::Builder& builder, const Values& conditions, const Values& inputs) {
  constexpr int kDeepest = 5;
  Values tests;
  Values failed;
  for (ValueId condition : conditions) {
    tests.push_back(given(builder, failed, condition, kDeepest));
    failed.push_back(builder.unary(Op::Not, tests.back()));
  }
  ValueId value = inputs.back();
  for (std::size_t k = inputs.size() - 1; k-- > 0;) value = translator.blend(tests[k], inputs[k], value);
  return value;
}

}  // namespace

ValueId merge(Translator& translator, ir::Builder& builder, const Values& conditions, const Values& inputs) {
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
    return first_that_holds(translator, builder, conditions, inputs);

  ValueId value = common;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (inputs[k] != common) value = translator.blend(conditions[k], inputs[k], value);
  }
  return value;
}

}  // namespace lanewise::vplan
