// A process lies in one cgroup of each hierarchy, and the quotas of that cgroup and of all above it apply.
// /proc/PID/cgroup gives the paths from the hierarchies' roots. /proc/PID/mountinfo says where each hierarchy is
// mounted, and from which cgroup down: a container often sees only its own. See cgroups(7) and proc(5).

#include "runtime/process/cgroup.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdint>
#include <fstream>
#include <string_view>
#include <vector>

namespace lanewise::runtime {
namespace {

enum class Version : std::uint8_t { One, Two };

std::vector<std::string> lines_of(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

/// 0 for what is no number, such as "max".
std::int64_t number_in(std::string_view text, int base = 10) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

/// mountinfo writes a space or a backslash as a backslash and three octal digits.
std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (text[k] == '\\') {
      plain += static_cast<char>(number_in(text.substr(k + 1, 3), 8));
      k += 3;
    } else {
      plain += text[k];
    }
  }
  return plain;
}

bool names_cpu(std::string_view controllers) { return std::ranges::count(split(controllers, ','), "cpu") != 0; }

/// From lines of the form `ID:CONTROLLERS:PATH`. Version 2 lists no controllers.
std::optional<std::string> own_cgroup(const std::vector<std::string>& memberships, Version version) {
  for (const std::string& line : memberships) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3 || !(version == Version::Two ? fields[1].empty() : names_cpu(fields[1]))) continue;
    return line.substr(fields[0].size() + fields[1].size() + 2);
  }
  return std::nullopt;
}

struct Mount {
  Version version;
  std::string top_cgroup;
  std::string folder;
};

/// From a line of the form `ID PARENT DEVICE ROOT FOLDER OPTIONS [TAGS...] - TYPE SOURCE OPTIONS`.
std::optional<Mount> cpu_mount(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ' ');
  if (fields.size() < 10) return std::nullopt;
  const std::string_view type = fields[fields.size() - 3];
  if (type != "cgroup2" && !(type == "cgroup" && names_cpu(fields.back()))) return std::nullopt;
  return Mount{type == "cgroup2" ? Version::Two : Version::One, unescape(fields[3]), unescape(fields[4])};
}

/// The cgroup's path from the mount's folder, or nothing if the mount does not show it.
std::optional<std::string> path_within(const Mount& mount, const std::string& cgroup) {
  const std::string top = mount.top_cgroup == "/" ? "" : mount.top_cgroup;
  if (!(cgroup + "/").starts_with(top + "/") || cgroup.starts_with("/..")) return std::nullopt;
  return cgroup == "/" ? "" : cgroup.substr(top.size());
}

std::string first_line(const std::string& path) {
  const std::vector<std::string> lines = lines_of(path);
  return lines.empty() ? "" : lines.front();
}

std::optional<int> quota_of(const std::string& folder, Version version) {
  const std::string text = version == Version::Two ? first_line(folder + "/cpu.max")
                                                   : first_line(folder + "/cpu.cfs_quota_us") + " " +
                                                         first_line(folder + "/cpu.cfs_period_us");
  const std::vector<std::string_view> fields = split(text, ' ');
  const std::int64_t time = number_in(fields.front());
  const std::int64_t period = number_in(fields.back());
  if (time <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>((time - 1) / period + 1, INT_MAX));
}

}  // namespace

std::optional<int> cpu_quota(const std::string& process) {
  const std::vector<std::string> memberships = lines_of(process + "/cgroup");
  std::optional<int> tightest;
  for (const std::string& line : lines_of(process + "/mountinfo")) {
    const std::optional<Mount> mount = cpu_mount(line);
    const std::optional<std::string> cgroup = mount ? own_cgroup(memberships, mount->version) : std::nullopt;
    std::optional<std::string> path = cgroup ? path_within(*mount, *cgroup) : std::nullopt;
    for (; path; path->resize(path->rfind('/'))) {
      const std::optional<int> quota = quota_of(mount->folder + *path, mount->version);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
      if (path->empty()) break;
    }
  }
  return tightest;
}

}  // namespace lanewise::runtime
