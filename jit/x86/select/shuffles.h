#pragma once

#include "jit/select/pattern.h"
#include "jit/x86/select/builder.h"

namespace lanewise::jit {

/// Tries single instructions first, the cheapest before the most general, and then splits the pattern into simpler
/// ones.
Value shuffle(Builder& builder, Pattern pattern, Value first, Value second);

}  // namespace lanewise::jit
