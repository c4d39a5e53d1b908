// Runs the file tests that README.md describes.

#include <cstdio>
#include <set>

#include "differential/compare.h"
#include "differential/isolation.h"
#include "differential/text.h"
#include "file_test.h"

namespace {

namespace fs = std::filesystem;
using namespace lanewise::differential;

constexpr int kSecondsPerStep = 20;

void run_file(const fs::path& path, bool regenerate) {
  auto verdict = lanewise::files::run_file_test(read_file(path));
  // New lines above the program move the line numbers that they quote, which a second round settles.
  for (int round = 0; regenerate && round < 2 && !verdict.failures.empty(); ++round) {
    write_file(path, verdict.regenerated);
    verdict = lanewise::files::run_file_test(read_file(path));
  }
  for (const std::string& failure : verdict.failures) report(path.string() + ":" + failure + "\n");
}

int run(const std::vector<std::string>& arguments) {
  bool regenerate = false;
  std::set<fs::path> paths;
  for (const std::string& argument : arguments) {
    if (argument == "--regenerate") {
      regenerate = true;
    } else if (fs::is_directory(argument)) {
      for (const auto& entry : fs::recursive_directory_iterator(argument)) {
        if (entry.path().extension() == ".lw") paths.insert(entry.path());
      }
    } else {
      paths.insert(argument);
    }
  }
  if (paths.empty()) throw std::invalid_argument("no tests; usage: test_files [--regenerate] FILE_OR_FOLDER...");

  std::size_t failed = 0;
  for (const fs::path& path : paths) {
    const Outcome outcome = isolate([&] { run_file(path, regenerate); }, kSecondsPerStep);
    std::fputs(outcome.report.c_str(), stdout);
    if (!outcome.death.empty())
      std::printf("%s: %s in %s\n", path.c_str(), outcome.death.c_str(), outcome.step.c_str());
    if (!outcome.report.empty() || !outcome.death.empty()) ++failed;
  }
  std::fputs(skipped_targets().c_str(), stdout);
  std::printf("%zu of %zu files passed\n", paths.size() - failed, paths.size());
  return failed == 0 ? 0 : 1;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    return run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 2;
  }
}
