// The masks of a long chain of alternatives take a fixed number of recipes for each.

#include <gtest/gtest.h>

#include "vplan/support.h"

namespace lanewise::vplan {
namespace {

/// `term` is written so many times, with a new number for each `@`.
struct Chain {
  const char* start;
  const char* term;
  const char* end;
};

int recipes_for(const Chain& chain, int terms) {
  std::string body = chain.start;
  for (int k = 0; k < terms; ++k) {
    for (const char letter : std::string_view(chain.term)) {
      body += letter == '@' ? std::to_string(7 + 10 * k) : std::string(1, letter);
    }
  }
  body += chain.end;
  const Plan plan = complete_plan(lowered("kernel k(x: i32[n], y: mut i32[n]) { for i in 0..n { " + body + " } }"));
  return static_cast<int>(plan.recipes_in(RegionId::loop).size());
}

TEST(Chains, ALadderTakesATestAndAnOrForEachTerm) {
  const Chain ladder{"if ", "f32(x[i]) == @ || ", "x[i] == 0 { y[i] = 1 }"};
  EXPECT_EQ(recipes_for(ladder, 500) - recipes_for(ladder, 50), 2 * 450);
}

TEST(Chains, ALadderOfIntegersBecomesASet) {
  EXPECT_LT(recipes_for({"if ", "x[i] == @ || ", "x[i] == 0 { y[i] = 1 }"}, 500), 200);
}

TEST(Chains, OtherAlternativesTakeAFewRecipesEach) {
  const Chain chains[] = {
      {"if ", "x[i] != @ && ", "x[i] != 0 { y[i] = 1 }"},
      {"y[i] = ", "x[i] < @ ? @ : ", "0"},
      {"", "if x[i] < @ { y[i] = @ } else ", "{ y[i] = 0 }"},
      {"", "if x[i] == @ { continue }\n", "y[i] = 1"},
  };
  for (const Chain& chain : chains) EXPECT_LE(recipes_for(chain, 500), 6 * 500) << chain.term;
}

}  // namespace
}  // namespace lanewise::vplan
