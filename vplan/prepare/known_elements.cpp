#include "vplan/prepare/known_elements.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

namespace {

// Keeps each lookup short, however long the kernel.
constexpr std::size_t kMostElements = 64;

std::pair<ValueId, std::int64_t> split_offset(const ir::Function& function, ValueId value) {
  const ir::Inst& inst = function[value];
  if (inst.op == Op::Const) return {ValueId::none, inst.imm};
  if (inst.op == Op::Add && function.constant(inst.args[1])) return {inst.args[0], function[inst.args[1]].imm};
  return {value, 0};
}

}  // namespace

ValueId KnownElements::find(const ir::Inst& load) const {
  for (const Element& element : elements_) {
    const bool is_same = element.index == load.args[1] && element.base == load.args[0];
    if (is_same && builder_.type_of(element.value) == load.type &&
        builder_.dominates(element.block, builder_.current())) {
      return element.value;
    }
  }
  return ValueId::none;
}

void KnownElements::remember(const ir::Inst& access, ValueId value, ir::BlockId block) {
  if (elements_.size() == kMostElements) {
    std::shift_left(elements_.begin(), elements_.end(), kMostElements / 2);
    elements_.resize(kMostElements / 2);
  }
  const ir::ArrayId storage = builder_.function().info->arrays[access.array].storage;
  elements_.push_back({storage, access.args[0], access.args[1], value, block});
}

void KnownElements::overwrite(const ir::Inst& write) {
  const ir::Array& array = builder_.function().info->arrays[write.array];
  const bool is_exact = write.op == Op::Store && !array.overlaps;
  elements_.erase_if([&](const Element& element) {
    return element.storage == array.storage && !(is_exact && differ(element.index, write.args[1]));
  });
}

void KnownElements::forget(ir::ArrayId storage) {
  elements_.erase_if([&](const Element& element) { return element.storage == storage; });
}

bool KnownElements::differ(ValueId a, ValueId b) const {
  const ir::Function& function = builder_.function();
  for (; function[a].op == Op::Subscript && function[b].op == Op::Subscript;
       a = function[a].args[0], b = function[b].args[0]) {
    const auto left = split_offset(function, function[a].args[1]);
    const auto right = split_offset(function, function[b].args[1]);
    if (left.first == right.first && left.second != right.second) return true;
  }
  return false;
}

}  // namespace lanewise::vplan
