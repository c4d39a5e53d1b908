#pragma once

#include <string>
#include <vector>

#include "workload.h"

namespace lanewise::bench {

/// Registers `GROUP/PLACE/KIND/KERNEL/CONTESTANT`, where the place is `cache`, `memory`, `short:LENGTH` or, for a
/// product, `size:N`.
///
/// The contestants are lanewise and each `NAME.so` in `folder` that defines the kernel. `NAME.fast` beside it is the
/// same built with fast math, for `fast` and `inexact` kernels.
void register_races(const std::vector<Workload>& workloads, const std::string& target,
                    const std::filesystem::path& folder);

/// Runs each contestant once, without timing it, and prints any whose results differ. True if all agree.
bool check_races(const std::vector<Workload>& workloads, const std::string& target,
                 const std::filesystem::path& folder);

/// Registers `compile/KIND/KERNEL`, with a counter for each phase, `scaling/WHAT/COUNT` and `chains/WHAT/COUNT`.
void register_compile_times(const std::vector<Workload>& workloads, const std::string& target);

}  // namespace lanewise::bench
