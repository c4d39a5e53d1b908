#pragma once

#include "analysis/analyses.h"

namespace lanewise::opt {

/// The memory accesses of each loop, its children's included.
class LoopAccesses {
 public:
  explicit LoopAccesses(const analysis::Analyses& analyses);

  std::span<const ir::ValueId> of(analysis::LoopId loop) const { return loops_[loop].accesses; }
  std::span<const ir::ArrayId> written_by(analysis::LoopId loop) const { return loops_[loop].written; }
  bool writes(analysis::LoopId loop, ir::ArrayId storage) const { return loops_[loop].written.contains(storage); }
  ir::ArrayId storage_of(ir::ValueId access) const { return function_.info->arrays[function_[access].array].storage; }

 private:
  struct Summary {
    ir::Values accesses;
    ir::SmallVector<ir::ArrayId> written;
  };

  const ir::Function& function_;
  ir::Table<analysis::LoopId, Summary> loops_;
};

/// Whether an access is a load or store of one element, without a mask.
bool is_plain_access(const ir::Inst& inst);

/// Turns a store into an unused value, for `ir::remove_dead_code` to unlink.
inline void make_dead(ir::Inst& store) {
  store = {.op = ir::Op::Poison, .type = ir::kBool, .block = store.block, .next = store.next};
}

/// How much `index` grows in each iteration of `loop`, if that is a constant. The counters of inner loops are taken to
/// stand still, though they may end elsewhere each time.
std::optional<std::int64_t> constant_stride(const analysis::Analyses& analyses, ir::ValueId index,
                                            analysis::LoopId loop);

}  // namespace lanewise::opt
