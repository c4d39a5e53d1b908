// The solver may only err towards "may hold", which is checked against trying every point of a small box.

#include "analysis/nests/constraints.h"

#include <gtest/gtest.h>

#include <random>

namespace lanewise::analysis {
namespace {

constexpr int kSide = 5;
using Point = std::array<int, 3>;

Polynomial unknown(int index) { return Polynomial::atom(static_cast<ir::ValueId>(index)); }

std::int64_t value_at(const Polynomial& polynomial, Point point) {
  std::int64_t value = polynomial.constant;
  for (const Term& term : polynomial.terms) value += term.coefficient * point[ir::index_of(term.factors[0])];
  return value;
}

TEST(Constraints, NeverDenyASolutionAndFindMostContradictions) {
  std::mt19937 random(1);
  const auto any_polynomial = [&] {
    Polynomial polynomial{static_cast<int>(random() % 13) - 6};
    for (int k = 0; k < 3; ++k) polynomial.add(unknown(k), static_cast<int>(random() % 5) - 2);
    return polynomial;
  };
  int unsolvable = 0;
  int denied = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::array inequalities{any_polynomial(), any_polynomial(), any_polynomial()};
    const Polynomial equality = any_polynomial();
    Constraints constraints;
    constraints.add_not_negative(inequalities);
    constraints.add_zero(equality);
    for (int k = 0; k < 3; ++k)
      constraints.add_not_negative(std::array{unknown(k), Polynomial{kSide - 1} - unknown(k)});

    bool has_solution = false;
    for (int index = 0; index < kSide * kSide * kSide; ++index) {
      const Point point{index % kSide, index / kSide % kSide, index / kSide / kSide};
      const auto holds = [&](const Polynomial& each) { return value_at(each, point) >= 0; };
      has_solution |= value_at(equality, point) == 0 && std::ranges::all_of(inequalities, holds);
    }
    ASSERT_TRUE(constraints.may_hold() || !has_solution) << "trial " << trial;
    unsolvable += has_solution ? 0 : 1;
    denied += constraints.may_hold() ? 0 : 1;
  }
  EXPECT_GT(denied, unsolvable * 9 / 10);
}

TEST(Constraints, EliminatingTheRowOfATriangleLeavesItsColumns) {
  const Polynomial row = unknown(0);
  const Polynomial column = unknown(1);
  const Polynomial size = unknown(2);
  const std::vector triangle{column, (row - column).add(-1), (size - row).add(-1)};
  EXPECT_EQ(eliminate(triangle, ir::ValueId{0}), (std::vector{column, (size - column).add(-2)}));
}

}  // namespace
}  // namespace lanewise::analysis
