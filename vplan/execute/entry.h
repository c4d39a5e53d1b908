#pragma once

#include <functional>

#include "ir/builder.h"
#include "vplan/build/body.h"

namespace lanewise::vplan {

using RunVectors = std::function<ir::Values(const ir::Values&)>;

/// Passes the scalar loop's phis to vector code and takes them back. It skips that code if they start as the body
/// rules out, and converts those that the body has narrowed.
ir::Values enter_vectors(const Body& body, ir::Builder& builder, const ir::Values& initial, const RunVectors& run);

}  // namespace lanewise::vplan
