#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "differential/compare.h"

namespace lanewise::fuzz {

using differential::Settings;

/// Processor time after which a compile or a call counts as hung. Sanitizers and verifiers slow each fiftyfold.
inline constexpr int kSecondsPerStep = 20;
inline constexpr int kUsualTrials = 4;

/// A program, the options to compile it with, and the arguments to call it on.
struct Case {
  std::string source;
  std::vector<Settings> configurations;
  std::vector<Settings> trials;

  differential::Comparison run() const;
};

/// The case of that seed. `fixed` overrules its choice of options and arguments.
Case make_case(std::uint64_t seed, const Settings& fixed, int trial_count = kUsualTrials);

/// A program that goes wrong under one set of options and arguments.
struct Finding {
  std::string source;
  Settings settings;
  std::string fault;  // Empty if nothing goes wrong.

  /// The fault without its particulars, which shrinking must keep.
  std::string kind() const;
  /// A file test that fails until the fault is mended.
  std::string as_file_test() const;
  Case as_case() const;
};

/// Runs the case in a child process, so that crashes and hangs are findings too.
Finding examine(const Case& test);

}  // namespace lanewise::fuzz
