#pragma once

#include "opt/kernel.h"
#include "opt/nests/model.h"
#include "opt/nests/workspace.h"

namespace lanewise::opt {

/// Cuts the loops of a nest into strips, and runs the other loops for one strip at a time, where that keeps data in
/// registers or in the cache:
///
///   a product (product.h)                           strips of its rows and columns, with register tiles in them
///   a variable that is carried down each column     strips of the columns, which it then walks row by row
///   one array by rows and another by columns        strips of both loops
///
/// The first two keep the nest as it was too, for sizes at which they would not pay. It then unrolls and jams
/// (choose_jams.h).
///
/// Keeps:   the order of the operations on each element and each variable, but for reductions that have none.
/// Leaves:  hints on the loops of the nests that it changes.
/// Cost:    a look at each nest's strides; if they suggest a change, its dependences and a few copies of the function.
/// Says whether the code now uses the workspace.
bool tile_nests(Kernel& kernel, const nests::Model& model, const nests::Workspace& workspace);

}  // namespace lanewise::opt
