#pragma once

#include <string>
#include <string_view>

namespace lanewise::dsl {

/// Whole tokens of a program, fit to be quoted in a sentence: without comments and line ends, and with the middle left
/// out if they are long.
std::string on_one_line(std::string_view text);

}  // namespace lanewise::dsl
