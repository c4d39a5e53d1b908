#pragma once

#include "opt/nests/product.h"

namespace lanewise::opt::nests {

/// A load or store among a product's terms.
struct TermAccess {
  ir::ValueId value;
  bool is_conditional;
};

/// What a statement needs in order to run as straight code.
struct Obligations {
  std::vector<TermAccess> accesses;
  ir::Values conditions;  // Of its checks: each must hold.
};

/// Fills in the terms and accumulators of a product whose statement and depth are set. Nothing if the statement has
/// more to it than terms can express.
std::optional<Obligations> flatten(const Nest& nest, Product& product);

}  // namespace lanewise::opt::nests
