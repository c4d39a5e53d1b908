#include "differential/fuzz/case.h"

#include <algorithm>
#include <cctype>

#include "differential/generator/generator.h"
#include "differential/isolation.h"
#include "differential/random.h"

namespace lanewise::fuzz {
namespace {

using namespace differential;

constexpr int kPatienceMs = 300;

Settings choose_options(Random& random, const std::string& target) {
  Settings options{{"target", target}};
  const auto sometimes = [&](int chance, const char* name, std::initializer_list<const char*> values) {
    if (random.percent(chance)) options[name] = random.pick(values);
  };
  if (target != "scalar") {
    sometimes(65, "force-lanes", {"2", "4", "4", "8", "8", "16", "16", "32", "64"});
    sometimes(50, "force-unroll", {"1", "1", "2", "2", "3", "4", "4", "8"});
    sometimes(50, "force-depth", {"1", "1", "1", "2", "2", "3"});
    options["tune-for"] = random.pick({"intel", "intel-downfall", "zen2", "zen3", "zen4", "zen5"});
    sometimes(15, "disable-features", {"vnni,avx-vnni", "vbmi", "vbmi2", "vnni,vbmi,vbmi2,vpopcntdq,bitalg,avx-vnni"});
  }
  sometimes(6, "threads", {"2", "3", "7"});
  if (options.contains("threads")) options["force-split"] = "true";
  sometimes(10, "timeout-ms", {"600000"});  // The code then polls its stop flag.
  return options;
}

/// Sizes at which arrays of many axes stay small, and now and then those at which a sum goes by rows.
void choose_shape_sizes(Random& random, const generator::Program& program, Settings& trial) {
  const auto size = [&](int most) { return std::to_string(random.percent(3) ? 0 : random.between(1, most)); };
  trial["m"] = size(9);
  if (program.is_quadratic || random.percent(40)) {
    trial["n"] = size(random.percent(15) ? 2 : 40);
  } else if (random.percent(3)) {
    trial["m"] = std::to_string(random.between(63, 66));
    trial["n"] = std::to_string(random.between(255, 270));
  } else {
    trial["n"] = size(random.percent(10) ? 600 : 140);
  }
}

/// Which sizes stretch, and the types of a generic kernel.
Settings choose_variant(Random& random, const generator::Program& program) {
  Settings variant;
  for (const auto& [name, full] : program.stretching_sizes) {
    variant[name] = program.may_misfit && random.percent(20) ? random.pick({"0", "2"})
                    : random.percent(50)                     ? "1"
                                                             : full;
  }
  for (const auto& [name, types] : program.type_variables) variant[name] = random.pick(types);
  return variant;
}

void choose_shapes(Random random, const generator::Program& program, std::vector<Settings>& trials) {
  // Each variant costs another compile, so the usual trials share two.
  std::vector<Settings> variants(std::max<std::size_t>(2, trials.size() / 2));
  for (Settings& variant : variants) variant = choose_variant(random, program);
  for (std::size_t k = 0; k < trials.size(); ++k) {
    const Settings& variant = k < kUsualTrials ? variants[k == 0 ? 0 : 1] : random.pick(variants);
    trials[k].insert(variant.begin(), variant.end());
    choose_shape_sizes(random, program, trials[k]);
  }
}

}  // namespace

Comparison Case::run() const { return compare_with_interpreter(source, configurations, trials, kPatienceMs); }

Case make_case(std::uint64_t seed, const Settings& fixed, int trial_count) {
  const generator::Program program = generator::generate(seed);
  Case test{program.source};
  Random random(seed, "case");
  for (const char* target : {"avx512", "avx2", random.pick({"avx512", "avx2", "scalar"})}) {
    test.configurations.push_back(choose_options(random, fixed.contains("emulate") ? fixed.at("emulate") : target));
  }
  Random tiling(seed, "tiles");
  for (Settings& options : test.configurations) {
    if (tiling.percent(program.has_deep_nests ? 70 : 30))
      options["force-tiles"] = tiling.pick({"1", "2", "3", "5", "8", "16", "33"});
    if (program.has_deep_nests && tiling.percent(15)) options.insert({{"threads", "3"}, {"force-split", "true"}});
  }
  for (int k = 0; k < trial_count; ++k) {
    Settings& trial = test.trials.emplace_back();
    trial["seed"] = std::to_string(random.between(0, 999'999));
    // Any other layout costs another compile.
    const bool is_dense = k % kUsualTrials != 0;
    trial["layout"] = is_dense ? "dense" : random.pick({"dense", "dense", "strided", "overlap", "overlap", "same"});
    if (program.tests_aliasing && k % 2 == 1) trial["layout"] = "same";
    if (k == trial_count - 1 && random.percent(program.tests_aliasing ? 35 : 10)) trial["specialize"] = "true";
    if (program.is_quadratic) trial["n"] = std::to_string(random.between(0, 70));
    if (program.has_deep_nests) {
      trial["n"] = std::to_string(random.between(0, random.percent(30) ? 6 : 36));
      trial["m"] = std::to_string(random.between(0, random.percent(30) ? 6 : 19));
    }
  }
  if (program.has_shapes) choose_shapes(Random(seed, "shape sizes"), program, test.trials);
  for (const auto& [name, value] : fixed) {
    for (Settings& settings : is_option(name) ? test.configurations : test.trials) settings[name] = value;
  }
  return test;
}

std::string Finding::kind() const {
  const bool is_about_data =
      fault.starts_with("wrong") || fault.starts_with("stray") || fault.find("failure:") != std::string::npos;
  std::string text = fault.substr(0, is_about_data ? fault.find(':') : std::min(fault.find(", in "), fault.find('\n')));
  std::erase_if(text, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return text;
}

std::string Finding::as_file_test() const {
  return "# " + fault.substr(0, fault.find('\n')) + "\n" + source + "# COMPARE: " + to_string(settings) + "\n";
}

Case Finding::as_case() const {
  Case test{source, {{}}, {{}}};
  for (const auto& setting : settings)
    (is_option(setting.first) ? test.configurations : test.trials)[0].insert(setting);
  return test;
}

Finding examine(const Case& test) {
  const Outcome outcome = isolate([&] { report(test.run().fault); }, kSecondsPerStep);
  const std::size_t colon = outcome.step.find(':');
  Finding finding{test.source, parse_settings(outcome.step.substr(colon + 1)), outcome.report};
  if (!outcome.death.empty()) finding.fault = outcome.death + " while " + outcome.step.substr(0, colon);
  finding.settings.emplace("seed", "0");
  finding.settings.emplace("target", "interp");
  return finding;
}

}  // namespace lanewise::fuzz
