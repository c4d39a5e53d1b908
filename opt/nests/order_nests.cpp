#include "opt/nests/order_nests.h"

#include "opt/nests/fusion.h"
#include "opt/nests/prepare.h"
#include "opt/nests/scheduler.h"
#include "opt/nests/write_nests.h"
#include "opt/scalar/unroll_in_full.h"

namespace lanewise::opt {
namespace {

using namespace nests;

bool has_interchange(const Nest& nest, const Schedule& schedule) {
  return StatementSet::below(static_cast<int>(nest.statements.size())).any([&](int statement) {
    return !std::ranges::is_sorted(loop_order(nest, schedule, statement));
  });
}

bool has_fusion(const Schedule& schedule) {
  bool found = false;
  for_each_node(schedule, [&](const Node& node) { found |= node.loops.size() > 1; });
  return found;
}

/// Says whether it left a nest that cannot be written in the same round.
bool order_once(Kernel& kernel, analysis::Neighbours neighbours) {
  std::vector<Nest> found = nests_of(kernel, neighbours);
  std::vector<ScheduledNest> changed;
  bool has_new_inner_loops = false;
  bool has_left_one = false;
  for (Nest& nest : found) {
    if (!has_poor_order(nest) && !may_gain_by_fusion(nest)) continue;
    analysis::NestDependences dependences(nest);
    if (!dependences.is_complete()) continue;
    Schedule schedule = Scheduler(nest, dependences).run();
    fuse(schedule, nest, dependences, Fusing::AnyLoops);
    const bool is_interchanged = has_interchange(nest, schedule);
    if (!is_interchanged && !has_fusion(schedule)) continue;
    if (lies_within(nest, changed) || (!nest.assumptions.empty() && nest.passes_on_memory())) {
      has_left_one = true;
      continue;
    }
    has_new_inner_loops |= is_interchanged;
    changed.push_back({&nest, std::move(schedule)});
  }
  write_nests(kernel, changed);
  if (has_new_inner_loops) unroll_in_full(kernel);
  return has_left_one;
}

}  // namespace

void order_nests(Kernel& kernel) {
  if (order_once(kernel, analysis::Neighbours::Together)) order_once(kernel, analysis::Neighbours::Apart);
}

}  // namespace lanewise::opt
