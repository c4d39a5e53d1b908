#pragma once

#include "jit/select/builder.h"
#include "jit/select/pattern.h"

namespace lanewise::jit {

/// Tries single instructions first, the cheapest before the most general, and then splits the pattern into simpler
/// ones.
Value shuffle(Builder& builder, Pattern pattern, Value first, Value second);

}  // namespace lanewise::jit
