// The invariant that a region has one entry and one exit: each rule of its verifier, and the builder that keeps it.

#include "vplan/regions.h"

#include <gmock/gmock.h>

#include "ir/parser.h"
#include "ir/verifier.h"

namespace lanewise::vplan {
namespace {

using ir::BlockId;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr BlockId b(int number) { return static_cast<BlockId>(number); }
constexpr RegionId kLoop{1};
constexpr RegionId kReplicate{2};

/// A loop region, b1 to b7, whose body ends in a replicate region, b3 to b5. b9 fails.
Plan nested_plan() {
  Plan plan{.code = ir::parse(R"(
    b0:
      %c = stopped bool
      jump b1
    b1:
      jump b2
    b2:
      jump b3
    b3:
      branch %c, b4, b9
    b9:
      fail #0
    b4:
      jump b5
    b5:
      jump b6
    b6:
      branch %c, b2, b7
    b7:
      jump b8
    b8:
      return)")};
  plan.regions.add({RegionKind::Top, RegionId::none, b(0), b(8)});
  plan.regions.add({RegionKind::Loop, RegionId::top, b(1), b(7)});
  plan.regions.add({RegionKind::Replicate, kLoop, b(3), b(5)});
  for (const int region : {0, 1, 1, 2, 2, 2, 1, 1, 0, 2}) plan.region_of.add(static_cast<RegionId>(region));
  return plan;
}

void add_edge(Plan& plan, BlockId from, BlockId to) {
  plan.code[from].terminator = ir::Terminator::Branch;
  plan.code[from].condition = plan.code[b(3)].condition;
  plan.code[from].targets[1] = to;
  plan.code[to].predecessors.push_back(from);
}

TEST(RegionVerifier, AcceptsAFailingBlockInsideARegion) { EXPECT_NO_THROW(verify(nested_plan())); }

TEST(RegionVerifier, TripsOnEachRule) {
  const std::pair<const char*, void (*)(Plan&)> cases[] = {
      {"first region must be the top", [](Plan& p) { p.regions = {}; }},
      {"first region must be the top", [](Plan& p) { p.regions[RegionId::top].kind = RegionKind::Loop; }},
      {"parent must come before it", [](Plan& p) { p.regions[RegionId::top].parent = kLoop; }},
      {"parent must come before it", [](Plan& p) { p.regions[kLoop].parent = kReplicate; }},
      {"parent must come before it", [](Plan& p) { p.regions[kReplicate].parent = RegionId::none; }},
      {"end is not in the plan", [](Plan& p) { p.regions[kReplicate].exit = BlockId::none; }},
      {"end is not in the plan", [](Plan& p) { p.regions[kLoop].entry = p.code.blocks.add({}); }},
      {"lies in no region", [](Plan& p) { p.region_of[b(4)] = RegionId::none; }},
      {"lies in no region", [](Plan& p) { p.region_of.resize(9); }},
      {"blocks of its own", [](Plan& p) { p.regions[kLoop].exit = b(5); }},
      {"blocks of its own", [](Plan& p) { p.regions[RegionId::top].entry = b(1); }},
      {"exit has a successor in it, at b4", [](Plan& p) { p.regions[kReplicate].exit = b(4); }},
      {"exit has a successor in it, at b0", [](Plan& p) { p.regions[RegionId::top].exit = b(0); }},
      {"entry has a predecessor in it",
       [](Plan& p) {
         p.regions[kLoop].entry = b(2);
         p.region_of[b(1)] = RegionId::top;
       }},
      {"left other than from its exit, at b4", [](Plan& p) { add_edge(p, b(4), b(6)); }},
      {"left other than from its exit, at b5", [](Plan& p) { add_edge(p, b(5), b(8)); }},
      {"entered other than at its entry, at b4", [](Plan& p) { add_edge(p, b(2), b(4)); }},
      {"entered other than at its entry, at b7", [](Plan& p) { add_edge(p, b(0), b(7)); }},
      {"as a predecessor once", [](Plan& p) { p.code[b(5)].predecessors.clear(); }},
  };
  for (const auto& [rule, damage] : cases) {
    Plan plan = nested_plan();
    damage(plan);
    EXPECT_THAT([&plan] { verify(plan); }, ThrowsMessage<ir::VerifyError>(HasSubstr(rule)));
  }
}

class BuildingRegions : public testing::Test {
 protected:
  BuildingRegions() { plan_.code.info = std::make_shared<ir::KernelInfo>(); }

  /// A check splits the current block. Gives the second half.
  BlockId split() {
    builder_.check(builder_.op(ir::Op::Stopped, ir::kBool, {}), 0, {});
    return builder_.current();
  }

  void finish_and_verify() {
    builder_.finish();
    regions_.finish();
    verify(plan_);
  }

  Plan plan_;
  ir::Builder builder_{plan_.code};
  RegionBuilder regions_{plan_, builder_};
};

TEST_F(BuildingRegions, SplittingTheLastBlockMovesTheExit) {
  regions_.open(RegionKind::Loop, "loop");
  const BlockId entry = builder_.current();
  split();
  const BlockId last = split();
  regions_.close();
  const BlockId end = split();
  finish_and_verify();

  EXPECT_EQ(plan_.regions[kLoop].entry, entry);
  EXPECT_EQ(plan_.regions[kLoop].exit, last);
  EXPECT_EQ(plan_.regions[RegionId::top].exit, end);
}

TEST_F(BuildingRegions, ALoopThatEndsInAReplicateRegionHasAnExitOfItsOwn) {
  regions_.open(RegionKind::Loop, "loop");
  regions_.open(RegionKind::Replicate, "call");
  const BlockId replicated = split();
  regions_.close();
  const BlockId after = builder_.current();
  regions_.close();
  finish_and_verify();

  EXPECT_EQ(plan_.regions[kReplicate].exit, replicated);
  EXPECT_EQ(plan_.regions[kReplicate].parent, kLoop);
  EXPECT_EQ(plan_.regions[kLoop].exit, after);
  EXPECT_EQ(plan_.region_of[after], kLoop);
}

TEST_F(BuildingRegions, UnreachableCodeGetsNoRegion) {
  builder_.fail(0, {});
  regions_.open(RegionKind::Loop, "loop");
  regions_.close();
  finish_and_verify();
  EXPECT_EQ(plan_.regions.size(), 1U);
}

}  // namespace
}  // namespace lanewise::vplan
