#include "vplan/recipes/behavior.h"

namespace lanewise::vplan {

/// A header phi that is not classified yet: (next).
const Behavior behaviors::kPhi{"v"};
/// Accesses that have no recipe of their own yet: (base, index) and (base, index, value).
const Behavior behaviors::kRead{"uv"};
const Behavior behaviors::kWrite{"uvv"};
/// A call that is in no replicate region yet: (address, arguments).
const Behavior behaviors::kCall{"v*"};
/// An exit whose test is not placed yet: (lanes that leave).
const Behavior behaviors::kLeave{"c"};

bool fits_signature(const Plan& plan, const Recipe& recipe, std::string_view signature) {
  const bool repeats = signature.ends_with('*');
  if (repeats) signature.remove_suffix(1);
  const std::size_t count = recipe.operands.size();
  if (repeats ? count + 1 < signature.size() : count != signature.size()) return false;

  for (std::size_t k = 0; k < count; ++k) {
    const Recipe& operand = plan[recipe.operands[k]];
    const char letter = signature[std::min(k, signature.size() - 1)];
    if (letter == 'u' && !operand.shape.is_uniform()) return false;
    if (letter == 's' && operand.varies()) return false;
    if (letter == 'c' && !operand.element.is_bool()) return false;
  }
  return true;
}

}  // namespace lanewise::vplan
