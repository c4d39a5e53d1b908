#include "opt/nests/tile_nests.h"

#include "opt/nests/choose_jams.h"
#include "opt/nests/fusion.h"
#include "opt/nests/prepare.h"
#include "opt/nests/tiler.h"
#include "opt/nests/write_nests.h"
#include "opt/scalar/eliminate_loads.h"
#include "opt/scalar/promote_elements.h"

namespace lanewise::opt {

bool tile_nests(Kernel& kernel, const nests::Model& model, const nests::Workspace& workspace) {
  using namespace nests;
  std::vector<Nest> found = nests_of(kernel, analysis::Neighbours::Apart);
  std::vector<ScheduledNest> changed;
  bool has_copies = false;
  for (Nest& nest : found) {
    if (lies_within(nest, changed) || (!may_gain_by_tiles(nest) && !may_gain_by_jam(nest))) continue;
    analysis::NestDependences dependences(nest);
    if (!dependences.is_complete()) continue;
    Schedule schedule = tile(nest, dependences, model);
    fuse(schedule, nest, dependences, Fusing::PartsOnly);
    bool is_changed = choose_jams(schedule, nest, dependences, model);
    has_copies |= is_changed;
    for_each_node(schedule, [&](const Node& node) { is_changed |= node.kind == Node::Kind::Strips; });
    if (is_changed) changed.push_back({&nest, std::move(schedule), /*has_hints=*/true});
  }
  const std::size_t arrays = kernel.function().info->arrays.size();
  write_nests(kernel, changed, workspace);
  if (has_copies) {
    eliminate_loads(kernel);
    promote_elements(kernel);
  }
  return kernel.function().info->arrays.size() > arrays;
}

}  // namespace lanewise::opt
