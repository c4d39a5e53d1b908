#pragma once

#include "ir/function.h"

/// Pure expressions that are the same but for where they are computed. The builder merges only those of which one
/// dominates the other, so `y[i + 1]` has an index of its own on each side of an `if`.
namespace lanewise::opt {

/// Past this many operations from their roots, two expressions count as alike only if they are one value.
inline constexpr int kDeepestAlike = 5;

/// Whether two instructions differ in their operands at most.
bool is_same_operation(const ir::Inst& a, const ir::Inst& b);

bool are_alike(const ir::Function& function, ir::ValueId a, ir::ValueId b, int depth = kDeepestAlike);

/// The same for values that are alike.
std::uint64_t hash_of_expression(const ir::Function& function, ir::ValueId value, int depth = kDeepestAlike);

}  // namespace lanewise::opt
