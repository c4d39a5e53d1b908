#pragma once

#include "cli/arrays/array.h"

/// `bit` arrays, which files hold as bools.
namespace lanewise::cli {

/// A vector of bools as a `bit` array.
Array pack_bits(const Array& truths);

/// Takes a vector of bytes for a `bit` array whose length is open, and for now is all their bits.
Array bytes_as_bits(const Array& bytes);

/// All the bytes of a `bit` array, even those beyond its length.
Array bits_as_bytes(const Array& bits);

}  // namespace lanewise::cli
