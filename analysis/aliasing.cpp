#include "analysis/aliasing.h"

#include <algorithm>

namespace lanewise::analysis {

using ir::Op;
using ir::ValueId;

namespace {

bool are_cut_alike(const ir::Function& function, ValueId a, ValueId b) {
  while (function[a].op == Op::Subscript && function[b].op == Op::Subscript) {
    if (function[a].imm != function[b].imm) return false;
    a = function[a].args[0];
    b = function[b].args[0];
  }
  return a == b;
}

/// `are_unequal` is asked about two subscripts whose difference is no constant.
template <class Test>
bool may_alias_unless(const ir::Function& function, Element a, Element b, Test are_unequal) {
  const Aliasing found = aliasing(function, a, b);
  const auto differ = [&](Aliasing::Pair pair) {
    const std::optional<std::int64_t> difference = constant_difference(function, pair[0], pair[1]);
    return difference ? *difference != 0 : are_unequal(pair[0], pair[1]);
  };
  return found.kind != Aliasing::Kind::Never && std::ranges::none_of(found.subscripts, differ);
}

}  // namespace

Sharing sharing(const ir::KernelInfo& info, ir::ArrayId a, ir::ArrayId b) {
  if (info.arrays[a].storage != info.arrays[b].storage) return Sharing::None;
  return a != b && info.arrays[a].overlaps ? Sharing::Unknown : Sharing::Exact;
}

std::optional<std::int64_t> constant_difference(const ir::Function& function, ValueId a, ValueId b) {
  if (a == b) return 0;
  return (polynomial_of(function, a) - polynomial_of(function, b)).as_constant();
}

Element::Element(const ir::Inst& access)
    : array(access.array), index(access.op == Op::Load || access.op == Op::Store ? access.args[1] : ValueId::none) {}

Aliasing aliasing(const ir::Function& function, Element a, Element b) {
  const Sharing shared = sharing(*function.info, a.array, b.array);
  if (shared == Sharing::None) return {Aliasing::Kind::Never};
  if (shared == Sharing::Unknown || a.index == ValueId::none || b.index == ValueId::none)
    return {Aliasing::Kind::Unknown};

  Aliasing result{Aliasing::Kind::WhereEqual};
  if (function[a.index].op != Op::Subscript || !are_cut_alike(function, a.index, b.index)) {
    result.subscripts.push_back({a.index, b.index});
    return result;
  }
  for (ValueId x = a.index, y = b.index; function[x].op == Op::Subscript && function[y].op == Op::Subscript;
       x = function[x].args[0], y = function[y].args[0]) {
    result.subscripts.push_back({function[x].args[1], function[y].args[1]});
  }
  return result;
}

bool may_alias(const ir::Function& function, Element a, Element b) {
  return may_alias_unless(function, a, b, [](ValueId, ValueId) { return false; });
}

bool may_alias(const ir::Function& function, Element a, Element b, const Prover& prover, ir::BlockId block) {
  return may_alias_unless(function, a, b, [&](ValueId x, ValueId y) {
    return prover.less(x, y, false, block) || prover.less(y, x, false, block);
  });
}

std::optional<std::int64_t> offset_between(const ir::Function& function, Element a, Element b) {
  if (a.array != b.array || a.index == ValueId::none || b.index == ValueId::none) return std::nullopt;
  return constant_difference(function, b.index, a.index);
}

}  // namespace lanewise::analysis
