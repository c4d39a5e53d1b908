#pragma once

#include "opt/kernel.h"
#include "opt/nests/schedule.h"
#include "opt/nests/workspace.h"

namespace lanewise::opt::nests {

struct ScheduledNest {
  const Nest* nest;
  Schedule schedule;
  bool has_hints = false;  // Whether its loops should tell later passes what is known of them.
};

/// Whether the nest is part of a statement of one of the others.
bool lies_within(const Nest& nest, std::span<const ScheduledNest> others);

/// Puts each schedule in the place of its nest, and notes the changes in the history. If a nest has assumptions, a cold
/// copy of it runs where they fail.
///
/// Needs:   none lies within another, and none with assumptions passes on memory.
/// Cost:    one copy of the function, if there are any.
void write_nests(Kernel& kernel, std::span<const ScheduledNest> nests, std::optional<Workspace> workspace = {});

}  // namespace lanewise::opt::nests
