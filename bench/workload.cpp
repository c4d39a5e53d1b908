#include "workload.h"

#include <fstream>
#include <set>
#include <sstream>

namespace lanewise::bench {
namespace {

Workload parse_heading(const std::filesystem::path& file, const std::string& text) {
  Workload workload{.group = file.parent_path().filename(), .kind = file.stem()};
  std::istringstream words(text);
  words >> workload.name;
  workload.peer = workload.name;
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (word == "inexact") {
      workload.is_inexact = true;
    } else if (word.starts_with("peer=")) {
      workload.peer = word.substr(equals + 1);
    } else if (equals != std::string::npos) {
      workload.settings.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    } else {
      throw std::invalid_argument("expected name=value, not '" + word + "'");
    }
  }
  return workload;
}

}  // namespace

std::vector<Workload> read_workloads(const std::filesystem::path& path) {
  std::set<std::filesystem::path> files;
  if (std::filesystem::is_directory(path)) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (entry.path().extension() == ".lw") files.insert(entry.path());
    }
  } else {
    files.insert(path);
  }

  std::vector<Workload> workloads;
  for (const std::filesystem::path& file : files) {
    std::ifstream stream(file);
    const std::size_t earlier = workloads.size();
    for (std::string line; std::getline(stream, line);) {
      if (line.starts_with("#:")) {
        workloads.push_back(parse_heading(file, line.substr(2)));
      } else if (workloads.size() > earlier) {
        workloads.back().source += line + "\n";
      }
    }
    if (workloads.size() == earlier) throw std::invalid_argument("cannot read a `#:` line from " + file.string());
  }
  return workloads;
}

}  // namespace lanewise::bench
