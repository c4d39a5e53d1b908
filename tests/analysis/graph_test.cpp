#include <gtest/gtest.h>

#include <random>

#include "analysis/graph/regions.h"
#include "ir/parser.h"
#include "ir/verifier.h"

namespace lanewise::analysis {
namespace {

using Targets = std::vector<std::vector<int>>;

constexpr int kFails = -1;
constexpr BlockId b(int number) { return static_cast<BlockId>(number); }

/// Block k goes to `targets[k]`; it returns if there are none.
ir::Function graph(const Targets& targets, const std::string& condition = "%c") {
  std::string text;
  for (std::size_t k = 0; k < targets.size(); ++k) {
    const auto name = [&](int position) { return " b" + std::to_string(targets[k][position]); };
    text += "b" + std::to_string(k) + (k == 0 ? ":\n%c = stopped bool\n" : ":\n");
    if (targets[k].size() == 2) {
      text += "branch " + (k == 0 ? condition : "%c") + name(0) + name(1) + "\n";
    } else {
      text += targets[k].empty() ? "return\n" : targets[k][0] == kFails ? "fail #0\n" : "jump" + name(0) + "\n";
    }
  }
  return ir::parse(text);
}

std::string regions_of(const ir::Function& function) {
  ir::verify(function, ir::Form::Ssa);
  return print(function, Regions(function, Dominators(function), PostDominators(function), Loops(function)));
}

TEST(Dominators, FollowOnlyTheTakenSideOfAConstantBranch) {
  const Dominators dominators(graph({{1, 2}, {3}, {3}, {}}, "false"));
  EXPECT_FALSE(dominators.reachable(b(1)));
  EXPECT_FALSE(dominators.dominates(b(0), b(1)));
  EXPECT_EQ(dominators.parent(b(3)), b(2));
}

TEST(PostDominators, IgnoreFailingBlocks) {
  // A loop whose body holds a check, and then an if with a check of its own.
  const auto function = graph({{1}, {2, 7}, {3, 8}, {4, 6}, {5, 9}, {6}, {1}, {}, {kFails}, {kFails}});
  const PostDominators tree(function);
  EXPECT_EQ(tree.parent(b(2)), b(3));
  EXPECT_EQ(tree.parent(b(3)), b(6));
  EXPECT_TRUE(tree.post_dominates(b(7), b(0)));
  EXPECT_FALSE(tree.has_node(b(8)));
  EXPECT_FALSE(tree.post_dominates(b(8), b(8)));
  EXPECT_FALSE(tree.post_dominates(b(7), b(8)));
  EXPECT_EQ(print(function, ControlDependence(function, tree)),
            "b1 depends on b1->b2\nb2 depends on b1->b2\nb3 depends on b1->b2\n"
            "b4 depends on b3->b4\nb5 depends on b3->b4\nb6 depends on b1->b2\n");
  EXPECT_EQ(regions_of(function),
            "function b0 -> return: b0 b7\n"
            "  loop b1 -> b7: b1 b2 b6 b8\n"
            "    branch b3 -> b6: b3 b4 b5 b9\n");
}

TEST(PostDominators, GiveAnEndlessLoopNoNode) {
  const PostDominators tree(graph({{1, 3}, {2}, {2}, {}}));
  EXPECT_FALSE(tree.has_node(b(1)));
  EXPECT_FALSE(tree.has_node(b(2)));
  EXPECT_EQ(tree.parent(b(0)), b(3));
}

TEST(PostDominators, HaveAVirtualRootForManyReturnsOrNone) {
  const PostDominators several(graph({{1, 2}, {}, {}}));
  EXPECT_TRUE(several.has_node(b(0)));
  EXPECT_EQ(several.parent(b(0)), BlockId::none);
  EXPECT_FALSE(PostDominators(graph({{1}, {kFails}})).has_node(b(0)));
  EXPECT_EQ(regions_of(graph({{1}, {1}})), "function b0 -> return: b0 b1\n");
}

TEST(Regions, LeaveOutABranchThatBreaks) {
  EXPECT_EQ(regions_of(graph({{1}, {2, 5}, {3, 4}, {5}, {1}, {}})),
            "function b0 -> return: b0 b5\n  loop b1 -> b5: b1 b2 b3 b4\n");
}

TEST(Loops, HoldOnlyBlocksThatReachTheLatch) {
  // b3 leaves both loops, for a loop of its own; b5 is stray.
  const Loops loops(graph({{1}, {2}, {3, 6}, {4}, {4, 8}, {6}, {2, 7}, {1}, {}}));
  ASSERT_EQ(loops.all().size(), 3U);
  const LoopId outer{0}, inner{1}, after{2};
  EXPECT_EQ(loops[outer].blocks, (std::vector{b(1), b(2), b(6), b(7)}));
  EXPECT_EQ(loops[inner].preheader, b(1));
  EXPECT_EQ(loops[inner].latch, b(6));
  EXPECT_EQ(loops[inner].depth, 2);
  EXPECT_TRUE(loops[outer].children == ir::SmallVector<LoopId>{inner});
  EXPECT_EQ(loops[after].parent, LoopId::none);
  EXPECT_EQ(loops.innermost(b(6)), inner);
  EXPECT_TRUE(loops.contains(outer, b(6)));
  EXPECT_FALSE(loops.contains(outer, b(4)));
  EXPECT_FALSE(loops.contains(outer, b(5)));
}

/// Whether a path that avoids `avoided` leads from `from` to `goal` or, if that is negative, to a return.
bool reaches(const Targets& targets, int from, int goal, int avoided) {
  std::vector<bool> seen(targets.size());
  for (std::vector<int> pending{from}; !pending.empty();) {
    const int block = pending.back();
    pending.pop_back();
    if (block == kFails || block == avoided || seen[block]) continue;
    if (block == goal || (goal < 0 && targets[block].empty())) return true;
    seen[block] = true;
    pending.insert(pending.end(), targets[block].begin(), targets[block].end());
  }
  return false;
}

TEST(Graph, TreesAgreeWithTheirDefinitionsOnRandomGraphs) {
  constexpr int kBlocks = 12;
  constexpr int kNothing = -2;
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Targets targets(kBlocks);
    for (int k = 0; k + 2 < kBlocks; ++k) {
      const auto later = [&] { return k + 1 + static_cast<int>(random() % std::min(4, kBlocks - k - 1)); };
      const int first = later();
      const int earlier = static_cast<int>(random() % (k + 1));
      const bool may_loop = earlier != 0 && !reaches(targets, 0, k, earlier) && random() % 2 == 0;
      const int second = may_loop ? earlier : later();
      targets[k] = random() % 12 == 0 ? std::vector{kFails}
                   : first == second  ? std::vector{first}
                                      : std::vector{first, second};
    }
    const ir::Function function = graph(targets);
    const Dominators above(function);
    const PostDominators below(function);
    for (int x = 0; x < kBlocks; ++x) {
      const bool is_reached = reaches(targets, 0, x, kNothing);
      const bool has_node = is_reached && reaches(targets, x, kNothing, kNothing);
      for (int y = 0; y < kBlocks; ++y) {
        ASSERT_EQ(above.dominates(b(y), b(x)), is_reached && !reaches(targets, 0, x, y)) << round;
        ASSERT_EQ(below.post_dominates(b(y), b(x)), has_node && !reaches(targets, x, kNothing, y)) << round;
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::analysis
