#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::differential {

/// Words of the form `name=value`.
using Settings = std::map<std::string, std::string>;

Settings parse_settings(std::string_view text);
std::string to_string(const Settings& settings);
/// Whether the setting is a compile option, rather than something about the arguments.
bool is_option(const std::string& name);

std::string_view trim(std::string_view text);
/// Keeps empty parts, but for one after the last separator.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace lanewise::differential
