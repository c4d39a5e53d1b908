#include "opt/scalar/known_elements.h"

namespace lanewise::opt {

using analysis::Element;
using ir::ValueId;

namespace {

// Keeps each lookup short, however long the kernel.
constexpr std::size_t kMostElements = 64;

}  // namespace

ValueId KnownElements::find(const ir::Inst& load) const {
  for (const Known& known : known_) {
    const bool is_same = known.element.index == load.args[1] && known.base == load.args[0];
    if (is_same && builder_.type_of(known.value) == load.type && builder_.dominates(known.block, builder_.current())) {
      return known.value;
    }
  }
  return ValueId::none;
}

void KnownElements::remember(const ir::Inst& access, ValueId value, ir::BlockId block) {
  if (known_.size() == kMostElements) known_.erase(known_.begin(), known_.begin() + kMostElements / 2);
  known_.push_back({Element(access), access.args[0], value, block});
}

void KnownElements::overwrite(const ir::Inst& write) {
  std::erase_if(known_,
                [&](const Known& known) { return may_alias(builder_.function(), known.element, Element(write)); });
}

void KnownElements::forget(ir::ArrayId storage) {
  const auto& arrays = builder_.function().info->arrays;
  std::erase_if(known_, [&](const Known& known) { return arrays[known.element.array].storage == storage; });
}

}  // namespace lanewise::opt
