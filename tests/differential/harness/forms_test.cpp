// Random programs judge a form of the language only if some of them hold it, and those mostly run to their end.

#include <gmock/gmock.h>

#include <algorithm>
#include <optional>
#include <regex>

#include "differential/fuzz/case.h"

namespace lanewise::differential {
namespace {

constexpr std::uint64_t kMostSeedsForForms = 40'000;  // The search ends once all are found, which takes far fewer.
constexpr int kProgramsPerForm = 6;

struct Form {
  const char* name;
  /// A cheap test that comes before the pattern.
  const char* text;
  const char* pattern = "";
};

constexpr Form kForms[] = {
    {"a new axis", "None]"},
    {"a new axis by its other name", "newaxis"},
    {"a size that may be 1", "of_size"},
    {"a slice whose length is an argument", ":length"},
    {"a slice whose length depends on data", ":(choice"},
    {"a slice whose length depends on a counter", "% 2 == 0 ? 1 :"},
    {"a triangle", ":(j"},
    {"four axes", "keepdims", R"(mut \w+\[([^,\]]+, ){3})"},
    {"an ellipsis", "..."},
    {"a transposed place", ".T = "},
    {"an operand that is its target transposed", ".T", R"(\n +(y\d+) \S?= .*\b\1\.T)"},
    {"a negative index", "[-1]"},
    {"a negative bound", "1:-1"},
    {"a subscript of a computed array", ")[:"},
    {"a transposed computed array", ").T"},
    {"a gather from a computed array", ")[clamp("},
    {"a writable copy", "var t", R"(var t\d+ = )"},
    {"a scratch array that starts from a value", "var t", R"(var t\d+: \w+\[.*\] = )"},
    {"a named array", "let t", R"(let t\d+ = .*axis=)"},
    {"a negative axis", "axis=-"},
    {"several axes", "axis=("},
    {"no axis", "axis=None"},
    {"kept dimensions", "keepdims=true"},
    {"a method", ").max("},
    {"degrees of freedom", "ddof="},
    {"nested reductions", "axis=", R"(axis=-?\d\)+, axis=)"},
    {"a reduction in a fast kernel", "axis=", "^fast"},
    {"running sums along an axis", "cumsum(", R"(cumsum\(\w+, axis=-?\d)"},
    {"a matrix product", " @ "},
    {"a matrix product in place", " @= "},
    {"a clip on one side", "clip(", R"(clip\(.*, None\))"},
    {"a generic fn of scalars", "<T, U>(a: T"},
    {"a generic fn of an array", "<T>(a: T["},
    {"a generic fn that writes", "(target: mut T["},
    {"a kernel for any float", "kernel k<fT"},
    {"a kernel for any integer", "iT>("},
    {"an array of f16", "mut f16["},
    {"an array of bf16", "mut bf16["},
    {"a scalar half", "f16", R"(a\d+: b?f16)"},
    {"a result that is a half", "f16 {"},
    {"a table of halves", "f16[", R"(const \w+: b?f16\[)"},
    {"a scratch array of halves", "f16[", R"(var \w+: b?f16\[)"},
    {"a conversion to a half", "(bf16("},
    {"a table of bits", "bit[", R"(const \w+: bit\[)"},
    {"a scratch array of bits", "bit[", R"(var \w+: bit\[)"},
    {"bits stored in a loop", "mut bit[", R"((y\d+): mut bit[^]*\n +\1\[i\w+\] = )"},
    {"bits stored at any offset", "mut bit[", R"((y\d+): mut bit[^]*\n +\1\[p\d+:)"},
};

constexpr std::string_view kFunctions =
    "prod mean var std argmin argmax any all amin amax nansum nanprod nanmean nanvar nanstd nanmin nanmax nanargmin "
    "nanargmax nancumsum matmul arcsin arccos arctan arctan2 arcsinh arccosh arctanh asinh acosh atanh absolute fabs "
    "rint fmod power floor_divide remainder mod maximum minimum fmax fmin clip sign signbit nextafter";

struct Tally {
  std::string name;
  std::string text;
  std::regex pattern;
  int programs = 0;
  int succeeded = 0;
  int failed = 0;

  bool wants(const std::string& source) const {
    return programs < kProgramsPerForm && source.find(text) != std::string::npos && std::regex_search(source, pattern);
  }
};

std::vector<Tally> empty_tallies() {
  std::vector<Tally> tallies;
  for (const Form& form : kForms) tallies.push_back({form.name, form.text, std::regex(form.pattern)});
  for (const std::string& name : split(kFunctions, ' ')) {
    tallies.push_back({name, name + "(", std::regex("\\b" + name + "\\(")});
  }
  return tallies;
}

TEST(Generator, WritesEachArrayFormSoThatItMostlyRuns) {
  std::vector<Tally> tallies = empty_tallies();
  const auto is_short = [](const Tally& tally) { return tally.programs < kProgramsPerForm; };
  for (std::uint64_t seed = 0; seed < kMostSeedsForForms && std::ranges::any_of(tallies, is_short); ++seed) {
    fuzz::Case test = fuzz::make_case(seed, {});
    test.configurations.clear();  // Only the interpreter runs.
    std::optional<Comparison> result;
    for (Tally& tally : tallies) {
      if (!tally.wants(test.source)) continue;
      if (!result) result = test.run();
      ASSERT_EQ(result->fault, "") << "seed " << seed;
      ++tally.programs;
      tally.succeeded += result->succeeded;
      tally.failed += result->failed;
    }
  }
  for (const Tally& tally : tallies) {
    EXPECT_EQ(tally.programs, kProgramsPerForm) << "too few programs hold " << tally.name;
    EXPECT_GT(tally.succeeded, tally.failed) << "most calls fail with " << tally.name;
  }
}

}  // namespace
}  // namespace lanewise::differential
