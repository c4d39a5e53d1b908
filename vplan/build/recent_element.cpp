#include "vplan/build/recent_element.h"

#include "vplan/build/tautology.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

void RecentElement::move_to(const ir::Inst& access, ir::BlockId block) {
  if (block == block_ && access.args[0] == base_ && access.args[1] == index_) return;
  *this = {};
  block_ = block;
  base_ = access.args[0];
  index_ = access.args[1];
}

bool RecentElement::is_known_in(ValueId mask, const ir::Builder& builder) const {
  return known_ != ValueId::none && (known_ == mask || builder.function().constant(known_) == 1);
}

void RecentElement::absorb_earlier_store(ValueId& stored, ValueId& mask, ir::Builder& builder) {
  if (store_ == ValueId::none) return;
  stored = builder.select(mask, stored, value_);
  mask = builder.binary(Op::Or, store_mask_, mask);
  if (covers_all_values(builder.function(), mask)) mask = builder.boolean(true);
  builder.function()[store_].op = Op::Poison;  // No longer an effect, so it goes with the dead code.
}

void RecentElement::learn(ValueId value, ValueId mask, ir::Builder& builder) {
  const bool is_first = known_ == ValueId::none;
  value_ = is_first ? value : builder.select(mask, value, value_);
  known_ = is_first ? mask : builder.binary(Op::Or, known_, mask);
}

void RecentElement::note_store(ValueId store, ValueId mask, ir::Builder& builder) {
  const ValueId stored = builder[store].args[2];
  if (store_ == ValueId::none) {
    learn(stored, mask, builder);
  } else {
    // Having absorbed the store before, its value is the old one outside its own lanes.
    value_ = stored;
    known_ = builder.binary(Op::Or, known_, mask);
  }
  store_ = store;
  store_mask_ = mask;
}

ValueId RecentElement::note_load(ValueId load, ValueId mask, ir::Builder& builder) {
  if (known_ == ValueId::none) {
    learn(load, mask, builder);
    return load;
  }
  value_ = builder.select(known_, value_, load);
  known_ = builder.binary(Op::Or, known_, mask);
  return value_;
}

}  // namespace lanewise::vplan
