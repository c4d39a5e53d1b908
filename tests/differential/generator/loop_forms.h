#pragma once

#include "differential/generator/draft.h"

/// Unusual spellings of loops, which opt/loops/ rewrites, and near misses that it must leave alone.
namespace lanewise::generator {

void flag(Draft& draft);
void border(Draft& draft);
void window(Draft& draft);
void ring(Draft& draft);
/// These also start a nest.
void spelt_loop(Draft& draft);
void unrolled_loop(Draft& draft);

}  // namespace lanewise::generator
