#pragma once

#include <string>
#include <vector>

#include "differential/text.h"
#include "lanewise/lanewise.hpp"

namespace lanewise::differential {

/// The options among `settings`, with `verify` on unless they say otherwise. They provide
/// `extern fn host_scale(x: f64, k: i32) -> f64`. A target that this CPU lacks, or that `emulate` names, is emulated:
/// its machine code is made and checked, but its plans are interpreted.
Options make_options(const Settings& settings);
/// A line for each target whose machine code this CPU cannot run.
std::string skipped_targets();

struct Comparison {
  /// The first thing that went wrong, as "kind: details"; empty if nothing did.
  std::string fault;
  /// The options and arguments under which it did.
  Settings settings;
  /// Counts of the interpreter's calls.
  int succeeded = 0;
  int failed = 0;
  int timed_out = 0;
};

/// Compiles `source` under each of `configurations`, and compares each kernel with the interpreter on each of `trials`.
/// The source's `# DATA:` lines give ranges for the arguments. Each step is announced by `begin_step`, as an activity,
/// a colon and its settings. A trial that takes the interpreter more than `patience_ms` is left out.
Comparison compare_with_interpreter(const std::string& source, const std::vector<Settings>& configurations,
                                    const std::vector<Settings>& trials, int patience_ms);

}  // namespace lanewise::differential
