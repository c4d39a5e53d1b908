// The invariant that a phi's input from an unreachable block is poison, and so costs and spoils nothing.

#include <gmock/gmock.h>

#include "analysis/support.h"
#include "opt/scalar/prove_branches.h"
#include "vplan/slp/packs.h"
#include "vplan/support.h"

namespace lanewise::vplan {
namespace {

using analysis::Analysed;
using analysis::counted_loop;
using testing::HasSubstr;
using testing::Not;

/// Writes the text once for each of four channels, with the channel for `?`.
std::string per_channel(const std::string& text) {
  std::string result;
  for (const char channel : {'0', '1', '2', '3'}) {
    for (const char letter : text) result += letter == '?' ? channel : letter;
    result += '\n';
  }
  return result;
}

/// Four recurrences, each of which passes through a phi that has an input from a dead block.
std::string four_channels() {
  std::string body = per_channel("%squared? = fmul f32 %state?, %state?");
  body += "%c = stopped bool\nbranch %c, then, join\nthen:\n" + per_channel("%raised? = fadd f32 %squared?, 0.5");
  body += "jump join\ndead:\njump join\njoin:\n";
  body += per_channel("%merged? = phi f32 [body: %squared?], [then: %raised?], [dead: poison]");
  body += per_channel("%index? = subscript i64 0, ?, 1, 4");
  body += per_channel("store @y %base, %index?, %merged?");
  return counted_loop(body, per_channel("%state? = phi f32 [entry: 0.25], [latch: %merged?]"));
}

std::vector<Pack> packs_of(const analysis::Analyses& analyses) {
  const PlainTarget target;
  Prices prices(target);
  return find_packs(analyses, analysis::kOuter, prices).packs;
}

TEST(Poison, FitsAPackOfPhis) {
  const Analysed code(four_channels());
  const std::vector<Pack> packs = packs_of(code.analyses);
  const ir::Values merged{code["%merged0"], code["%merged1"], code["%merged2"], code["%merged3"]};
  const auto phi = std::ranges::find(packs, merged, &Pack::lanes);
  ASSERT_NE(phi, packs.end());
  ASSERT_EQ(phi->kind, Pack::Kind::Phi);
  ASSERT_EQ(phi->operands.size(), 3U);
  EXPECT_EQ(packs[phi->operands[1]].kind, Pack::Kind::Operation);
  for (const ir::ValueId lane : packs[phi->operands[2]].lanes) EXPECT_EQ(code.function[lane].op, ir::Op::Poison);
}

// The whole pipeline copies the kernel between these two passes, which drops the dead edge.
TEST(Poison, ThatAProofLeavesFitsAPackOfPhis) {
  opt::Kernel kernel(lowered(R"(
    kernel k(n: i64, start: f32) -> f32 {
      var a = start
      var b = start + 1
      var c = start + 2
      var d = start + 3
      for i in 0..n {
        if i >= 0 { a, b, c, d = a * a - 1, b * b - 1, c * c - 1, d * d - 1 } else { a, b, c, d = sqrt(a), 1, -c, a }
      }
      return a + b + c + d
    })"));
  opt::prove_branches(kernel);
  const std::vector<Pack> packs = packs_of(kernel.analyses());
  const auto is_poison = [&](int pack) { return kernel.function()[packs[pack].lanes[0]].op == ir::Op::Poison; };
  const auto phi =
      std::ranges::find_if(packs, [&](const Pack& pack) { return std::ranges::any_of(pack.operands, is_poison); });
  ASSERT_NE(phi, packs.end());
  EXPECT_EQ(phi->kind, Pack::Kind::Phi);
  EXPECT_EQ(phi->lanes.size(), 4U);
}

TEST(Poison, SpoilsNoInductionAndCostsNoBlend) {
  const char* body = R"(
      %ahead = add i64 %at, 1
      branch true, join, dead
    dead:
      jump join
    join:
      %at_next = phi i64 [body: %ahead], [dead: poison]
      %index = subscript i64 0, %at, 1, %n
      store @y %base, %index, 1.5:f32)";
  Analysed code(counted_loop(body, "%at = phi i64 [entry: 0], [latch: %at_next]"));
  const std::string plan = print_plans(code.function, PlainTarget(), {.verify = true, .force_lanes = 4});
  EXPECT_THAT(plan, HasSubstr("contiguous store f32 @y"));
  EXPECT_THAT(plan, Not(HasSubstr("select")));
}

}  // namespace
}  // namespace lanewise::vplan
