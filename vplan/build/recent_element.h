#pragma once

#include "ir/builder.h"

namespace lanewise::vplan {

/// What the body knows of the element that the latest accesses to one array all named.
///
/// Once branches are masks, the accesses of their arms follow each other in one block. A load then takes what was just
/// stored by a select, and a run of stores becomes its last:
///
///     old = load x[i]                              old = load x[i]
///     store x[i], a under m                        now = select m, a, old
///     now = load x[i]                        ->    store x[i], now + 1
///     store x[i], now + 1
class RecentElement {
 public:
  /// Forgets all, unless `access` names the same element, in the same block.
  void move_to(const ir::Inst& access, ir::BlockId block);

  bool is_known_in(ir::ValueId mask, const ir::Builder& builder) const;
  ir::ValueId value() const { return value_; }

  /// Drops the store before, and widens the value and the mask of the one about to be written to stand for both.
  void absorb_earlier_store(ir::ValueId& stored, ir::ValueId& mask, ir::Builder& builder);
  void note_store(ir::ValueId store, ir::ValueId mask, ir::Builder& builder);
  /// Gives the element's value, which is right even if the store before is dropped.
  ir::ValueId note_load(ir::ValueId load, ir::ValueId mask, ir::Builder& builder);

 private:
  void learn(ir::ValueId value, ir::ValueId mask, ir::Builder& builder);

  ir::BlockId block_ = ir::BlockId::none;
  ir::ValueId base_ = ir::ValueId::none;
  ir::ValueId index_ = ir::ValueId::none;
  ir::ValueId value_ = ir::ValueId::none;
  ir::ValueId known_ = ir::ValueId::none;  // The lanes in which `value_` is right.
  ir::ValueId store_ = ir::ValueId::none;
  ir::ValueId store_mask_ = ir::ValueId::none;
};

}  // namespace lanewise::vplan
