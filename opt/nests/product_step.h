#pragma once

#include "opt/nests/product.h"

namespace lanewise::opt::nests {

/// Cuts a product's mixed terms into runs, so that few column operands are in registers at once, and says what one
/// iteration of the depth then takes.
void describe_step(Product& product);

}  // namespace lanewise::opt::nests
