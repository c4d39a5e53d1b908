#include "vplan/regions.h"

#include "ir/flow.h"
#include "ir/printer.h"
#include "ir/verifier.h"

namespace lanewise::vplan {

using ir::BlockId;

RegionBuilder::RegionBuilder(Plan& plan, ir::Builder& builder) : plan_(plan), builder_(builder) {
  plan.regions.add({.entry = BlockId::entry, .role = "kernel"});
}

void RegionBuilder::next_block() {
  const BlockId block = builder_.new_block();
  builder_.jump(block);
  builder_.start(block);
}

void RegionBuilder::open(RegionKind kind, std::string_view role, int lanes, int unroll) {
  if (!builder_.reachable()) {
    ++unreachable_depth_;
    return;
  }
  next_block();
  current_ = plan_.regions.add(
      {kind, current_, builder_.current(), BlockId::none, role, lanes, unroll, builder_.loop_depth() > 0});
}

void RegionBuilder::close() {
  if (unreachable_depth_ > 0) {
    --unreachable_depth_;
    return;
  }
  Region& region = plan_.regions[current_];
  region.exit = plan_.code.order.back();
  current_ = region.parent;
  next_block();
}

void RegionBuilder::finish() {
  plan_.regions[RegionId::top].exit = plan_.code.order.back();
  plan_.region_of.resize(plan_.code.blocks.size(), RegionId::none);
  RegionId region = RegionId::none;
  auto next = RegionId::top;
  for (BlockId block : plan_.code.order) {
    if (plan_.regions.contains(next) && plan_.regions[next].entry == block) {
      region = next;
      next = static_cast<RegionId>(ir::index_of(next) + 1);
    }
    plan_.region_of[block] = region;
    while (region != RegionId::none && plan_.regions[region].exit == block) region = plan_.regions[region].parent;
  }
}

namespace {

class RegionVerifier {
 public:
  explicit RegionVerifier(const Plan& plan) : plan_(plan), positions_(ir::block_positions(plan.code)) {}

  void run() const {
    require(plan_.regions.size() > 0 && plan_.regions[RegionId::top].kind == RegionKind::Top,
            "the first region must be the top", BlockId::entry);
    for (RegionId region : plan_.regions.ids()) check_links(region);
    for (BlockId block : plan_.code.order) {
      require(plan_.region_of.contains(block) && plan_.regions.contains(plan_.region_of[block]),
              "a block lies in no region", block);
    }
    for (RegionId region : plan_.regions.ids()) check_ends(region);
    for (BlockId block : plan_.code.order) {
      for (BlockId target : plan_.code[block].successors()) check_edge(block, target);
    }
  }

 private:
  static void require(bool holds, const char* rule, BlockId block) {
    if (!holds) throw ir::VerifyError(rule + (", at " + ir::name_of(block)));
  }

  bool returns() const {
    return std::ranges::any_of(plan_.code.order,
                               [&](BlockId block) { return plan_.code[block].terminator == ir::Terminator::Return; });
  }

  bool holds(RegionId region, BlockId block) const {
    RegionId inner = plan_.region_of[block];
    while (inner != RegionId::none && inner != region) inner = plan_.regions[inner].parent;
    return inner == region;
  }

  void check_links(RegionId id) const {
    const Region& region = plan_.regions[id];
    const bool has_right_parent = id == RegionId::top ? region.parent == RegionId::none : region.parent < id;
    require(has_right_parent, "a region's parent must come before it", region.entry);
    for (BlockId end : {region.entry, region.exit}) {
      require(positions_.contains(end) && positions_[end] != ir::kNotInOrder, "a region's end is not in the plan", end);
    }
  }

  void check_ends(RegionId id) const {
    const Region& region = plan_.regions[id];
    for (BlockId end : {region.entry, region.exit}) {
      require(plan_.region_of[end] == id, "a region's entry and exit must be blocks of its own", end);
    }
  }

  void check_edge(BlockId from, BlockId to) const {
    for (RegionId id = plan_.region_of[from]; id != RegionId::none; id = plan_.regions[id].parent) {
      const Region& region = plan_.regions[id];
      if (holds(id, to)) {
        // A kernel that never returns has no exit; its last block stands in.
        require(from != region.exit || (id == RegionId::top && !returns()), "a region's exit has a successor in it",
                from);
        require(to != region.entry, "a region's entry has a predecessor in it", to);
      } else {
        require(from == region.exit, "a region is left other than from its exit", from);
      }
    }
    for (RegionId id = plan_.region_of[to]; !holds(id, from); id = plan_.regions[id].parent) {
      require(to == plan_.regions[id].entry, "a region is entered other than at its entry", to);
    }
  }

  const Plan& plan_;
  ir::Table<BlockId, std::uint32_t> positions_;
};

}  // namespace

void verify(const Plan& plan) {
  ir::verify(plan.code, ir::Form::Plan);
  RegionVerifier(plan).run();
}

}  // namespace lanewise::vplan
