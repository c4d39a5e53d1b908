#pragma once

#include "differential/generator/draft.h"

/// Unusual spellings of loops, which opt/loops/ rewrites, and near misses that it must leave alone.
namespace lanewise::generator {

void flag(Draft& draft);
void border(Draft& draft);
void window(Draft& draft);
void ring(Draft& draft);
/// Also starts a nest.
void spelt_loop(Draft& draft);
/// These three stand only outside loops.
void strip_mined_loop(Draft& draft);
void repeated_body(Draft& draft);
void unrolled_loop(Draft& draft);

}  // namespace lanewise::generator
