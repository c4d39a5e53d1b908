#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Makes a load from a short row of constant length, which all lanes share, a permutation of registers that hold the
/// row. They are loaded before the loop if the row is a constant one, and otherwise just where they are read:
///
///     DIGITS[x[i] & 15]        weights[j, code[i + j]]
Obstacle form_tables(Candidate& candidate);

}  // namespace lanewise::vplan
