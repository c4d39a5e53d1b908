// What remarks call the values of a kernel: the user's own text wherever there is one.

#include "vplan/report/words.h"

#include <gmock/gmock.h>

#include "dsl/program.h"
#include "frontend/lower.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;
using Words = std::vector<std::string>;

ir::Function lowered(const dsl::Program& program) {
  if (!program.ok) throw std::runtime_error(program.diagnostics[0].message);
  return frontend::lower(*program.kernels[0]).function;
}

ir::Function lowered(const std::string& body) {
  return lowered(dsl::check("kernel k(a: i64, x: f32[n], m: f32[n, 6], at: i64[n], y: mut f32[n]) {\n" + body + "\n}"));
}

Words words_for(const ir::Function& function, std::initializer_list<Op> ops) {
  Words words;
  for (ir::BlockId block : function.order) {
    for (ir::ValueId value : function.insts_of(block)) {
      if (std::ranges::count(ops, function[value].op) != 0) words.push_back(describe_value(function, value));
    }
  }
  return words;
}

Words accesses(const std::string& body) { return words_for(lowered(body), {Op::Load, Op::Store}); }

Words trip_counts(const std::string& body) {
  const ir::Function function = lowered(body);
  const analysis::Analyses analyses(function);
  Words words;
  for (analysis::LoopId loop : analyses.loops.all().ids()) {
    if (function[analyses.loops[loop].header].source_loop >= 0) words.push_back(describe_trip_count(analyses, loop));
  }
  return words;
}

TEST(Words, AnElementIsQuotedAsWritten) {
  EXPECT_THAT(accesses("for i in 0..n { let j = i * 6; y[j] += m[at[ i ]][a&3] }"),
              ElementsAre("y[j]", "at[ i ]", "m[at[ i ]][a&3]", "y[j]"));
}

TEST(Words, AQuotationIsOneShortLine) {
  EXPECT_THAT(accesses("y[0] = m[\n  a + # the row\n  1,\n  2\n]"), ElementsAre("m[a + 1, 2]", "y[0]"));
  EXPECT_THAT(accesses("y[a + 1000000001 + 1000000002 + 1000000003 + 1000000004 + 1000000005] = 0"),
              ElementsAre("y[a + 1000000001 + 10000 ... 1000000004 + 1000000005]"));
}

TEST(Words, AnElementOfAnArrayStatementIsItsOperand) {
  EXPECT_THAT(accesses("y[::-1] = x + m[:, 2] * x[at]"),
              UnorderedElementsAre("x", "m[:, 2]", "at", "x[at]", "y[::-1]"));
  EXPECT_THAT(accesses("let column = m[:, 1]; y += column"), UnorderedElementsAre("y", "column", "y"));
  EXPECT_THAT(accesses("f(m[:, 1], y) }\nfn f(from: f32[c], to: mut f32[c]) { to = from"), ElementsAre("from", "to"));
}

TEST(Words, AFormulaIsQuotedToo) {
  const dsl::formula::Operand operand{.name = "x", .type = dsl::Type::F32, .rank = 1};
  const ir::Function function = lowered(dsl::check_formula("x[1:] - x[:len(x)-1]", {&operand, 1}));
  EXPECT_THAT(words_for(function, {Op::Load}), ElementsAre("x[1:]", "x[:len(x)-1]"));
}

TEST(Words, ATableOfThePreludeIsCalledByItsFunction) {
  const Words words = words_for(lowered("y[0] = f32(sin(f64(a)))"), {Op::Load});
  ASSERT_FALSE(words.empty());
  EXPECT_THAT(words, Each("sin"));
}

TEST(Words, ALetNamesItsValueAndAVarDoesNot) {
  EXPECT_THAT(words_for(lowered("let bits = popcount(a); y[bits] = 0"), {Op::Popcount}), ElementsAre("bits"));
  EXPECT_THAT(trip_counts("var half = a / n; half -= 1; for i in 0..half { y[0] += 1 }"), ElementsAre("a / n - 1"));
  EXPECT_THAT(trip_counts("let last = a < 0 ? at[0] : 7; for i in 0..last { y[0] += 1 }"), ElementsAre("last"));
}

TEST(Words, WhatAnArrayFunctionCarriesIsCalledByIt) {
  EXPECT_THAT(words_for(lowered("y = cumsum(x)"), {Op::Phi}), ElementsAre("...", "cumsum"));
  EXPECT_THAT(words_for(lowered("y[sum(at)] = 0"), {Op::Phi}), ElementsAre("...", "sum"));
}

TEST(Words, TripCountsKeepTheirBrackets) {
  EXPECT_THAT(trip_counts("for i in 1..2 * ((a + 7) >> 3) { y[0] += 1 }"), ElementsAre("2 * ((a + 7) >> 3) - 1"));
  EXPECT_THAT(trip_counts("for i in 0..a step at[0] { y[0] += 1 }"), ElementsAre("the length of the range"));
  EXPECT_THAT(trip_counts("y[0] = sum(x)"), ElementsAre("one block of the sum"));
}

}  // namespace
}  // namespace lanewise::vplan
