#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::cli {

/// A fault in the program, its data or its run: exit status 1.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A command line that makes no sense: exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// "cannot read x.npy: No such file or directory", from errno.
Failure system_failure(std::string_view action, const std::string& path);

/// A user's text for a message: in quotes, cut short if long, and without control characters.
std::string quote(std::string_view text);

/// The first of many names, each in quotes.
std::string quote_all(const std::vector<std::string>& names);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

}  // namespace lanewise::cli
