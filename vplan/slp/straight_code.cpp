#include "vplan/slp/straight_code.h"

#include "analysis/aliasing.h"
#include "opt/accesses.h"

namespace lanewise::vplan {

using ir::ValueId;

namespace {

bool follows_check_in(const ir::Function& function, ir::BlockId block, ir::BlockId previous) {
  const auto& predecessors = function[block].predecessors;
  if (predecessors.size() != 1 || predecessors[0] != previous) return false;
  const auto goes_on_or_fails = [&](ir::BlockId target) { return target == block || fails_at_once(function, target); };
  return std::ranges::all_of(function[previous].successors(), goes_on_or_fails);
}

}  // namespace

StraightCode::StraightCode(const analysis::Analyses& analyses, analysis::LoopId loop)
    : analyses(analyses), function(analyses.function), loop(loop) {
  int stretch = 0;
  ir::BlockId previous = ir::BlockId::none;
  for (ir::BlockId block : analyses.loops[loop].blocks) {
    if (!follows_check_in(function, block, std::exchange(previous, block))) ++stretch;
    for (ValueId value : function.insts_of(block)) {
      values.push_back(value);
      stretches_.push_back(stretch);
      if (function[value].array != ir::ArrayId::none || function[value].op == ir::Op::Call) accesses.push_back(value);
    }
  }
  if (values.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(values);
  lowest_ = ir::index_of(lowest);
  positions_.resize(ir::index_of(highest) - lowest_ + 1, -1);
  for (int position = 0; position < std::ssize(values); ++position) {
    positions_[ir::index_of(values[position]) - lowest_] = position;
  }
}

ValueId StraightCode::first_of(const ir::Values& some) const {
  return std::ranges::min(some, {}, [&](ValueId value) { return position_of(value); });
}

ValueId StraightCode::last_of(const ir::Values& some) const {
  return std::ranges::max(some, {}, [&](ValueId value) { return position_of(value); });
}

std::optional<std::int64_t> StraightCode::offset_between(ValueId a, ValueId b) const {
  if (!opt::is_plain_access(function[a]) || !opt::is_plain_access(function[b])) return std::nullopt;
  return analysis::offset_between(function, analysis::Element(function[a]), analysis::Element(function[b]));
}

}  // namespace lanewise::vplan
