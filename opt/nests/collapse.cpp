#include "opt/nests/collapse.h"

#include <algorithm>

#include "opt/copier.h"

namespace lanewise::opt {
namespace {

using ir::Op;

class CollapseTest {
 public:
  CollapseTest(const analysis::Analyses& analyses, LoopId outer)
      : analyses_(analyses),
        function_(analyses.function),
        outer_(outer),
        inner_(analyses.loops[outer].children[0]),
        rows_(*analyses.evolution.guard(outer)),
        columns_(*analyses.evolution.guard(inner_)) {}

  bool run(const ir::Values& values) {
    if (!counts_an_extent(rows_) || !counts_an_extent(columns_) || !passes_phis_through()) return false;
    for (BlockId block : analyses_.loops[outer_].blocks) {
      const bool is_own = analyses_.loops.innermost(block) == outer_ && block != analyses_.loops[outer_].header;
      if (function_[block].terminator == ir::Terminator::Branch && (is_own || fails(block))) return false;
    }
    return std::ranges::all_of(values, [&](ValueId value) { return allows(value); }) && depth_ > 0;
  }

 private:
  bool counts_an_extent(const analysis::Guard& guard) const {
    return guard.step == 1 && !guard.inclusive && function_[guard.counter].type == ir::kI64 &&
           function_.constant(guard.start) == 0 && analyses_.evolution.is_invariant(guard.bound, outer_) &&
           analyses_.ranges[guard.bound].within({0, ir::kMaxExtent});
  }

  bool fails(BlockId block) const {
    const auto is_failing = [&](BlockId target) { return function_[target].terminator == ir::Terminator::Fail; };
    return std::ranges::any_of(function_[block].successors(), is_failing);
  }

  /// Whether each row takes up the carried values where the last one left them.
  bool passes_phis_through() const {
    const ir::Values inner_phis = phis_of(function_, analyses_.loops[inner_].header);
    const auto passes = [&](ValueId phi) {
      const ValueId from = function_[phi].args[0];
      return phi == columns_.counter || (analyses_.evolution.carrier(from) == outer_ && function_[from].args[1] == phi);
    };
    return std::ranges::all_of(inner_phis, passes) &&
           phis_of(function_, analyses_.loops[outer_].header).size() == inner_phis.size();
  }

  bool is_row(ValueId value) const {
    return function_[value].op == Op::Subscript && function_[value].args[1] == rows_.counter;
  }

  /// A link by the column, after one by the row. All must be in the same dimension, or their chains could not be
  /// paired.
  bool is_element_of_dense_rows(const ir::Inst& link) {
    if (link.op != Op::Subscript || !is_row(link.args[0]) || link.args[1] != columns_.counter) return false;
    const ir::Inst& row = function_[link.args[0]];
    int depth = 0;
    for (const ir::Inst* chain = &row; chain->op == Op::Subscript; chain = &function_[chain->args[0]]) ++depth;
    const std::int64_t stride = function_.constant(link.args[2]).value_or(0);
    analysis::Polynomial gap = analyses_.evolution.polynomial(row.args[2]);
    gap.add(analyses_.evolution.polynomial(columns_.bound), -stride);
    const int earlier = std::exchange(depth_, depth);
    return stride > 0 && gap.as_constant() == 0 && link.args[3] == columns_.bound && row.args[3] == rows_.bound &&
           analyses_.evolution.is_invariant(row.args[0], outer_) && (earlier == 0 || earlier == depth);
  }

  bool is_counting(ValueId value) const {
    return std::ranges::any_of(std::array{rows_.counter, columns_.counter}, [&](ValueId counter) {
      const ir::Inst& phi = function_[counter];
      return value == counter || value == phi.args[1] || value == function_[phi.block].condition;
    });
  }

  bool allows(ValueId value) {
    const ir::Inst& inst = function_[value];
    if (is_counting(value) || is_row(value) || is_element_of_dense_rows(inst)) return true;
    if (analyses_.evolution.carrier(value) == outer_) return true;
    if (analyses_.loops.innermost(inst.block) == outer_) return false;

    const bool is_carried = analyses_.evolution.carrier(value) == inner_;
    const auto tells_position = [&](ValueId arg) {
      return is_counting(arg) || is_row(arg) || analyses_.evolution.carrier(arg) == outer_;
    };
    return std::ranges::none_of(function_.args(inst).subspan(is_carried ? 1 : 0), tells_position);
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId outer_;
  LoopId inner_;
  analysis::Guard rows_;
  analysis::Guard columns_;
  int depth_ = 0;
};

}  // namespace

bool can_collapse(const analysis::Analyses& analyses, LoopId outer, const ir::Values& values) {
  return CollapseTest(analyses, outer).run(values);
}

}  // namespace lanewise::opt
