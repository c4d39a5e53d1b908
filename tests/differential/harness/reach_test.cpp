// Random programs judge a mechanism only if some of them use it.

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <map>

#include "differential/fuzz/case.h"
#include "differential/trial.h"
#include "ir/frame.h"
#include "vplan/pipeline.h"

namespace lanewise::differential {
namespace {

constexpr std::uint64_t kMostSeeds = 20'000;  // The search ends once all are found, which takes far fewer.

/// One of the fuzzer's compiles.
struct Compile {
  bool says(std::string_view text) const { return plans.find(text) != std::string::npos; }
  /// Whether some loop's plan holds the text twice.
  bool repeats(std::string_view text) const {
    for (std::size_t first = plans.find(text); first != std::string::npos; first = plans.find(text, first + 1)) {
      if (plans.find(text, first + 1) < plans.find("\nloop", first)) return true;
    }
    return false;
  }
  std::string after(const std::string& pass) const { return kernel.emit("after:" + pass).text; }
  bool is_changed_by(const std::string& pass) const {
    const std::vector<std::string_view> passes = vplan::pass_names();
    return after(pass) != after(std::string(std::ranges::find(passes, pass)[-1]));
  }

  Kernel kernel;
  std::string plans = kernel.emit("vplan").text;
};

std::function<bool(const Compile&)> changes(const char* pass) {
  return [pass](const Compile& compile) { return compile.is_changed_by(pass); };
}

Kernel kernel_of(const fuzz::Case& test, Settings settings) {
  settings["emulate"] = settings.at("target");  // So that this CPU plays no part.
  settings["verify"] = "false";
  const Kernel kernel = check(test.source, make_options(settings)).kernels().at(0);
  return instance_of(kernel, test.trials.front());
}

TEST(Generator, ReachesTheRarerMechanisms) {
  std::map<std::string, std::function<bool(const Compile&)>> unreached{
      {"a mask of several alternatives", [](const Compile& c) { return c.repeats("widen or bool"); }},
      {"an unrolled store of bytes", [](const Compile& c) { return c.says("scalarized store, unrolled i8"); }},
      {"unlike integer fields", [](const Compile& c) { return c.says("alternate add") || c.says("alternate sub"); }},
      {"an alternating pack", [](const Compile& c) { return c.says("packed alternation"); }},
      {"a weighted sum", [](const Compile& c) { return c.says("weighted sum"); }},
      {"a linear scan of several values", [](const Compile& c) { return c.repeats("component"); }},
      {"a modular sum", [](const Compile& c) { return c.says("scan add") && c.says("widen urem"); }},
      {"a bounded scan", [](const Compile& c) { return c.says("bounded scan"); }},
      {"a fold across lanes", [](const Compile& c) { return c.says("folded across lanes"); }},
      {"blended fields", [](const Compile& c) { return c.says("blend fields"); }},
      {"a reduction of records", [](const Compile& c) { return c.says("total of a field"); }},
      {"packed branches",
       [](const Compile& c) { return c.says("packed select") && c.is_changed_by("flatten_like_branches"); }},
      {"a strided scan", [](const Compile& c) { return c.says("strided scan"); }},
      {"a delayed load", [](const Compile& c) { return c.says("delayed load"); }},
      {"a flattened hammock", [](const Compile& c) { return c.says(" flattened"); }},
      {"a regrouped run", [](const Compile& c) { return c.says(" regrouped"); }},
      {"an unrolled loop without checks", [](const Compile& c) { return c.says(", without "); }},
      {"a split scalar sum", [](const Compile& c) { return c.says("1 split"); }},
      {"a bundle of gathers", [](const Compile& c) { return c.repeats("gather by loads"); }},
      {"a gather of words", changes("merge_narrow_gathers")},
      {"a periodic load from any start", [](const Compile& c) { return c.says("check: multiple of"); }},
      {"a table in a row", [](const Compile& c) { return c.says("table in registers") && c.says("= address"); }},
      {"two delay lines", [](const Compile& c) { return c.repeats("is forwarded load"); }},
      {"few trips of two inner loops", [](const Compile& c) { return c.repeats("inner trips"); }},
      {"two bitmaps in one mask",
       [](const Compile& c) { return c.repeats("bitmap load") && c.says("scalar and i64"); }},
      {"a stored bitmap", [](const Compile& c) { return c.says("bitmap store"); }},
      {"a word made of a mask", [](const Compile& c) { return c.says("accumulate scalar or"); }},
      {"a count of what is left", changes("count_what_is_done")},
      {"an overlapping step", [](const Compile& c) { return c.says(", overlapping, "); }},
      {"a search that finds its lane", [](const Compile& c) { return c.says("is find exit"); }},
      {"scalar iterations first", [](const Compile& c) { return c.says("scalar iterations first"); }},
      {"a flag", [](const Compile& c) { return c.says("split where its flag changes"); }},
      {"borders", [](const Compile& c) { return c.says("split at tests of its counter"); }},
      {"a ring", [](const Compile& c) { return c.says("split where a subscript wraps"); }},
      {"a reversed loop", [](const Compile& c) { return c.says("reversed, so that"); }},
      {"mirrored lanes", [](const Compile& c) { return c.says("mirror their lanes"); }},
      {"a rerolled loop", [](const Compile& c) { return c.says("rolled up, since"); }},
      {"merged strips", changes("merge_strips")},
      {"an anchored window", changes("anchor_windows")},
      {"a divided counter", changes("divide_counters")},
      {"a hoisted bound", changes("hoist_bounds")},
      {"a loop that stops at its answer", changes("stop_at_answers")},
      {"a search for events", [](const Compile& c) { return c.says("skip to the next iteration"); }},
      {"a check of several rounds",
       [](const Compile& c) {
         return c.after("reroll_rounds").find(std::to_string(ir::frame::kVaryingSite)) != std::string::npos;
       }},
      {"a load of part of a vector", [](const Compile& c) { return c.says("load of whole vectors"); }},
      {"a store of part of a vector", [](const Compile& c) { return c.says("store of two runs"); }},
      {"a word from a record", [](const Compile& c) { return c.says("load of packed words"); }},
      {"a record from a word", [](const Compile& c) { return c.says("store of packed words"); }},
      {"unpacked fields", changes("unpack_fields")},
      {"the high half of a product", [](const Compile& c) { return c.says("umul_hi i32"); }},
      {"a filter that stores first", [](const Compile& c) { return c.says("last lane") && c.says("compress"); }},
      {"a filter of bytes", [](const Compile& c) { return c.says("compress by overlapping stores i8"); }},
      {"tabulated comparisons", [](const Compile& c) { return c.says("@constants"); }},
      {"bytes spread into bits", [](const Compile& c) { return c.says("collapsed") && c.says("bitmap store"); }},
      {"relieved pressure", changes("relieve_pressure")},
      {"a promoted element", changes("promote_elements")},
      {"a reloaded window", changes("reload_windows")},
      {"a carried key", changes("carry_keys")},
      {"separated extrema", changes("separate_extrema")},
      {"merged loads", changes("merge_loads")},
      {"a guarded store", changes("guard_costly_stores")},
      {"an interchange", [](const Compile& c) { return c.says("loop order:"); }},
      {"fused loops", [](const Compile& c) { return c.says("fused with the loop"); }},
      {"an unswitched nest", changes("unswitch_nests")},
      {"a cursor through a nest", changes("close_cursors")},
      {"a register tile", [](const Compile& c) { return c.says("register tile"); }},
      {"a depth of two loops", [](const Compile& c) { return c.says("register tile") && c.says("` and `"); }},
      {"expanded partial sums",
       [](const Compile& c) { return c.says("cache tile") && c.says("contiguous load f32 @temporary"); }},
      {"a jam", [](const Compile& c) { return c.says("unrolled and jammed"); }},
      {"sums that stay vectors", [](const Compile& c) { return c.says("so that its sums stay vectors"); }},
      {"an unmasked store to scratch", changes("unmask_scratch_stores")},
      {"redirected lanes", changes("redirect_masked_lanes")},
  };
  for (std::uint64_t seed = 0; seed < kMostSeeds && !unreached.empty(); ++seed) {
    const fuzz::Case test = fuzz::make_case(seed, {});
    for (const Settings& settings : test.configurations) {
      const Compile compile{kernel_of(test, settings)};
      std::erase_if(unreached, [&](const auto& mechanism) { return mechanism.second(compile); });
    }
  }
  for (const auto& [name, test] : unreached) ADD_FAILURE() << "no program reached " << name;
}

TEST(Stopping, LeavesThePlansOfRandomProgramsAsTheyAre) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const fuzz::Case test = fuzz::make_case(seed, {});
    for (Settings settings : test.configurations) {
      settings["timeout-ms"] = "0";
      const Compile plain{kernel_of(test, settings)};
      settings["timeout-ms"] = "1000";
      ASSERT_EQ(Compile{kernel_of(test, settings)}.plans, plain.plans) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace lanewise::differential
