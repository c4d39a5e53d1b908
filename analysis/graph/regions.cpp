#include "analysis/graph/regions.h"

#include "ir/printer.h"

namespace lanewise::analysis {
namespace {

bool is_choice(const ir::Function& function, const PostDominators& post_dominators, BlockId block) {
  const auto targets = ir::live_successors(function, block);
  return targets.size() == 2 && post_dominators.has_node(block) && post_dominators.has_node(targets[0]) &&
         post_dominators.has_node(targets[1]);
}

}  // namespace

ControlDependence::ControlDependence(const ir::Function& function, const PostDominators& post_dominators)
    : controllers_(function.blocks.size()) {
  for (BlockId branch : function.order) {
    if (!is_choice(function, post_dominators, branch)) continue;
    const BlockId join = post_dominators.parent(branch);
    for (BlockId target : function[branch].targets) {
      for (BlockId block = target; block != join; block = post_dominators.parent(block)) {
        controllers_[block].push_back({branch, target});
      }
    }
  }
}

Regions::Regions(const ir::Function& function, const Dominators& dominators, const PostDominators& post_dominators,
                 const Loops& loops)
    : innermost_(function.blocks.size(), RegionId::none), visited_from_(function.blocks.size(), BlockId::none) {
  regions_.add({});
  for (auto entry = function.order.rbegin(); entry != function.order.rend(); ++entry) {
    if (!post_dominators.has_node(*entry)) continue;
    Region candidate{.entry = *entry, .join = post_dominators.parent(*entry), .parent = RegionId::top};
    const LoopId loop = loops.innermost(*entry);
    if (loop != LoopId::none && loops[loop].header == *entry) {
      candidate.loop = loop;
      while (candidate.join != BlockId::none && loops.contains(loop, candidate.join)) {
        candidate.join = post_dominators.parent(candidate.join);
      }
    } else if (!is_choice(function, post_dominators, *entry)) {
      continue;
    }
    add_if_single_entry(function, dominators, post_dominators, candidate);
  }

  for (BlockId block : function.order) {
    if (innermost_[block] != RegionId::none || !dominators.reachable(block)) continue;
    const bool follows_dominator = block != BlockId::entry && !post_dominators.has_node(block);
    innermost_[block] = follows_dominator ? innermost_[dominators.parent(block)] : RegionId::top;
  }
  for (std::size_t k = regions_.size(); --k > 0;) {
    const auto id = static_cast<RegionId>(k);
    regions_[regions_[id].parent].children.push_back(id);
  }
}

// Regions further on are known already, and the walk steps over them.
void Regions::add_if_single_entry(const ir::Function& function, const Dominators& dominators,
                                  const PostDominators& post_dominators, const Region& candidate) {
  ir::SmallVector<BlockId, 16> members{candidate.entry};
  visited_from_[candidate.entry] = candidate.entry;
  for (std::size_t k = 0; k < members.size(); ++k) {
    const RegionId inner = innermost_[members[k]];
    const auto onward = inner == RegionId::none ? ir::live_successors(function, members[k])
                                                : std::span<const BlockId>(&regions_[inner].join, 1);
    for (BlockId block : onward) {
      if (block == candidate.join || !post_dominators.has_node(block) || visited_from_[block] == candidate.entry)
        continue;
      if (!dominators.dominates(candidate.entry, block)) return;
      visited_from_[block] = candidate.entry;
      members.push_back(block);
    }
  }
  const RegionId id = regions_.add(candidate);
  for (BlockId block : members) {
    RegionId& owner = innermost_[block] == RegionId::none ? innermost_[block] : regions_[innermost_[block]].parent;
    owner = id;
  }
}

std::string print(const ir::Function& function, const Regions& regions) {
  ir::Table<RegionId, std::string> members(regions.all().size());
  for (BlockId block : function.order) {
    if (regions.innermost(block) != RegionId::none) members[regions.innermost(block)] += " " + ir::name_of(block);
  }
  std::string text;
  std::vector<std::pair<RegionId, std::size_t>> pending{{RegionId::top, 0}};
  while (!pending.empty()) {
    const auto [id, indent] = pending.back();
    pending.pop_back();
    const Region& region = regions[id];
    text.append(indent, ' ');
    text += id == RegionId::top ? "function " : region.loop != LoopId::none ? "loop " : "branch ";
    text += ir::name_of(region.entry) + " -> " + (region.join == BlockId::none ? "return" : ir::name_of(region.join));
    text += ":" + members[id] + "\n";
    for (std::size_t k = region.children.size(); k-- > 0;) pending.emplace_back(region.children[k], indent + 2);
  }
  return text;
}

std::string print(const ir::Function& function, const ControlDependence& dependence) {
  std::string text;
  for (BlockId block : function.order) {
    if (dependence.controllers(block).empty()) continue;
    text += ir::name_of(block) + " depends on";
    for (const Edge& edge : dependence.controllers(block))
      text += " " + ir::name_of(edge.from) + "->" + ir::name_of(edge.to);
    text += '\n';
  }
  return text;
}

}  // namespace lanewise::analysis
