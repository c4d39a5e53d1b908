#include "vplan/recipes/offers.h"

#include <bit>

#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

namespace {

constexpr std::size_t kFirstSlot = 3;

RecipeId value_of_slot(const Recipe& store, int slot) { return store.operands[kFirstSlot + std::max(0, 2 * slot - 1)]; }

Values interleaved_values(Step& step, const Recipe& store, int piece) {
  Values values;
  for (int slot = 0; slot < slots_of(store); ++slot) {
    values.push_back(step.piece(value_of_slot(store, slot), step.lanes_of(store), piece));
  }
  values.resize(padded_slots_of(store), values.back());
  return transpose(step.out, values, /*to_fields=*/false);
}

Values interleaved_masks(Step& step, const Recipe& store, int piece) {
  Emitter& out = step.out;
  const Type marks = step.type_of(store).with_element(ir::integer_type(store.element.bits()));
  Values masks;
  for (int slot = 0; slot < slots_of(store); ++slot) {
    masks.push_back(step.active(mask_of_slot(store, slot), marks.lanes, piece));
  }
  if (masks.size() == 1) return masks;
  for (ValueId& mask : masks) mask = out.convert(Op::SExt, marks.element(), mask);
  masks.resize(padded_slots_of(store), out.constant(marks, 0));
  masks = transpose(out, masks, /*to_fields=*/false);
  for (ValueId& mask : masks) mask = out.binary(Op::SLt, mask, 0);
  return masks;
}

}  // namespace

int slots_of(const Recipe& store) { return static_cast<int>(store.operands.size() - kFirstSlot + 1) / 2; }
int padded_slots_of(const Recipe& store) { return static_cast<int>(std::bit_ceil(1U * slots_of(store))); }

RecipeId mask_of_slot(const Recipe& store, int slot) {
  return slot == 0 ? store.mask : store.operands[kFirstSlot + std::size_t{2} * slot];
}

Offers offers_of(Step& step, const Recipe& store, bool with_masks) {
  Offers offers;
  for (int k = 0; k < step.pieces_of(store); ++k) {
    const Values values = interleaved_values(step, store, k);
    const Values masks = with_masks ? interleaved_masks(step, store, k) : Values(values.size(), ValueId::none);
    for (std::size_t j = 0; j < values.size(); ++j) offers.push_back({values[j], masks[j]});
  }
  return offers;
}

int price_offers(Bill& bill, const Recipe& store, bool with_masks) {
  const Type type = bill.type_of(store);
  const int pieces = bill.pieces_of(store);
  const int slots = padded_slots_of(store);
  bill.latency = bill.emit({Op::Shuffle, type}, (with_masks ? 2 : 1) * shuffles_to_transpose(slots) * pieces);
  for (int slot = 0; with_masks && slot < slots_of(store); ++slot) bill.active(mask_of_slot(store, slot), type.lanes);
  if (with_masks && slots > 1) {
    const Type marks = type.with_element(ir::integer_type(type.bits()));
    bill.emit({Op::SExt, marks, bill.mask_type(type.lanes)}, slots_of(store) * pieces);
    bill.emit({Op::SLt, bill.mask_type(type.lanes), marks}, slots * pieces);
  }
  return slots * pieces;
}

}  // namespace lanewise::vplan
