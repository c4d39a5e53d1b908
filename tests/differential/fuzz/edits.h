#pragma once

#include <string>
#include <vector>

/// Ways to make a program's text smaller. They know only lines and brackets, and leave it to the compiler to reject
/// what is no longer a program.
namespace lanewise::fuzz {

using Edit = std::vector<std::string> (*)(const std::string& source);

/// Without one line or block, or with a block's body in its place.
std::vector<std::string> without_statement(const std::string& source);
/// With a bracketed expression replaced by one of its operands or a literal.
std::vector<std::string> with_simpler_expression(const std::string& source);
/// Without one parameter or range that nothing else names, or without the results.
std::vector<std::string> with_shorter_signature(const std::string& source);

}  // namespace lanewise::fuzz
