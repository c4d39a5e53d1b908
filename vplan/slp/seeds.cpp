#include "vplan/slp/seeds.h"

#include "vplan/slp/tree.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;
using ir::Values;

/// Takes from `stores` those that lie a constant number of elements from the first, one for each element.
void add_runs(const StraightCode& code, Values& stores, std::vector<Values>& seeds) {
  struct Neighbour {
    std::int64_t offset;
    ValueId store;
  };
  ir::SmallVector<Neighbour, 16> neighbours{{0, stores[0]}};
  stores.erase_if([&, first = stores[0]](ValueId store) {
    if (store == first || !code.in_one_stretch(first, store)) return store == first;
    const std::optional<std::int64_t> offset = code.offset_between(first, store);
    if (!offset || std::ranges::count(neighbours, *offset, &Neighbour::offset) != 0) return false;
    neighbours.push_back({*offset, store});
    return true;
  });
  std::ranges::sort(neighbours, {}, &Neighbour::offset);
  Values run;
  for (std::size_t k = 0; k < neighbours.size(); ++k) {
    run.push_back(neighbours[k].store);
    if (k + 1 < neighbours.size() && neighbours[k + 1].offset == neighbours[k].offset + 1) continue;
    if (run.size() > 1) seeds.push_back(run);
    run.clear();
  }
}

}  // namespace

std::vector<Values> like_phis_of(const analysis::Analyses& analyses, analysis::LoopId loop) {
  Values phis = phis_of(analyses.function, analyses.loops[loop].header);
  if (phis.size() <= 2) return {};
  phis.erase_if([&](ValueId phi) { return analyses.evolution.induction(phi).has_value(); });
  return group_like_phis(analyses.function, phis);
}

bool may_have_seeds(const analysis::Analyses& analyses, analysis::LoopId loop) {
  constexpr int kFewestToFold = 4;
  int stores = 0;
  int phis = 0;
  int loads = 0;
  for (ir::BlockId block : analyses.loops[loop].blocks) {
    for (ValueId value : analyses.function.insts_of(block)) {
      const Op op = analyses.function[value].op;
      stores += op == Op::Store ? 1 : 0;
      loads += op == Op::Load ? 1 : 0;
      phis += op == Op::Phi && block == analyses.loops[loop].header ? 1 : 0;
    }
  }
  return stores > 1 || phis > 2 || loads > kFewestToFold;
}

std::vector<Values> find_seeds(const StraightCode& code) {
  std::vector<Values> seeds;
  Values stores = code.accesses;
  stores.erase_if([&](ValueId access) { return code.function[access].op != Op::Store; });
  while (stores.size() > 1) add_runs(code, stores, seeds);
  std::ranges::move(like_phis_of(code.analyses, code.loop), std::back_inserter(seeds));
  return seeds;
}

}  // namespace lanewise::vplan
