#include "cli/io/error.h"

#include <cerrno>
#include <system_error>

namespace lanewise::cli {

Failure system_failure(std::string_view action, const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  return Failure("cannot " + std::string(action) + " " + path + ": " + cause);
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string quoted = "'";
  for (const unsigned char byte : text) {
    const bool starts_character = (byte & 0xC0) != 0x80;
    if (quoted.size() > kLongest && starts_character) return quoted + "...'";
    quoted += byte < ' ' || byte == 0x7F ? '?' : static_cast<char>(byte);
  }
  return quoted + "'";
}

std::string quote_all(const std::vector<std::string>& names) {
  constexpr std::size_t kMostShown = 20;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < names.size() && i < kMostShown; ++i) shown.push_back(quote(names[i]));
  return join(shown) + (names.size() > kMostShown ? ", ..." : "");
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

}  // namespace lanewise::cli
