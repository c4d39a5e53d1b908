#pragma once

#include "analysis/analyses.h"

namespace lanewise::vplan {

/// The instructions of an innermost loop, in order. They fall into *stretches*: blocks that follow one another with
/// only checks in between, so that all of a stretch runs unless the call fails.
class StraightCode {
 public:
  StraightCode(const analysis::Analyses& analyses, analysis::LoopId loop);

  /// Where a value is among `values`, or -1 if the loop does not compute it.
  int position_of(ir::ValueId value) const {
    const std::uint32_t offset = ir::index_of(value) - lowest_;
    return offset < positions_.size() ? positions_[offset] : -1;
  }
  bool contains(ir::ValueId value) const { return position_of(value) >= 0; }
  bool precedes(ir::ValueId a, ir::ValueId b) const { return position_of(a) < position_of(b); }
  bool in_one_stretch(ir::ValueId a, ir::ValueId b) const {
    return contains(a) && contains(b) && stretches_[position_of(a)] == stretches_[position_of(b)];
  }
  ir::ValueId first_of(const ir::Values& some) const;
  ir::ValueId last_of(const ir::Values& some) const;

  /// How many elements one plain access lies past another, if that is a constant.
  std::optional<std::int64_t> offset_between(ir::ValueId a, ir::ValueId b) const;

  const analysis::Analyses& analyses;
  const ir::Function& function;
  analysis::LoopId loop;
  std::vector<ir::ValueId> values;
  ir::Values accesses;  // And calls.

 private:
  std::vector<int> stretches_;  // By position.
  std::vector<int> positions_;  // By value, from the lowest.
  std::uint32_t lowest_ = 0;
};

}  // namespace lanewise::vplan
