#pragma once

#include "differential/spellings/style.h"

namespace lanewise::spellings {

/// A kernel `k`. All spellings of an algorithm have one signature, and give the same results on finite numbers.
struct Spelling {
  Text source;
  /// For a race: each size, each scalar, and the range of each input's random values, as `low..high`.
  std::vector<std::pair<Text, Text>> settings;
};

Spelling spell(const Algorithm& algorithm, const Style& style);

}  // namespace lanewise::spellings
