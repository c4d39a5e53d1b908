#pragma once

#include <vector>

#include "analysis/prover.h"

namespace lanewise::opt {

/// The memory accesses of each loop, its children's included.
class LoopAccesses {
 public:
  explicit LoopAccesses(const analysis::Analyses& analyses);

  std::span<const ir::ValueId> of(analysis::LoopId loop) const { return loops_[loop].accesses; }
  std::span<const ir::ArrayId> written_by(analysis::LoopId loop) const { return loops_[loop].written; }
  bool writes(analysis::LoopId loop, ir::ArrayId storage) const { return loops_[loop].written.contains(storage); }
  /// Anywhere in the function.
  bool is_read(ir::ArrayId storage) const { return is_read_[storage] != 0; }
  ir::ArrayId storage_of(ir::ValueId access) const { return function_.info->arrays[function_[access].array].storage; }

 private:
  struct Summary {
    ir::Values accesses;
    ir::SmallVector<ir::ArrayId> written;
  };

  const ir::Function& function_;
  ir::Table<analysis::LoopId, Summary> loops_;
  ir::Table<ir::ArrayId, std::uint8_t> is_read_;
};

/// Whether an access is a load or store of one element, without a mask.
bool is_plain_access(const ir::Inst& inst);

/// How much `index` grows in each iteration of `loop`, if that is a constant.
std::optional<std::int64_t> constant_stride(const analysis::Analyses& analyses, ir::ValueId index,
                                            analysis::LoopId loop);

/// Elements that a loop stores, and whose addresses do not change in it, so that they can live in registers.
struct PromotedElement {
  ir::Values accesses;
};
std::vector<PromotedElement> find_promotions(const analysis::Analyses& analyses, const analysis::Prover& prover,
                                             const LoopAccesses& accesses, analysis::LoopId loop);

/// A load of what `store` wrote a few iterations earlier.
struct ForwardedLoad {
  ir::ValueId load;
  ir::ValueId store;
  int distance;
};
ir::SmallVector<ForwardedLoad> find_forwarded_loads(const analysis::Analyses& analyses, const LoopAccesses& accesses,
                                                    analysis::LoopId loop);

}  // namespace lanewise::opt
