#pragma once

#include "vplan/recipes/masks.h"

/// What the compressing stores share. They take (base, index, written, value, then a value and a mask for each further
/// slot). `written` counts the elements that the loop has stored so far, and `imm` is 1 to go up from the index or -1
/// to go down. Several slots are padded to a power of two and interleaved, as the fields of a record would be:
///
///     slot 0    a b c d          offers    a A b B    c C d D
///     slot 1    A B C D
namespace lanewise::vplan {

int slots_of(const Recipe& store);
int padded_slots_of(const Recipe& store);
RecipeId mask_of_slot(const Recipe& store, int slot);

/// A vector of elements in the order in which they are offered, and those of them that are kept.
struct Offer {
  ir::ValueId values;
  ir::ValueId kept = ir::ValueId::none;
};
using Offers = ir::SmallVector<Offer, 8>;

Offers offers_of(Step& step, const Recipe& store, bool with_masks);
/// Gives their number.
int price_offers(Bill& bill, const Recipe& store, bool with_masks);

}  // namespace lanewise::vplan
