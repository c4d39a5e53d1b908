// The comparison, the isolation and the shrinker must themselves be able to fail.

#include <gmock/gmock.h>

#include <barrier>
#include <csignal>
#include <set>
#include <thread>

#include "differential/fuzz/shrink.h"
#include "differential/generator/generator.h"
#include "differential/guarded_memory.h"
#include "differential/isolation.h"
#include "differential/trial.h"
#include "emulator/interpreter.h"
#include "ir/parser.h"

namespace lanewise::differential {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

Kernel interpreted(const std::string& body) {
  const std::string source = "kernel k(x: f32[n], y: mut f32[n]) {\n" + body + "\n}";
  return compile(source, make_options({{"target", "interp"}})).kernel("k");
}

std::string difference(const std::string& reference, const std::string& other) {
  return Trial(interpreted(reference), {{"seed", "1"}, {"n", "9"}, {"layout", "dense"}}, {})
      .compare(interpreted(other));
}

TEST(Trial, TellsEachKindOfDifference) {
  EXPECT_EQ(difference("y = x", "for i in 0..n { y[i] = x[i] }"), "");
  EXPECT_EQ(difference("y = nan", "y = -nan"), "");
  EXPECT_EQ(difference("y = 1", "y = 1; y[8] = 2"), "wrong value: y at 8 is 2, not 1");
  EXPECT_THAT(difference("y = 0.0", "y = -0.0"), StartsWith("wrong value"));
  EXPECT_THAT(difference("y[9] = 1", "y[8] = 1"), StartsWith("missed failure"));
  EXPECT_THAT(difference("y[8] = 1", "y[9] = 1"), StartsWith("false failure"));
}

/// As `difference`, for kernels of these parameters.
std::string difference_on(const std::string& parameters, const std::string& reference, const std::string& other,
                          Settings settings = {}) {
  const auto kernel = [&](const std::string& body) {
    return compile("kernel k" + parameters + " {\n" + body + "\n}", make_options({{"target", "interp"}})).kernel("k");
  };
  settings.insert({{"seed", "1"}, {"n", "9"}, {"layout", "dense"}});
  return Trial(kernel(reference), settings, {}).compare(kernel(other));
}

TEST(Trial, ComparesStorageTypes) {
  for (const std::string parameters : {"(y: mut f16[n])", "(y: mut bf16[n])"}) {
    EXPECT_EQ(difference_on(parameters, "y = nan", "y = -nan"), "");
    EXPECT_EQ(difference_on(parameters, "y = 1", "y = 1; y[8] = -2.5"), "wrong value: y at 8 is -2.5, not 1");
    EXPECT_THAT(difference_on(parameters, "y = inf", "y = nan"), StartsWith("wrong value"));
    EXPECT_THAT(difference_on(parameters, "y = 0.0", "y = -0.0"), StartsWith("wrong value"));
  }
  EXPECT_EQ(difference_on("(y: mut bit[n])", "y = true", "for i in 0..n { y[i] = true }"), "");
  EXPECT_THAT(difference_on("(y: mut bit[n])", "y = true", "y = true; y[8] = false"), StartsWith("wrong value"));
}

TEST(Trial, GivesATypeVariableItsType) {
  EXPECT_EQ(difference_on("<T>(y: mut T[n])", "y = T.max", "y = 1", {{"T", "i16"}}),
            "wrong value: y at 0 is 1, not 32767");
}

TEST(GuardedMemory, LearnsOfWritesFromThreadsThatFaultTogether) {
  const auto work = [] {
    constexpr int kRounds = 2000;
    const std::span<std::byte> area = guarded::area(0, 2);
    const guarded::LearnWrites learning;
    std::barrier next_round(2, []() noexcept { guarded::set_writable(0, false); });
    const auto write = [&](std::size_t at) {
      for (int round = 0; round < kRounds; ++round) {
        next_round.arrive_and_wait();
        area[at] = std::byte{1};
      }
    };
    std::thread other(write, 1);
    write(0);
    other.join();
    report(guarded::is_writable(0) ? "learnt" : "missed");
  };
  const Outcome outcome = isolate(work, 20);
  EXPECT_EQ(outcome.death, "");
  EXPECT_EQ(outcome.report, "learnt");
}

TEST(Isolation, SurvivesAReadPastAGuardedArea) {
  const auto work = [] {
    report("so far");
    begin_step("reading");
    const std::span<std::byte> area = guarded::area(0, 100);
    report(std::to_string(*reinterpret_cast<volatile char*>(area.data() + area.size())));
  };
  const Outcome outcome = isolate(work, 5);
  EXPECT_EQ(outcome.report, "so far");
  EXPECT_EQ(outcome.step, "reading");
  EXPECT_NE(outcome.death, "");
}

/// Copies 16 lanes from `source` to `copy`, loading only the first `count`.
void emulate_copy(const void* source, std::uint64_t count, void* copy) {
  const ir::Function function = ir::parse(R"(
b0:
  %source = argument i64 #5
  %count = argument i64 #6
  %copy = argument i64 #7
  %mask = lanes_below boolx16 %count #0
  %lanes = load i32x16 %source, 0, %mask
  store %copy, 0, %lanes
  return
)");
  std::array<std::uint64_t, 8> frame{};
  frame[5] = reinterpret_cast<std::uintptr_t>(source);
  frame[6] = count;
  frame[7] = reinterpret_cast<std::uintptr_t>(copy);
  emulator::interpret(function, frame.data());
}

TEST(Emulator, FillsMaskedOffLanesWithJunk) {
  std::array<std::int32_t, 16> source{};
  source.fill(7);
  std::array<std::int32_t, 16> copy{};
  emulate_copy(source.data(), 3, copy.data());
  EXPECT_EQ(std::ranges::count(copy, 7), 3);
  EXPECT_GT(std::set(copy.begin(), copy.end()).size(), 4U);
}

TEST(Emulator, FaultsOnlyOnActiveLanes) {
  const auto death_of = [](std::uint64_t count) {
    std::array<std::int32_t, 16> copy{};
    return isolate([&] { emulate_copy(guarded::area(0, 12).last(12).data(), count, copy.data()); }, 5).death;
  };
  EXPECT_EQ(death_of(3), "");
  EXPECT_NE(death_of(4), "");
}

TEST(Isolation, EndsAHang) {
  const auto work = [] {
    while (true) std::raise(0);
  };
  EXPECT_EQ(isolate(work, 1).death, "hang");
}

TEST(Generator, GivesOneProgramForEachSeed) {
  EXPECT_EQ(generator::generate(7).source, generator::generate(7).source);
  EXPECT_NE(generator::generate(7).source, generator::generate(8).source);
}

TEST(Shrinker, KeepsOnlyWhatTheFaultNeeds) {
  const auto judge = [](const fuzz::Case& test) {
    fuzz::Finding finding;
    try {
      check(test.source);
      if (test.source.find("popcount") != std::string::npos) finding.fault = "wrong value: y";
    } catch (const Error&) {
      finding.fault = "rejected";
    }
    return finding;
  };
  const char* source = R"(kernel k(x: i32[n], y: mut i32[n], a: i32) {
  var s: i32 = 0
  for i in 0..n {
    s += x[i]
    if (x[i] > a) {
      y[i] = (min(popcount(x[i]), s) + a)
    }
  }
}
)";
  const fuzz::Finding small =
      fuzz::shrink({source, {{"target", "avx2"}, {"threads", "2"}}, "wrong value: y"}, judge, 60);
  EXPECT_EQ(small.source, "kernel k(y: mut i32[n]) {\n  for i in 0..n {\n    y[i] = popcount(1)\n  }\n}\n");
  EXPECT_THAT(small.as_file_test(), HasSubstr("# COMPARE: layout=dense target=scalar\n"));
}

}  // namespace
}  // namespace lanewise::differential
