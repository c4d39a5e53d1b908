#pragma once

#include <string>

#include "cli/arrays/array.h"

namespace lanewise::cli {

/// An array as nested lists, a row to a line, with the middle of each long axis left out.
std::string preview(const Array& array);

}  // namespace lanewise::cli
