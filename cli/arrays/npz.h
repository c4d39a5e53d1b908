#pragma once

#include <string>

#include "cli/arrays/array.h"

namespace lanewise::cli {

bool is_npz(std::string_view bytes);

/// Reads an array from what numpy.savez or savez_compressed wrote. `member` may be empty if there is only one.
Array read_npz(std::string_view bytes, const std::string& member);

}  // namespace lanewise::cli
