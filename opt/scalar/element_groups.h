#pragma once

#include <vector>

#include "opt/kernel.h"

namespace lanewise::opt {

/// The plain accesses to one element, in program order. Their indices are alike.
using Group = ir::Values;

/// Whether keeping the element in SSA values may save anything. A lone access gains nothing unless a loop repeats it,
/// and nor does a load and then a store.
bool may_gain(const analysis::Analyses& analyses, const Group& group);

/// Those that may gain, of the arrays that loops write.
std::vector<Group> find_groups(Kernel& kernel);

/// Whether anything in the function may write the array.
bool is_ever_written(const ir::Function& function, ir::ArrayId array);

/// Whether the element is a `bool`: a byte that is only set to 0 or 1, and only tested against 0.
bool holds_truth(const ir::Function& function, const Group& group);

}  // namespace lanewise::opt
