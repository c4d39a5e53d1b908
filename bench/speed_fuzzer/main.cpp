// Looks for cliffs. It invents loops, spells each in several ways, and reports a spelling that is much slower than
// another, than a forced plan, or than the scalar target. A cliff is shrunk first, and what is left names its kind.

#include <cmath>
#include <iostream>
#include <map>

#include "differential/spellings/spell.h"
#include "differential/text.h"
#include "race.h"

namespace {

using namespace lanewise::bench;
using namespace lanewise::spellings;

constexpr std::uint64_t kRespellings = 5;

constexpr const char* kUsage = R"(usage: bench_speed_fuzzer [NAME=VALUE...]
  first=SEED    the first seed (0)
  count=N       how many loops to invent (100)
  ratio=X       a cliff is at least so many times slower (2)
  target=NAME   the target (auto)
)";

struct Cliff {
  Algorithm algorithm;
  Entrant slow;
  Entrant quick;
  double ratio;

  std::string kind() const {
    std::string rival = describe(quick.style);
    if (!quick.options.empty()) rival = quick.options[0].first == "target" ? "the scalar target" : "a forced plan";
    return describe(algorithm) + ": " + describe(slow.style) + " is slower than " + rival;
  }
};

class Campaign {
 public:
  Campaign(std::string target, double least_ratio) : target_(std::move(target)), least_ratio_(least_ratio) {}

  void examine(std::uint64_t seed) {
    const Algorithm algorithm = invent(seed);
    std::vector<Entrant> entrants(1);
    for (std::uint64_t k = 0; k < kRespellings; ++k) {
      entrants.push_back({choose_style(algorithm, seed * kRespellings + k)});
    }
    const std::ptrdiff_t ordinary = std::ssize(entrants);
    add_forced_plans(entrants);

    const std::vector<double> times = race(algorithm, entrants, target_);
    const auto slowest = std::max_element(times.begin(), times.begin() + ordinary);
    const auto quickest = std::ranges::min_element(times);
    const Cliff cliff{algorithm, entrants[slowest - times.begin()], entrants[quickest - times.begin()],
                      *slowest / *quickest};
    logarithms_ += std::log(cliff.ratio);
    ++loops_;
    if (const auto again = confirmed(cliff); again) report(seed, shrunk(*again));
  }

  /// Says whether there was no cliff.
  bool summarize() const {
    int cliffs = 0;
    for (const auto& [kind, count] : kinds_) {
      std::cout << count << " x " << kind << "\n";
      cliffs += count;
    }
    std::cout << loops_ << " loops, " << cliffs << " with a cliff, of " << kinds_.size()
              << " kinds; quickest time over slowest spelling's: " << std::exp(-logarithms_ / loops_) << "\n";
    return cliffs == 0;
  }

 private:
  static void add_forced_plans(std::vector<Entrant>& entrants) {
    entrants.push_back({.options = {{"target", "scalar"}}});
    for (const char* depth : {"1", "2"}) {
      for (const auto& [lanes, unroll] : {std::pair{"8", "1"}, {"8", "4"}, {"32", "1"}}) {
        entrants.push_back({.options = {{"force-depth", depth}, {"force-lanes", lanes}, {"force-unroll", unroll}}});
      }
    }
  }

  /// With its ratio measured afresh, if that is still a cliff's.
  std::optional<Cliff> confirmed(Cliff cliff) const {
    if (cliff.ratio < least_ratio_) return std::nullopt;
    const std::vector<double> times = race(cliff.algorithm, {cliff.slow, cliff.quick}, target_);
    cliff.ratio = times[0] / times[1];
    return cliff.ratio >= least_ratio_ ? std::optional(cliff) : std::nullopt;
  }

  static std::vector<Cliff> simplifications_of(const Cliff& cliff) {
    std::vector<Cliff> simpler;
    for (const Way way : cliff.slow.style.ways) std::erase(simpler.emplace_back(cliff).slow.style.ways, way);
    for (const Way way : cliff.quick.style.ways) std::erase(simpler.emplace_back(cliff).quick.style.ways, way);
    if (!cliff.quick.options.empty()) simpler.emplace_back(cliff).quick.options.clear();
    for (const Algorithm& algorithm : simplifications(cliff.algorithm))
      simpler.emplace_back(cliff).algorithm = algorithm;
    return simpler;
  }

  Cliff shrunk(const Cliff& cliff) const {
    for (const Cliff& simpler : simplifications_of(cliff)) {
      if (const auto smaller = confirmed(simpler)) return shrunk(*smaller);
    }
    return cliff;
  }

  void report(std::uint64_t seed, const Cliff& cliff) {
    if (kinds_[cliff.kind()]++ > 0) return;
    const Spelling slow = spell(cliff.algorithm, cliff.slow.style);
    std::cout << "# Seed " << seed << ", " << cliff.ratio << " times. " << cliff.kind();
    for (const auto& [name, value] : cliff.quick.options) std::cout << " " << name << "=" << value;
    std::cout << "\n#: k";
    for (const auto& [name, value] : slow.settings) std::cout << " " << name << "=" << value;
    std::cout << "\n" << slow.source << std::endl;
  }

  std::string target_;
  double least_ratio_;
  int loops_ = 0;
  double logarithms_ = 0;
  std::map<std::string, int> kinds_;
};

}  // namespace

int main(int count, char** arguments) {
  using namespace lanewise::differential;
  try {
    Settings settings{{"first", "0"}, {"count", "100"}, {"ratio", "2"}, {"target", "auto"}};
    for (const auto& [name, value] : parse_settings(join({arguments + 1, arguments + count}, " "))) {
      if (!settings.contains(name)) throw std::invalid_argument("there is no setting '" + name + "'");
      settings[name] = value;
    }
    Campaign campaign(settings["target"], std::stod(settings["ratio"]));
    const std::uint64_t first = std::stoull(settings["first"]);
    const std::uint64_t end = first + std::stoull(settings["count"]);
    for (std::uint64_t seed = first; seed < end; ++seed) campaign.examine(seed);
    return campaign.summarize() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\n" << kUsage;
    return 2;
  }
}
