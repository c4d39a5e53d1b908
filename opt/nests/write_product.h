#pragma once

#include "opt/nests/product.h"
#include "opt/nests/scope.h"

namespace lanewise::opt::nests {

/// Emits a product for the open strips of its rows and columns, after Goto and van de Geijn (2008). The cells lie in
/// the workspace, padded to whole register tiles, so one loop without masks or tails serves them all:
///
///     copy the cells in, unless they are variables and so there already
///     for each stretch of the depth
///       pack the column operands into panels as wide as a tile              they stay in L2
///       for each group of rows                                              their operands stay in L1
///         for each panel
///           for each column of the panel                                    the lanes
///             load the cells; fold the stretch into them; store them        in registers
///     copy the cells out
///
/// Rows past the strip's end repeat its last one, and columns past it are ones. Nothing reads their cells.
void write_product(Scope& scope, const Product& product);

}  // namespace lanewise::opt::nests
