#pragma once

#include <string>
#include <vector>

#include "workload.h"

namespace lanewise::bench {

/// Registers `PLACE/KIND/KERNEL/CONTESTANT`, where the place is `cache`, `memory` or `short:LENGTH`.
///
/// The contestants are lanewise and each `NAME.so` in the folder `peers` that defines the kernel. `NAME.fast` beside it
/// is the same built with fast math, for `fast` and math kernels.
void register_races(const std::vector<Workload>& workloads, const std::string& target,
                    const std::filesystem::path& peers);

/// Registers `compile/KIND/KERNEL`, with a counter for each phase, `scaling/WHAT/COUNT` and `chains/WHAT/COUNT`.
void register_compile_times(const std::vector<Workload>& workloads, const std::string& target);

}  // namespace lanewise::bench
