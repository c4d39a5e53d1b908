#pragma once

#include <span>

#include "ir/function.h"
#include "jit/select/flow.h"

namespace lanewise::jit {

using ir::ValueId;

/// How the reachable code uses each value, surveyed before anything is selected.
class Uses {
 public:
  struct Use {
    bool is_needed = false;  // In a register: as more than a condition.
    bool is_shared = false;  // By several operands.
    bool feeds_phi = false;
    bool feeds_or = false;
  };

  Uses(const ir::Function& function, std::span<const BlockSource> blocks);

  Use operator[](ValueId id) const { return uses_[id]; }
  /// Whether a `result` overwrites that slot of the frame.
  bool writes_slot(std::int64_t slot) const { return written_slots_.contains(slot); }
  std::size_t instruction_count() const { return instruction_count_; }

 private:
  ir::Table<ValueId, Use> uses_;
  ir::SmallVector<std::int64_t, 8> written_slots_;
  std::size_t instruction_count_ = 0;
};

}  // namespace lanewise::jit
