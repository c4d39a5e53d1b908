// The names by which options choose an instruction set, a table of timings and features.

#include <algorithm>

#include "jit/target.h"

namespace lanewise::jit {
namespace {

template <class Enum>
Enum named(Names names, std::string_view name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

Names target_names() { return kIsaNames; }
Names family_names() { return kFamilyNames; }
Names feature_names() { return kFeatureNames; }

bool host_runs(std::string_view target) { return runs(host_cpu(), named<Isa>(kIsaNames, target)); }

Target make_target(std::string_view target, const Tuning& tuning, bool is_emulated) {
  Cpu cpu = is_emulated ? Cpu{.level = 4, .features = UINT8_MAX} : host_cpu();
  for (const std::string_view feature : tuning.disabled_features) cpu.disable(named<Feature>(kFeatureNames, feature));
  if (!tuning.family.empty()) {
    cpu.family = named<Family>(kFamilyNames, tuning.family);
    cpu.l1_bytes = Cpu().l1_bytes;
    cpu.l2_bytes = Cpu().l2_bytes;
  }
  return Target(named<Isa>(kIsaNames, target), cpu);
}

}  // namespace lanewise::jit
