#pragma once

#include "vplan/recipes/masks.h"

namespace lanewise::vplan {

/// For the `vector`-th register of an interleave group: the elements of active lanes' records. None in a whole step.
ir::ValueId covered(Step& step, const Recipe& group, int vector);
/// Loading or storing all the registers of a group, under those masks.
void price_whole_vectors(Bill& bill, const Recipe& group);

/// Whether a store's records of narrow fields are each one lane of 32 or 64 bits, which any target can mask.
inline bool masks_whole_records(ir::Type element, int fields) {
  return element.bits() < 32 && (element.bits() * fields == 32 || element.bits() * fields == 64);
}
inline bool masks_whole_records(const Recipe& group) {
  return group.kind == RecipeKind::InterleavedStore && group.is_masked() && group.imm + 1 == 1 << group.fields &&
         masks_whole_records(group.element, group.fields);
}

}  // namespace lanewise::vplan
