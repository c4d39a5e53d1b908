#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

/// The variables that a branch or a loop assigns, which its merges and phis carry. The tree shows them beforehand, so
/// no other variable gets a phi.
class Carried {
 public:
  Carried(Context& context, const Stmt& stmt);

  std::span<const std::int32_t> names() const { return names_; }
  Values values() const;
  void set_values(std::span<const ValueId> values) const;
  /// Goes on at `merge`, with the variables as its paths bring them.
  void start(Merge& merge) const;

 private:
  Context& context_;
  ir::SmallVector<Binding*, 4> slots_;
  ir::SmallVector<std::int32_t, 4> names_;
};

}  // namespace lanewise::frontend
