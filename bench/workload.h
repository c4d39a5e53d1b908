#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lanewise::bench {

/// A kernel and its data, from a line such as `#: triad n=2048 scale=3 b=-1..1` in its file. The line names the kernel,
/// and its other words are:
///
///   n=2048           a size, or a scalar's value
///   x=-1..1          an array of uniform random values; an array that is not named starts at zero
///   x=walk(5,1..3)   an array that starts at 5 and takes such random steps: sorted keys, offsets or prices
///   x=90%            an array of `bool` or `bit`, with this share true
///   inexact          the kernel calls math functions, so its peers get fast math and need only come close
///   peer=NAME        the name of the C function, if it is not the kernel's
struct Workload {
  std::string group;  // The folder's name.
  std::string kind;   // The file's name.
  std::string name;
  std::string peer;
  bool is_inexact = false;
  std::string source;  // Of this kernel alone: from its line up to the next.
  std::vector<std::pair<std::string, std::string>> settings;

  std::string title() const { return kind + "/" + name; }
};

/// Those of a `.lw` file, or of all in a folder and the folders below it.
std::vector<Workload> read_workloads(const std::filesystem::path& path);

}  // namespace lanewise::bench
