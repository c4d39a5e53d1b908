#pragma once

#include "ir/table.h"

namespace lanewise::vplan {

/// What keeps a loop, or a part of it, scalar. The values are the source function's; words come later, if asked for.
struct Obstacle {
  enum class Kind : std::uint8_t {
    None,
    Recurrence,  // `first` is a phi that no recipe computes ahead.
    FloatOrder,  // The same, where `fast` would allow it.
    Dependence,  // Between the accesses `first` and `second`.
    ExitDependsOnStore,
    ExitFromInnerLoop,
    EndlessInnerLoop,  // Lanes past an exit would run it, and it might not end.
    CallBesideCheck,   // In one inner loop, so a lane could call before an earlier one has failed.
    Allocation,
    InnerSum,
    Degenerate,  // One of its branches or inner loops folded away while it was planned.
    TooLarge,
    Unprofitable,
  };

  Kind kind = Kind::None;
  ir::ValueId first = ir::ValueId::none;
  ir::ValueId second = ir::ValueId::none;

  explicit operator bool() const { return kind != Kind::None; }
};

}  // namespace lanewise::vplan
