#pragma once

#include "analysis/nests/nest.h"

/// From SSA loops to statements and variables.
namespace lanewise::analysis {

/// What lifting needs to know of the whole function.
struct Survey {
  struct Uses {
    std::uint8_t inside = 0;  // Of the value's own loop, and saturating.
    bool escapes = false;     // It is used after that loop.
  };

  ir::Table<ir::ValueId, Uses> uses;
  ir::Table<LoopId, std::uint8_t> is_counted;  // It can be a `NestLoop`.
};

/// Counted loops that follow one another, and the straight code between each two.
struct LoopRow {
  std::vector<LoopId> loops;
  std::vector<std::vector<BlockId>> between;
};

/// Where the test in a loop's header leaves for.
BlockId exit_of(const Analyses& analyses, LoopId loop);
/// Whether it is a loop of its parent's nest, rather than part of a statement.
bool is_part_of_parent(const Analyses& analyses, const Survey& survey, LoopId loop);

/// Nothing if a statement needs a value of a header that cannot be computed again.
std::optional<Nest> lift(const Analyses& analyses, const Survey& survey, const LoopRow& row);

}  // namespace lanewise::analysis
