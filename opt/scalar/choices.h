#pragma once

#include "analysis/analyses.h"

namespace lanewise::opt {

/// How a header phi's next value is chosen, by selects and by the phis of joins, from its own and others.
///
///     best = phi(0, next)
///     next = select(is_better, i, best)         one link, and the offer `i`
struct Choices {
  /// A value that the phi may take, and a block that runs whenever it does.
  struct Offer {
    ir::ValueId value;
    ir::BlockId block;
  };

  ir::Values links;  // Each after those that it chooses from.
  ir::SmallVector<Offer> offers;
};

/// Empty unless the phi may keep its value, or if there are many links.
Choices choices_of(const analysis::Analyses& analyses, ir::ValueId phi);

/// The operands of a link that it chooses from.
std::span<const ir::ValueId> alternatives_of(const ir::Function& function, ir::ValueId link);

}  // namespace lanewise::opt
