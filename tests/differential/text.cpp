#include "differential/text.h"

#include <fstream>
#include <iterator>

namespace lanewise::differential {

Settings parse_settings(std::string_view text) {
  Settings settings;
  for (const std::string& word : split(trim(text), ' ')) {
    if (word.empty()) continue;
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) throw std::invalid_argument("expected name=value, not '" + word + "'");
    settings[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return settings;
}

std::string to_string(const Settings& settings) {
  std::vector<std::string> words;
  for (const auto& [name, value] : settings) words.emplace_back(name).append("=").append(value);
  return join(words, " ");
}

bool is_option(const std::string& name) {
  // No name in a program holds a hyphen.
  return name.find('-') != std::string::npos || name == "target" || name == "threads" || name == "verify" ||
         name == "cancellable" || name == "emulate";
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpaces);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kSpaces) + 1 - first);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    parts.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (std::size_t k = 0; k < parts.size(); ++k) text.append(k == 0 ? "" : separator).append(parts[k]);
  return text;
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return {std::istreambuf_iterator<char>(file), {}};
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace lanewise::differential
