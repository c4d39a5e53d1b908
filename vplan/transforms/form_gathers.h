#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Makes each remaining access a gather or a scatter, with the part of its index that all lanes share moved into its
/// address, and the rest in 32-bit lanes where those will do. Gathers that can share their indices become bundles.
Obstacle form_gathers(Candidate& candidate);

}  // namespace lanewise::vplan
