#pragma once

#include <optional>

#include "differential/spellings/style.h"

namespace lanewise::bench {

/// One way to run an algorithm: a spelling, and perhaps options that overrule the compiler.
struct Entrant {
  spellings::Style style;
  std::vector<std::pair<std::string, std::string>> options = {};
};

/// The nanoseconds that a call takes for each, as the best of some rounds in which they take turns.
/// Throws if their results differ.
std::vector<double> race(const spellings::Algorithm& algorithm, const std::vector<Entrant>& entrants,
                         const std::string& target);

}  // namespace lanewise::bench
