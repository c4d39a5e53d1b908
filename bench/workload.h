#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lanewise::bench {

/// A kernel and its data, from a line such as `#: triad n=2048 scale=3 b=-1..1` in its file. That names the kernel, and
/// then gives each size, each scalar, and the range of each array's random values. Arrays without a range start at
/// zero.
struct Workload {
  std::string kind;  // The file's name.
  std::string name;
  std::string source;  // Of this kernel alone: from its line up to the next.
  std::vector<std::pair<std::string, std::string>> settings;

  std::string title() const { return kind + "/" + name; }
};

/// Those of a `.lw` file, or of all in a folder.
std::vector<Workload> read_workloads(const std::filesystem::path& path);

}  // namespace lanewise::bench
