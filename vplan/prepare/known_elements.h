#pragma once

#include "ir/builder.h"

namespace lanewise::vplan {

/// The values that recent loads and stores, in the function being built, show elements to have.
class KnownElements {
 public:
  explicit KnownElements(const ir::Builder& builder) : builder_(builder) {}

  /// What `load` would read in the current block, or none.
  ir::ValueId find(const ir::Inst& load) const;
  /// Notes that the element of `access` holds `value` wherever `block` dominates.
  void remember(const ir::Inst& access, ir::ValueId value, ir::BlockId block);
  /// Forgets whatever `write` may change.
  void overwrite(const ir::Inst& write);
  void forget(ir::ArrayId storage);

 private:
  struct Element {
    ir::ArrayId storage;
    ir::ValueId base;
    ir::ValueId index;
    ir::ValueId value;
    ir::BlockId block;
  };

  bool differ(ir::ValueId a, ir::ValueId b) const;

  const ir::Builder& builder_;
  ir::SmallVector<Element, 16> elements_;
};

}  // namespace lanewise::vplan
