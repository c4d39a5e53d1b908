#pragma once

#include <cstdint>

#include "dsl/type.h"

/// The values of `f16` and `bf16`, for constants and the interpreter. `half` is one of those two types.
namespace lanewise::dsl {

/// To the nearest, ties to even.
float round_to_half(Type half, long double value);
float largest_half(Type half);

/// Between a value that `half` holds and its bits in memory.
std::uint16_t pack_half(Type half, float value);
float unpack_half(Type half, std::uint16_t bits);

}  // namespace lanewise::dsl
