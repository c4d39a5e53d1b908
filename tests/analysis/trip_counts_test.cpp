// Trip counts, and the invariant that verifying them observes nothing.

#include <gmock/gmock.h>

#include "analysis/support.h"

namespace lanewise::analysis {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// A loop over a byte, which goes on for as long as `test` holds.
std::string byte_loop(int start, const std::string& test, int step) {
  return "entry:\njump head\nhead:\n%i = phi i8 [entry: " + std::to_string(start) +
         "], [latch: %next]\n%more = " + test + "\nbranch %more, latch, done\nlatch:\n%next = add i8 %i, " +
         std::to_string(step) + "\njump head\ndone:\nreturn";
}

struct Comparison {
  const char* op;
  bool (*holds)(std::int8_t, std::int8_t);
};

constexpr Comparison kComparisons[] = {
    {"slt", [](std::int8_t a, std::int8_t b) { return a < b; }},
    {"sle", [](std::int8_t a, std::int8_t b) { return a <= b; }},
    {"ult", [](std::int8_t a, std::int8_t b) { return static_cast<std::uint8_t>(a) < static_cast<std::uint8_t>(b); }},
    {"ule", [](std::int8_t a, std::int8_t b) { return static_cast<std::uint8_t>(a) <= static_cast<std::uint8_t>(b); }},
};

/// Runs the loop. One that is still going after every byte has had its turn gives a count above 256.
int count_by_running(const Comparison& comparison, std::int8_t counter, std::int8_t bound, int step) {
  int trips = 0;
  for (; trips <= 256 && (step > 0 ? comparison.holds(counter, bound) : comparison.holds(bound, counter)); ++trips)
    counter = static_cast<std::int8_t>(counter + step);
  return trips;
}

/// Says whether the analysis gave a count.
bool check_count(const Comparison& comparison, std::int8_t start, std::int8_t bound, int step) {
  const std::string operands = step > 0 ? "%i, " + std::to_string(bound) : std::to_string(bound) + ", %i";
  const std::string text = byte_loop(start, comparison.op + (" i8 " + operands), step);
  const Analysed code(text);
  const std::optional<TripCount>& count = code.analyses.trip_counts[kOuter];
  if (!count || !count->constant) return false;
  EXPECT_EQ(*count->constant, count_by_running(comparison, start, bound, step)) << text;
  return true;
}

TEST(TripCounts, AgreeWithRunningTheLoop) {
  constexpr std::int8_t kEnds[] = {-128, -127, -5, 0, 1, 10, 125, 127};
  int tried = 0;
  int counted = 0;
  for (const Comparison& comparison : kComparisons) {
    for (const int step : {1, 3, -1, -4}) {
      for (const std::int8_t start : kEnds) {
        for (const std::int8_t bound : kEnds) {
          ++tried;
          counted += check_count(comparison, start, bound, step) ? 1 : 0;
        }
      }
    }
  }
  EXPECT_GT(counted, tried / 2);
}

TEST(TripCounts, AreUnknownIfTheCounterMayWrapOrMovesAway) {
  EXPECT_FALSE(Analysed(byte_loop(0, "sle i8 %i, 127", 1)).analyses.trip_counts[kOuter]);
  EXPECT_FALSE(Analysed(byte_loop(0, "slt i8 %i, 127", 2)).analyses.trip_counts[kOuter]);
  EXPECT_FALSE(Analysed(byte_loop(0, "slt i8 %i, 10", -1)).analyses.trip_counts[kOuter]);
}

TEST(TripCounts, AreSymbolic) {
  const Analysed code(counted_loop(""));
  EXPECT_EQ(code.analyses.trip_counts[kOuter], (TripCount{Polynomial::atom(code["%n"]), 1, true}));
}

const std::string kLoopWithBreak = counted_loop("%stop = stopped bool\nbranch %stop, done, rest\nrest:");

TEST(TripCounts, StayExactPastACheckButNotPastABreak) {
  const Analysed checked(counted_loop("%ok = ult i64 %i, %k\nbranch %ok, rest, bad\nbad:\nfail #0\nrest:"));
  EXPECT_TRUE(checked.analyses.trip_counts[kOuter].value().exact);
  EXPECT_FALSE(Analysed(kLoopWithBreak).analyses.trip_counts[kOuter].value().exact);
}

TEST(ExpectedTrips, OfAGroupedLoopAndItsRemainderCoverThoseOfThePlainLoop) {
  const auto grouped = [](const std::string& count) {
    return R"(
      entry:
        %n = argument i64 #5 extent
        %bound = add i64 )" +
           count + R"(, -3
        jump head
      head:
        %i = phi i64 [entry: 0], [latch: %next]
        %more = slt i64 %i, %bound
        branch %more, latch, rest
      latch:
        %next = add i64 %i, 4
        jump head
      rest:
        jump tail
      tail:
        %j = phi i64 [rest: %i], [again: %after]
        %left = slt i64 %j, )" +
           count + R"(
        branch %left, again, done
      again:
        %after = add i64 %j, 1
        jump tail
      done:
        return)";
  };
  const Analysed unknown(grouped("%n"));
  EXPECT_EQ(4 * expected_trips(unknown.analyses, LoopId{0}),
            expected_trips(Analysed(counted_loop("")).analyses, kOuter));
  EXPECT_EQ(expected_trips(unknown.analyses, LoopId{1}), 1.5F);
  const Analysed known(grouped("14"));
  EXPECT_EQ(expected_trips(known.analyses, LoopId{0}), 3);
  EXPECT_EQ(expected_trips(known.analyses, LoopId{1}), 2);
}

TEST(ExpectedTrips, AreFewerWhereTheCountDependsOnData) {
  const auto inner_trips = [](const std::string& length) {
    const Analysed code(counted_loop(R"(
        %loaded = load i64 @x %base, %i
        %length = smin i64 %n, )" + length +
                                     R"(
        jump inner
      inner:
        %j = phi i64 [body: 0], [again: %after]
        %left = slt i64 %j, %length
        branch %left, again, out
      again:
        %after = add i64 %j, 1
        jump inner
      out:)"));
    return expected_trips(code.analyses, kInner);
  };
  EXPECT_EQ(inner_trips("%i"), inner_trips("%k"));
  EXPECT_LT(inner_trips("%loaded"), inner_trips("%i"));
}

/// What a transform does when it proves that a branch always goes one way.
void settle_branch(Analysed& code, const char* block, bool outcome) {
  const ir::ValueId constant = code.function.insts.add({.op = ir::Op::Const, .type = ir::kBool, .imm = outcome});
  code.function[code.block(block)].condition = constant;
}

TEST(TripCountVerifier, FindsAStaleCountUntilItIsInvalidated) {
  Analysed code(kLoopWithBreak);
  TripCounts& counts = code.analyses.trip_counts;
  ASSERT_FALSE(counts[kOuter]->exact);
  EXPECT_NO_THROW(counts.verify());

  settle_branch(code, "body", false);
  EXPECT_THAT([&] { counts.verify(); }, ThrowsMessage<ir::VerifyError>(HasSubstr("is stale")));
  EXPECT_FALSE(counts[kOuter]->exact) << "verifying must not refresh the count";

  counts.invalidate(kOuter);
  EXPECT_TRUE(counts[kOuter]->exact);
  EXPECT_NO_THROW(counts.verify());
}

TEST(TripCountVerifier, ComputesNothingInTheOriginal) {
  Analysed code(kLoopWithBreak);
  const TripCounts& counts = code.analyses.trip_counts;
  counts.verify();
  EXPECT_FALSE(counts.is_cached(kOuter));

  settle_branch(code, "body", false);
  EXPECT_NO_THROW(counts.verify());
  EXPECT_TRUE(counts[kOuter]->exact);
}

TEST(TripCountVerifier, SkipsALoopThatAConstantBranchCutsOff) {
  Analysed code(R"(
    entry:
      %wanted = stopped bool
      branch %wanted, before, done
    before:
      jump head
    head:
      %i = phi i64 [before: 0], [latch: %next]
      %more = slt i64 %i, 10
      branch %more, latch, done
    latch:
      %next = add i64 %i, 1
      jump head
    done:
      return)");
  const TripCounts& counts = code.analyses.trip_counts;
  ASSERT_EQ(counts[kOuter]->constant, 10);
  code.function[code["%more"]].op = ir::Op::SLe;
  EXPECT_THROW(counts.verify(), ir::VerifyError);

  settle_branch(code, "entry", false);
  EXPECT_NO_THROW(counts.verify());
}

}  // namespace
}  // namespace lanewise::analysis
