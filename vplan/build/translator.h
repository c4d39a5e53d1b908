#pragma once

#include "ir/builder.h"
#include "ir/sparse_table.h"
#include "vplan/build/body.h"
#include "vplan/build/recent_element.h"

namespace lanewise::vplan {

/// Writes the instructions of a source loop into its body, under masks that the caller works out.
class Translator {
 public:
  Translator(const SourceLoop& source, Body& body, ir::Builder& builder);

  /// The body's value for a source value. An invariant becomes an argument.
  ir::ValueId mapped(ir::ValueId value);
  void bind(ir::ValueId value, ir::ValueId copy) { copies_[value] = copy; }
  Obstacle translate(ir::ValueId value, ir::ValueId mask, bool is_nested);
  /// Fails as the block `failing` does, in lanes of `mask` where `condition` is false.
  Obstacle require(ir::ValueId condition, ir::ValueId mask, ir::BlockId failing);

  /// A value on which the lanes of `mask` agree, as a uniform one.
  ir::ValueId agreed(ir::ValueId value, ir::ValueId mask);
  ir::ValueId any_lane(ir::ValueId mask);
  /// The mask, but false in the idle lanes past the end of the loop.
  ir::ValueId active(ir::ValueId mask);

 private:
  void access(ir::ValueId value, ir::Inst inst, ir::ValueId mask, bool is_nested);
  ir::ValueId earlier_load_like(const ir::Inst& load) const;
  bool is_safe_in_inner_loop(ir::ValueId access) const;
  bool ignores_masks(ir::ValueId value, int depth) const;
  bool is_speculable(ir::ValueId index) const;
  bool excludes_idle_lanes(ir::ValueId mask) const;
  ir::ValueId conversion(ir::ValueId value, ir::Inst inst);

  const SourceLoop& source_;
  const ir::Function& function_;
  Body& body_;
  ir::Builder& builder_;
  ir::SparseTable<ir::ValueId, ir::ValueId> copies_;
  ir::SparseTable<ir::ArrayId, RecentElement> recent_;  // By storage.
  ir::Values steady_loads_;                             // Without a mask, of arrays that the loop only reads.
};

}  // namespace lanewise::vplan
