#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "jit/x86/target.h"

/// Naming and choosing a target. The architecture defines these, and `Target`, which implements `vplan::Target`.
namespace lanewise::jit {

/// Each is followed by a zero byte.
using Names = std::span<const std::string_view>;

/// The quickest first. The last does not vectorize.
Names target_names();
/// Of the families of CPUs that have costs of their own.
Names family_names();
/// Of the optional features, each of which can be switched off.
Names feature_names();

bool host_runs(std::string_view target);

/// How the CPU to plan for differs from this one. The names come from the lists above.
struct Tuning {
  std::string_view family;  // Empty for this CPU's.
  std::vector<std::string_view> disabled_features;
};

/// An emulated CPU starts with every feature, and owes nothing to this one.
Target make_target(std::string_view target, const Tuning& tuning, bool is_emulated);

}  // namespace lanewise::jit
