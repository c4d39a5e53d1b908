#pragma once

#include <vector>

#include "analysis/aliasing.h"
#include "ir/builder.h"

namespace lanewise::opt {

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
  struct Known {
    analysis::Element element;
    ir::ValueId base;
    ir::ValueId value;
    ir::BlockId block;
  };

  const ir::Builder& builder_;
  std::vector<Known> known_;
};

}  // namespace lanewise::opt
