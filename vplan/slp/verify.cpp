#include "analysis/aliasing.h"
#include "ir/verifier.h"
#include "vplan/slp/packs.h"

namespace lanewise::vplan {
namespace {

/// The accesses in the order in which they are done. A packed load is there twice, since unpacked code may still want
/// its scalar.
ir::Values final_order(const Packing& packing) {
  ir::Values order;
  for (ir::ValueId value : packing.code->accesses) {
    bool stays = packing.code->function[value].array != ir::ArrayId::none;
    for (const Pack& pack : packing.packs) {
      if (pack.kind != Pack::Kind::Load && pack.kind != Pack::Kind::Store) continue;
      if (packing.place_of(pack) == value) order.append(pack.lanes);
      if (pack.kind == Pack::Kind::Store && pack.lanes.contains(value)) stays = false;
    }
    if (stays) order.push_back(value);
  }
  return order;
}

}  // namespace

void verify_access_order(const Packing& packing) {
  if (packing.packs.empty()) return;
  const ir::Function& function = packing.code->function;
  const ir::Values order = final_order(packing);
  for (std::size_t later = 0; later < order.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const ir::Inst& a = function[order[earlier]];
      const ir::Inst& b = function[order[later]];
      const bool is_swapped = packing.code->precedes(order[later], order[earlier]);
      const bool writes = ir::has(a.op, ir::kWrites) || ir::has(b.op, ir::kWrites);
      if (is_swapped && writes && may_alias(function, analysis::Element(a), analysis::Element(b))) {
        throw ir::VerifyError("packing swaps two accesses that may alias, on lines " + std::to_string(b.line) +
                              " and " + std::to_string(a.line));
      }
    }
  }
}

}  // namespace lanewise::vplan
